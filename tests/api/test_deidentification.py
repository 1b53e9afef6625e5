"""A name is planted wherever it can hide, and then looked for in every stored or exported byte."""

from datetime import datetime
from io import BytesIO

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from pydicom.datadict import DicomDictionary
from pydicom.encaps import generate_frames

from lungmark.imaging.deidentification import Pseudonyms
from lungmark.imaging.deidentification.attributes import cleaned
from lungmark.imaging.dicom.datasets import data_set
from tests.api.exchanging import add_peer, downloaded, items, stow
from tests.api.readers import Reader
from tests.imaging.dicom.phantom import HU, ct_series, encoded, read_in_python, with_codestreams, write
from tests.peers import faults_in, needs_dicom_tools
from tests.results.reading_back import segment_points
from tests.servers import upload

pytestmark = pytest.mark.filterwarnings("ignore:::pydicom")

NAME = "ZYXWVU"
SECRETS = [NAME, "19470623", "20240229", "77665544", "1.2.3.4.5"]
WHO = {
    "PatientName": f"{NAME}^Ann",
    "PatientID": "77665544",
    "IssuerOfPatientID": NAME,
    "PatientBirthDate": "19470623",
    "StudyDate": "20240229",
}
TEXT_VRS = {"AE", "CS", "LO", "LT", "PN", "SH", "ST", "UC", "UI", "UR", "UT", "DA", "DT", "TM", "AS"}
MEANINGFUL = {"SpecificCharacterSet", "RescaleType", "ConvolutionKernel", "LossyImageCompression"}


def plant(dataset, depth=2):
    for tag, (vr, _, _, _, keyword) in DicomDictionary.items():
        if 2 < tag >> 16 < 0x7FE0 and tag not in dataset and keyword not in MEANINGFUL:
            if vr in TEXT_VRS:
                dataset.add_new(tag, vr, NAME)
            elif vr in ("OB", "OW", "UN"):
                dataset.add_new(tag, vr, NAME.encode())
    dataset.private_block(0x0011, NAME, create=True).add_new(1, "LO", NAME)
    for tag, vr in ((0x60004000, "LT"), (0x60023000, "OW"), (0x00100012, "LO"), (0xFFFCFFFC, "OB")):
        dataset.add_new(tag, vr, NAME if vr[0] == "L" else NAME.encode())
    if depth:
        dataset.ReferencedImageSequence = [plant(pydicom.Dataset(), depth - 1)]
        dataset.private_block(0x0011, NAME).add_new(2, "SQ", [data_set({"PatientName": NAME})])
        dataset.IconImageSequence = [data_set({"ImageComments": NAME})]
    return dataset


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    images = ct_series(SeriesDescription=NAME, ConvolutionKernel=f"B {NAME}", AccessionNumber=NAME, **WHO)
    for number in (0, 1):
        plant(images[number])
    images[1].file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    (jpeg,) = generate_frames(encoded(images[2], uid.JPEGLosslessSV1).PixelData, number_of_frames=1)
    with_codestreams(
        images[2], uid.JPEGLosslessSV1, [jpeg[:2] + b"\xff\xfe\x00\x08" + NAME.encode() + jpeg[2:]]
    )
    images[3].PixelData += NAME.encode()
    images[3].preamble = NAME.encode().ljust(128, b"\0")
    images[3].file_meta.SourceApplicationEntityTitle = NAME
    burnt = ct_series(first=50, SeriesInstanceUID="1.2.5", BurnedInAnnotation="YES", **WHO)
    screen = ct_series(
        first=70, SeriesInstanceUID="1.2.6", ImageType=["DERIVED", "SECONDARY", "SCREEN SAVE"], **WHO
    )
    dose = ct_series(first=90, SOPClassUID=uid.SecondaryCaptureImageStorage, **WHO)[:1]
    for image in burnt + screen + dose:
        image.PixelData = NAME.encode() + image.PixelData[6:]
    damaged = ct_series(first=99, PixelData=NAME.encode(), **WHO)[:1]
    paths = write(tmp_path_factory.mktemp("planted"), images + burnt + screen + dose + damaged)
    return [path.rename(path.with_name(f"{NAME}{path.name}")) for path in paths]


def secrets_in(data):
    return [secret for secret in SECRETS if secret.lower().encode() in data.lower()]


def stored_bytes(site):
    return b"".join(
        str(path).encode() + path.read_bytes() for path in site.settings.data_dir.rglob("*") if path.is_file()
    )


