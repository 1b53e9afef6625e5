"""A model as one file, for another site: numbers and counts, with no patient data and no code."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt

from lungmark.detect.learners import Learner
from lungmark.detect.lung_blocks import FEATURES
from lungmark.detect.profiles import Profile
from lungmark.problems import Invalid

MAX_BYTES = 32 * 1024**2

_PARTS = ("lungmark", "head", "networks")
_NETWORKS_IN_A_HEAD = range(1, 10)

Arrays = dict[str, NDArray[Any]]


class Origin(BaseModel):
    """All that leaves a site of a model's record. Whatever is not named here is dropped."""

    format: Literal[1] = 1
    profile: Profile
    learner: Learner
    synthetic: bool
    seed: NonNegativeInt
    version: Annotated[str, Field(max_length=64)]
    code_sha256: Annotated[str, Field(max_length=64)] | None = None
    positive_blocks: NonNegativeInt
    negative_blocks: NonNegativeInt
    unlabelled_blocks: NonNegativeInt
    threshold_patients: NonNegativeInt


@dataclass(frozen=True)
class ModelFile:
    """`networks` is empty for the `paper` profile."""

    origin: Origin
    head: bytes
    networks: bytes

    @property
    def threshold(self) -> float:
        return float(safetensors.numpy.load(self.head)["threshold"].item())

    def to_bytes(self) -> bytes:
        parts = [self.origin.model_dump_json().encode(), self.head, self.networks]
        named = zip((*_PARTS, "sha256"), (*parts, _checksum(parts)), strict=True)
        return safetensors.numpy.save({name: np.frombuffer(part, np.uint8) for name, part in named})

    @classmethod
    def from_bytes(cls, data: bytes, networks_like: bytes) -> Self:
        """`networks_like` are weights that this release can run."""
        try:
            arrays = safetensors.numpy.load(data)
            origin, head, networks = parts = [arrays[name].tobytes() for name in _PARTS]
            checksum = arrays["sha256"].tobytes()
        except (safetensors.SafetensorError, KeyError) as error:
            raise Invalid("This is not a Lungmark model, or only part of one. Export it again.") from error
        if checksum != _checksum(parts):
            raise Invalid("This model file is damaged: its checksum does not match. Export it again.")
        try:
            file = cls(Origin.model_validate_json(origin), head, networks)
            file._check(networks_like)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise Invalid(
                "This release of Lungmark cannot run this model. It may be from a later one."
            ) from error
        return file

    def _check(self, networks_like: bytes) -> None:
        head, networks = (
            safetensors.numpy.load(self.head),
            self.networks and safetensors.numpy.load(self.networks),
        )
        like = safetensors.numpy.load(networks_like) if self.origin.profile is Profile.CONTEXT else {}
        if not (
            _shapes(networks or {}) == _shapes(like)
            and _is_a_head(head, len(FEATURES[self.origin.profile]))
            and all(
                each.dtype.kind == "f" and np.isfinite(each).all()
                for each in (head | (networks or {})).values()
            )
        ):
            raise ValueError


def _checksum(parts: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: each.shape for name, each in arrays.items()}


def _is_a_head(arrays: Arrays, features: int) -> bool:
    networks = sum(name.endswith("/hidden_bias") for name in arrays)
    shapes: dict[str, tuple[int, ...]] = {"threshold": (1,), "calibration": (2,)}
    for number in range(networks):
        hidden = arrays[f"{number}/hidden_bias"].size
        shapes |= {f"{number}/{name}": (features,) for name in ("mean", "scale", "direct_weight")}
        shapes |= {f"{number}/{name}": (hidden,) for name in ("hidden_bias", "output_weight")}
        shapes |= {f"{number}/hidden_weight": (features, hidden), f"{number}/output_bias": (1,)}
    return (
        networks in _NETWORKS_IN_A_HEAD
        and _shapes(arrays) == shapes
        and all(arrays[f"{number}/scale"].all() for number in range(networks))
        and 0 < arrays["threshold"].item() < 1
    )
