import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from lungmark.core.assets import MODELS
from lungmark.detect.model_file import ModelFile, Origin
from lungmark.detect.starter import Starter
from lungmark.problems import Invalid

STARTER = Starter.read(MODELS)
NETWORKS = safetensors.numpy.save({"weight": np.ones(3, dtype=np.float16)})
ORIGIN = Origin(profile="context", learner="single", synthetic=False, **STARTER.record["training"])
FILE = ModelFile(ORIGIN, STARTER.head, NETWORKS)
DATA = FILE.to_bytes()


def head_with(**changes):
    return replace(FILE, head=safetensors.numpy.save(safetensors.numpy.load(STARTER.head) | changes))


def test_a_file_reads_back_as_it_was_written():
    assert ModelFile.from_bytes(DATA, NETWORKS) == FILE


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(position, bits):
    damaged = bytearray(DATA)
    damaged[position] ^= bits
    try:
        read = ModelFile.from_bytes(bytes(damaged), NETWORKS)
    except Invalid:
        return
    assert read == FILE


@pytest.mark.parametrize(
    "data",
    [b"", pickle.dumps(print), STARTER.head, safetensors.torch.save({"head": torch.ones(2).bfloat16()})],
    ids=["empty", "pickle", "weights", "bfloat16"],
)
def test_a_foreign_file_is_refused(data):
    with pytest.raises(Invalid, match="not a Lungmark model"):
        ModelFile.from_bytes(data, NETWORKS)


@pytest.mark.parametrize(
    "file",
    [
        head_with(threshold=np.array([2.0])),
        head_with(calibration=np.array([np.nan, 0])),
        head_with(**{"1/direct_weight": np.zeros(5)}),
        replace(FILE, networks=b""),
        replace(FILE, networks=safetensors.numpy.save({"weight": np.ones(4, dtype=np.float16)})),
        replace(FILE, origin=ORIGIN.model_copy(update={"format": 2})),
    ],
)
def test_a_model_that_could_not_be_run_is_refused(file):
    with pytest.raises(Invalid, match="cannot run"):
        ModelFile.from_bytes(file.to_bytes(), NETWORKS)
