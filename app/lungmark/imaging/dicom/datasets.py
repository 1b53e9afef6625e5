"""Passing between pydicom's data sets, in which DICOM is written and sent, and this package's own reading."""

from collections.abc import Iterable, Mapping

from pydicom import Dataset, FileMetaDataset, dcmread
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_dataset
from pydicom.uid import ExplicitVRLittleEndian
from pydicom.valuerep import format_number_as_ds

from lungmark.imaging.dicom.decoding import stored_values
from lungmark.imaging.dicom.elements import Coding, elements
from lungmark.imaging.dicom.fields import Fields
from lungmark.imaging.dicom.instance import Instance
from lungmark.imaging.dicom.skipped import UnusableError, damaged


def data_set(by_keyword: Mapping[str, object]) -> Dataset:
    dataset = Dataset()
    for keyword, value in by_keyword.items():
        setattr(dataset, keyword, value)
    return dataset


def decimals(numbers: Iterable[float]) -> list[str]:
    return [format_number_as_ds(float(number)) for number in numbers]


def header_of(instance: Instance) -> Dataset:
    if instance.fault:
        raise UnusableError(instance.fault)
    try:
        return dcmread(instance.source.path, force=True, stop_before_pixels=True)
    except Exception as error:  # pydicom raises many kinds for a malformed file.
        raise damaged("its header is corrupt") from error


def with_plain_pixels(header: Dataset, instance: Instance) -> Dataset:
    """The header, with the instance's pixels added uncompressed, which every receiver takes."""
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    header.add_new("PixelData", "OW", stored_values(instance.slices).astype("<i2", copy=False).tobytes())
    if instance.slices[0].encoding.syntax.lossy:
        header.LossyImageCompression = "01"
    return header


def fields_of(dataset: Dataset) -> Fields:
    """So that the answer to a query is understood just as a file is."""
    in_utf_8 = Dataset()
    for element in dataset:
        in_utf_8.add_new(
            element.tag, element.VR, str(element.value or "") if element.VR == "PN" else element.value
        )
    in_utf_8.SpecificCharacterSet = "ISO_IR 192"
    encoded = DicomBytesIO()
    encoded.is_little_endian = encoded.is_implicit_VR = True
    write_dataset(encoded, in_utf_8)
    data, coding = encoded.getvalue(), Coding(explicit=False, big_endian=False)
    return Fields(data, elements(data, 0, coding), coding)
