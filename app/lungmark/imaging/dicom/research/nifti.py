"""NIfTI-1 and NIfTI-2, through nibabel. ITK would ignore a sheared sform, and read NaN as water."""

import gzip
import math
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from lungmark.imaging.dicom.research.finding import VolumeFile
from lungmark.imaging.dicom.research.raster import CORRUPT, Raster, checked_sha256, require_one_volume
from lungmark.imaging.dicom.skipped import UnusableError, damaged

_MM_A_UNIT = {"meter": 1000, "micron": 0.001}
_SPARE_BYTES = 512


def read(volume: VolumeFile, folder: Path) -> Raster:
    # nibabel tells the format by the suffix, which an uploaded file has lost.
    path = folder / ("volume.nii.gz" if volume.source.name.lower().endswith(".gz") else "volume.nii")
    path.symlink_to(volume.source.path.resolve())
    try:
        image: Any = nibabel.load(path, keep_file_open=True)
        header, kind = image.header, image.get_data_dtype()
        require_one_volume(image.shape, 1 if kind.kind in "iuf" else 2)
        if not header["qform_code"] and not header["sform_code"]:
            raise UnusableError(
                "It does not say which way the patient lies. Export it with a qform or an sform."
            )
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            size = image.dataobj.offset + math.prod(image.shape) * kind.itemsize
            sha256 = checked_sha256(iter(partial(file.read, 2**20), b""), size, _SPARE_BYTES)
        mm = _MM_A_UNIT.get(header.get_xyzt_units()[0], 1)
    except UnusableError:
        raise
    except Exception as error:  # nibabel and gzip raise many kinds for a malformed file.
        raise damaged(CORRUPT) from error
    planes = (image.dataobj[:, :, index].reshape(image.shape[:2]).T for index in range(image.shape[2]))
    return Raster(planes, np.diag([-mm, -mm, mm, 1]) @ image.affine, sha256)