def as_bytes(dataset):
    dataset.save_as(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("way", ["upload", "push"])
def test_nothing_planted_is_stored(site, admin, later, planted, tmp_path, way, caplog):
    if way == "upload":
        assert "burnt-in" in upload(admin, planted, params={"deidentify": True}).text
    else:
        admin.put("/receiving", json={"deidentify": True})
        stow(admin, planted)
        assert secrets_in(stored_bytes(site)) == []
    later()

    (study,) = items(admin, "/studies")
    assert [each["hu_sha256"] for each in study["series"]] == [
        read_in_python(write(tmp_path / "ct", ct_series())[0].parent).only.volume.sha256()
    ]
    assert secrets_in(stored_bytes(site) + caplog.text.encode()) == []


@pytest.mark.local_only
def test_nothing_planted_is_exported_and_the_results_still_fit_the_ct(
    site, client_for, add, planted, work, later, orthanc, admin, tmp_path
):
    study = add(planted[:12] + planted[-1:])
    assert secrets_in(stored_bytes(site)) == SECRETS
    reader = Reader(client_for(NAME, "radiologist"), study)
    reader.mark("a", (-36, -23, 0), 2)
    reader.change(descriptions={"a": {"comment": NAME}}).raise_for_status()
    reader.sign()

    objects = downloaded(reader.client, reader.path, deidentify=True)

    assert secrets_in(b"".join(name.encode() + as_bytes(each) for name, each in objects.items())) == []
    ct = [each for name, each in objects.items() if name.startswith("ct/")]
    assert np.array_equal(read_in_python(write(tmp_path / "ct", ct)[0].parent).only.volume.hu, HU)
    assert len({(each.PatientID, each.StudyInstanceUID, each.StudyDate) for each in objects.values()}) == 1
    seg = objects["segmentation-1"]
    cited = {
        each.ReferencedSOPInstanceUID for each in seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence
    }
    assert cited < {each.SOPInstanceUID for each in ct}
    assert segment_points(seg).mean(axis=0) == pytest.approx((-36, -23, 0), abs=0.3)

    add_peer(admin, orthanc.dimse, deidentify=True)
    reader.client.post(f"{reader.path}/deliveries", json={"peer_id": 1}).raise_for_status()
    work()
    in_the_pacs = list((orthanc.folder / "storage").glob("??/??/*"))
    assert len(in_the_pacs) == len(objects)
    assert secrets_in(b"".join(path.read_bytes() for path in in_the_pacs)) == []
    stow(admin, in_the_pacs)
    later()
    assert len(items(admin, "/studies")) == 1


def test_a_patients_exams_stay_linked_at_their_true_interval(admin, tmp_path):
    def imported(number, **changes):
        files = write(tmp_path / str(number), ct_series(StudyInstanceUID=f"1.3.{number}", **WHO | changes))
        return upload(admin, files, params={"deidentify": True}).json()["items"][0]

    first, second, namesake = (
        imported(1),
        imported(2, StudyDate="20250301"),
        imported(3, PatientBirthDate="19600101"),
    )
    assert first["patient"] == second["patient"] != namesake["patient"]
    assert (
        datetime.fromisoformat(second["acquired_at"]) - datetime.fromisoformat(first["acquired_at"])
    ).days == 366
    assert imported(1)["id"] == first["id"]


@needs_dicom_tools
def test_a_deidentified_ct_is_as_valid_as_the_original(admin, add, chest, tmp_path):
    read = Reader(admin, add(chest(1, PatientName="Doe^Jane").files[:3]))
    read.sign()
    (copy,) = write(tmp_path, [downloaded(admin, read.path, deidentify=True)["ct/0001"]])
    assert set(faults_in(copy)) <= set(faults_in(chest(1).files[0]))
    assert upload(admin, chest(2).files[:3], params={"deidentify": True}).json()["items"][0]["synthetic"]


@given(
    st.lists(
        st.sampled_from(sorted(tag for tag, entry in DicomDictionary.items() if entry[0] == "SQ")), max_size=5
    )
)
def test_a_name_is_removed_at_any_depth_of_any_sequences(tags):
    dataset = data_set({"OperatorsName": NAME, "ImageComments": NAME, "StationName": NAME})
    for tag in tags:
        dataset, inner = pydicom.Dataset(), dataset
        dataset.add_new(tag, "SQ", [inner])
    assert NAME not in str(cleaned(dataset, Pseudonyms(b"key", "someone")))
