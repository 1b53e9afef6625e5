"""Keeping the DICOM libraries' remarks, which can quote a patient's details, out of logs and stderr."""

import logging
import warnings


def silence_pydicom() -> None:
    # This lasts for the process, since warnings.catch_warnings is not safe beside other threads.
    warnings.filterwarnings("ignore", module=r"(pydicom|pynetdicom|highdicom|lungmark\.results)(\.|$)")
    for library in ("pydicom", "pynetdicom", "highdicom", "httpx2"):
        logger = logging.getLogger(library)
        logger.propagate, logger.handlers = False, [logging.NullHandler()]
