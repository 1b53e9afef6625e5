"""NIfTI and MetaImage files. Each is turned into DICOM slices, which then go the usual way."""

from lungmark.imaging.dicom.research.converting import CONVERTED, NO_IMAGES, converted, converted_file
from lungmark.imaging.dicom.research.finding import VolumeFile, volume_files

__all__ = ["CONVERTED", "NO_IMAGES", "VolumeFile", "converted", "converted_file", "volume_files"]
