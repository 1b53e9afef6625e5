"""What every process that `tests.forking` starts would otherwise do for itself."""

import gc
import importlib

from sqlalchemy.orm import configure_mappers

# PyTorch imports `_dynamo` for the first optimiser, and a forked process imports the main script, pytest.
LIBRARIES = ("torch._dynamo", "pytest", "scipy.ndimage", "scipy.signal", "typer", "uvicorn")

gc.disable()
for module in ("lungmark.web", "lungmark.worker", *LIBRARIES):
    importlib.import_module(module)
configure_mappers()
# A collection would write to every inherited object, and so copy all the shared memory.
gc.freeze()
gc.enable()
