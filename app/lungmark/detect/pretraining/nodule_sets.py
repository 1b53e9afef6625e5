"""Collections of cropped nodules, as NumPy archives. docs/methods.md gives their formats."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from lungmark.detect.context.field import HU_RANGE

TISSUE_HU = 40

_USUAL_LUNG_HU = -850
_TEXTURE = 7

# Whether a patient, by id, may be used.
Patients = Callable[[str], bool]


@dataclass(frozen=True, eq=False)
class CutOut:
    """A real nodule, lifted off its lung: `opacity` runs from 0 for lung to 1 for soft tissue."""

    patient: str
    opacity: NDArray[np.float32]
    spacing_mm: NDArray[np.float64]
    centre: NDArray[np.float64]
    diameter_mm: float
    thickness_mm: float
    solid: bool


@dataclass(frozen=True, eq=False)
class Picture:
    """An axial crop, with the pixel (y, x) at which its nodule or other candidate lies."""

    patient: str
    hu: NDArray[np.float32]
    spacing_mm: float
    centre: NDArray[np.float64]
    is_nodule: bool


def read_cut_outs(folder: Path, allowed: Patients) -> list[CutOut]:
    crops = _archive(folder / "luna16_vois.npz")
    cut_outs = []
    for row in _rows(crops, allowed):
        voxels, shape = slice(*crops["offsets"][row : row + 2]), crops["shape_zyx"][row]
        hu, mask = crops["hu_flat"][voxels].reshape(shape), crops["mask_flat"][voxels].reshape(shape) > 0
        spacing_mm = crops["spacing_zyx"][row].astype(np.float64)
        cut_outs.append(
            CutOut(
                patient=str(crops["patient_id"][row]),
                opacity=_opacity(hu, mask, spacing_mm),
                spacing_mm=spacing_mm,
                centre=np.argwhere(mask).mean(axis=0),
                diameter_mm=float(crops["diameter_mm"][row]),
                thickness_mm=float(crops["slice_thickness"][row]),
                solid=bool(crops["ratings"][row, _TEXTURE] > 3),
            )
        )
    return cut_outs


def read_candidate_pictures(folder: Path, allowed: Patients) -> list[Picture]:
    found = _archive(folder / "luna16_cand2d.npz")
    return [
        Picture(
            str(found["patient_id"][row]),
            (found["images"][row] / 255 * 1400 - 1000).astype(np.float32),
            float(found["pixel_spacing"][row]),
            np.divide(found["images"][row].shape, 2),
            bool(found["label"][row]),
        )
        for row in _rows(found, allowed)
        if found["label"][row] or not found["hits_excluded"][row]
    ]


def read_pictures(folder: Path, allowed: Patients) -> list[Picture]:
    widest = _archive(folder / "lidc_maxslice2d.npz")
    return read_candidate_pictures(folder, allowed) + [
        Picture(
            str(widest["patient_id"][row]),
            widest["hu"][row].clip(*HU_RANGE).astype(np.float32),
            float(widest["pixel_spacing"][row]),
            np.argwhere(widest["mask"][row]).mean(axis=0),
            is_nodule=True,
        )
        for row in _rows(widest, allowed)
        if widest["n_readers"][row] >= 2 and widest["mask"][row].any()
    ]


def _archive(path: Path) -> dict[str, NDArray[Any]]:
    return dict(np.load(path)) if path.exists() else {}


def _rows(archive: dict[str, NDArray[Any]], allowed: Patients) -> list[int]:
    return [row for row, patient in enumerate(archive.get("patient_id", ())) if allowed(str(patient))]


def _opacity(
    hu: NDArray[np.int16], mask: NDArray[np.bool_], spacing_mm: NDArray[np.float64]
) -> NDArray[np.float32]:
    around = hu[~mask & (hu < -600) & (hu > -1100)]
    lung_hu = np.median(around) if around.size else _USUAL_LUNG_HU
    # An outline runs through a nodule's blurred edge, so a little beyond it comes too, fading out.
    beyond_mm = np.asarray(ndimage.distance_transform_edt(~mask, sampling=spacing_mm))
    opacity = (np.minimum(hu, HU_RANGE[1]) - lung_hu) / (TISSUE_HU - lung_hu)
    return np.asarray(opacity.clip(-0.1) * np.clip((2.2 - beyond_mm) / 1.5, 0, 1), dtype=np.float32)
