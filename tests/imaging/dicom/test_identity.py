"""Patients, studies and the text that names them."""

import logging
import warnings
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pytest
from pydicom import Dataset, dcmread
from pydicom.data import get_charset_files

from lungmark.imaging.dicom import PatientInfo, SeriesFiles, StudyInfo, scan, sources_in
from tests.imaging.dicom.phantom import ct_series, read, read_in_python, round_trip, write


def scanned(folder: Path, images: list[Dataset]) -> list[SeriesFiles]:
    write(folder, images)
    return scan(sources_in([folder]), folder)[0]


def name_read_from(folder: Path, raw_name: bytes, character_set: bytes) -> str:
    """Plants the bytes in a written file, since pydicom would encode them afresh."""
    blanks = {"PatientName": "#" * 64, "SpecificCharacterSet": ["ISO 2022 IR 100"] * 3}
    (path,) = write(folder, ct_series(**blanks)[:1])
    data = path.read_bytes().replace(b"\x40\x00" + b"#" * 64, len(raw_name).to_bytes(2, "little") + raw_name)
    path.write_bytes(data.replace(b"\\".join([b"ISO 2022 IR 100"] * 3), character_set.ljust(47)))
    (series,), _ = scan(sources_in([folder]), folder)
    return series.patient.name


def test_the_header_describes_patient_study_and_series(tmp_path: Path) -> None:
    images = ct_series(
        IssuerOfPatientID="A",
        PatientBirthDate="19500203",
        PatientSex="F",
        AccessionNumber="A7",
        StudyDescription="Thorax",
        StudyDate="20240506",
        StudyTime="070809.5",
        Manufacturer="Maker",
        ManufacturerModelName="One",
        ConvolutionKernel="B45f",
    )
    (series,) = scanned(tmp_path, images)
    assert series.patient == PatientInfo("P1", "A", "Doe^Jane", date(1950, 2, 3), "F")
    assert series.study == StudyInfo("1.2.1", "A7", "Thorax", datetime.fromisoformat("2024-05-06T07:08:09.5"))
    loaded = read(tmp_path).only
    assert (loaded.series_uid, loaded.number, loaded.description) == ("1.2.2", 3, "CHEST")
    assert (loaded.manufacturer, loaded.model, loaded.kernel) == ("Maker", "One", "B45f")


def test_empty_fields_read_as_empty(tmp_path: Path) -> None:
    keywords = ["PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyDate", "AccessionNumber"]
    (series,) = scanned(tmp_path, ct_series(**dict.fromkeys(keywords)))
    assert (series.patient, series.study) == (
        PatientInfo("", "", "", None, ""),
        StudyInfo("1.2.1", "", "", None),
    )
    read(tmp_path).assert_same()


@pytest.mark.parametrize(
    ("sample", "name"),
    [
        ("chrFren.dcm", "Buc^Jérôme"),
        ("chrX1.dcm", "Wang^XiaoDong=王^小東"),
        ("chrX2.dcm", "Wang^XiaoDong=王^小东"),
        ("chrRuss.dcm", "Люкceмбypг"),
        ("chrH31.dcm", "Yamada^Tarou=山田^太郎=やまだ^たろう"),
        ("chrH32.dcm", "ﾔﾏﾀﾞ^ﾀﾛｳ=山田^太郎=やまだ^たろう"),
        ("chrI2.dcm", "Hong^Gildong=洪^吉洞=홍^길동"),
    ],
)
def test_names_survive_their_character_sets(tmp_path: Path, sample: str, name: str) -> None:
    original = dcmread(get_charset_files(sample)[0])
    terms = original.SpecificCharacterSet
    character_set = terms if isinstance(terms, str) else "\\".join(terms)
    assert name_read_from(tmp_path, original.get_item("PatientName").value, character_set.encode()) == name


@pytest.mark.parametrize("character_set", [b"", b"ISO IR 100", b"NONSENSE"])
def test_a_wrong_character_set_reads_as_latin_1(tmp_path: Path, character_set: bytes) -> None:
    assert name_read_from(tmp_path, "Buc^Jérôme".encode("latin-1"), character_set) == "Buc^Jérôme"


def test_text_holds_no_nul_and_no_lone_surrogate(tmp_path: Path) -> None:
    assert name_read_from(tmp_path, b"A\0B+2AA-", b"UTF-7") == "AB?"


def test_header_values_reach_neither_logs_nor_warnings(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    records: list[logging.LogRecord] = []
    handler = logging.Handler()
    monkeypatch.setattr(handler, "emit", records.append)
    monkeypatch.setattr(logging.getLogger(), "handlers", [handler])
    monkeypatch.setattr(logging.getLogger("pydicom"), "propagate", True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        name_read_from(tmp_path, b"\x1b$Z\xff", b"SECRET^NAME")
    assert (records, caught) == ([], [])


@pytest.mark.parametrize(
    ("difference", "warned"),
    [
        ({"IssuerOfPatientID": "B"}, False),
        ({"PatientID": "P2"}, False),
        ({"StudyInstanceUID": "1.2.7"}, False),
        ({"PatientName": "Roe^Joan"}, True),
        ({"PatientBirthDate": "19600101"}, True),
    ],
    ids=str,
)
def test_other_people_and_studies_in_one_folder_are_kept_apart(
    tmp_path: Path, difference: dict[str, Any], warned: bool
) -> None:
    write(tmp_path / "ct", ct_series() + ct_series(**difference))
    # Under one study UID, a site holds the second person's images for an admin.
    volumes = read_in_python(tmp_path / "ct").volumes
    assert (
        len(
            round_trip(
                tmp_path / "ct", ct_series() + ct_series(**difference | {"StudyInstanceUID": "1.2.7"})
            ).volumes
        )
        == 2
    )
    assert ["kept apart" in " ".join(volume.warnings) for volume in volumes] == [warned, warned]


def test_trailing_name_delimiters_do_not_split_a_series(tmp_path: Path) -> None:
    round_trip(tmp_path, ct_series()[:6] + ct_series(PatientName="Doe^Jane^^^")[6:]).assert_same()
