import functools
import gc
import importlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

from lungmark.imaging.phantom import make_phantom, write_dicom
from tests.peers import ORTHANC, Orthanc
from tests.shortcuts import sitecustomize

pytest.register_assert_rewrite("tests.imaging.dicom.interfaces", "tests.imaging.dicom.phantom")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# The libraries make a million lasting objects, and each full collection would spend half a second on them.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@functools.cache
def small_phantom(seed):
    return make_phantom(seed, matrix=192, slices=40)


class Chest:
    """A small synthetic study, as files."""

    def __init__(self, seed, folder, attributes):
        self.phantom = small_phantom(seed)
        self.folder = folder
        self.files = write_dicom(self.phantom, folder, **attributes)
        self.nodules = [(nodule.centre_mm, nodule.diameter_mm) for nodule in self.phantom.nodules]


@pytest.fixture(scope="session")
def chest(tmp_path_factory):
    """`chest(seed, **dicom_attributes)`, made once. With `real=True` it does not say that it is synthetic."""

    @functools.cache
    def make(seed, real=False, **attributes):
        maker = {"Manufacturer": "Other"} if real else {}
        return Chest(seed, tmp_path_factory.mktemp(f"chest-{seed}"), maker | attributes)

    return make


@pytest.fixture(scope="session", autouse=True)
def shortcuts_in_other_processes(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    results = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "remembered"
    results.mkdir(exist_ok=True)
    paths = filter(None, [str(Path(sitecustomize.__file__).parent), os.environ.get("PYTHONPATH")])
    os.environ.update(REMEMBERED_RESULTS=str(results), PYTHONPATH=os.pathsep.join(paths))


@pytest.fixture
def shortcuts(monkeypatch):
    for module, shortcut in sitecustomize.SHORTCUTS.items():
        shortcut(importlib.import_module(module), monkeypatch.setattr)


@pytest.fixture(scope="session")
def running_orthanc(tmp_path_factory):
    if not ORTHANC:
        pytest.skip("Orthanc and its DICOMweb plugin are not installed")
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as orthanc:
        yield orthanc


@pytest.fixture
def orthanc(running_orthanc):
    """A real PACS, empty."""
    running_orthanc.clear()
    return running_orthanc
