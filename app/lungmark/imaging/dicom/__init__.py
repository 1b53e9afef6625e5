"""DICOM files, folders and zips to volumes. NIfTI and MetaImage files are turned into DICOM on the way.

`scan` reads headers and groups CT images into series; `load` decodes one series. Both return what they could
not use, with the reason, beside what they could.
"""

from lungmark.imaging.dicom.identity import PatientInfo, StudyInfo
from lungmark.imaging.dicom.instance import Instance
from lungmark.imaging.dicom.limits import TooLarge
from lungmark.imaging.dicom.loading import LoadedSeries, load
from lungmark.imaging.dicom.parts import each_series
from lungmark.imaging.dicom.scanning import SeriesFiles, scan
from lungmark.imaging.dicom.skipped import Skipped, UnusableError, condensed, without_file_names
from lungmark.imaging.dicom.slices import Slice
from lungmark.imaging.dicom.sources import Source, sources_in

__all__ = [
    "Instance",
    "LoadedSeries",
    "PatientInfo",
    "SeriesFiles",
    "Skipped",
    "Slice",
    "Source",
    "StudyInfo",
    "TooLarge",
    "UnusableError",
    "condensed",
    "each_series",
    "load",
    "scan",
    "sources_in",
    "without_file_names",
]
