"""SR, SEG, GSPS and key images of a ball whose place is known."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom.data import get_charset_files

from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.sphere import Sphere
from lungmark.results.contents import Kind, Nodule, Results, Scan
from lungmark.results.footprints import footprints
from lungmark.results.writing import objects_of
from tests.imaging.dicom.phantom import ct_slice, decimals, enhanced, read_in_python, write
from tests.peers import faults_in, needs_dicom_tools
from tests.results.reading_back import middle, place, report_points, ring_centres, segment_points, text_of

BALL = Sphere((8.3, -5.1, 3.4), 9)
SPACING_MM, ROWS, COLUMNS = (0.7, 0.9), 64, 48
POSITIONS = {
    "supine": [1, 0, 0, 0, 1, 0],
    "prone": [-1, 0, 0, 0, -1, 0],
    "feet first": [-1, 0, 0, 0, 1, 0],
    "decubitus": [0, 1, 0, -1, 0, 0],
    "tilted": [1, 0, 0, 0, 0.9659258, -0.258819],
}


def scanned(position="supine", heights_mm=None, **attributes):
    orientation = POSITIONS[position]
    corner_mm = -place((0, 0, 0), orientation, SPACING_MM, np.array(COLUMNS / 2), np.array(ROWS / 2))
    heights_mm = np.arange(-15, 16, 1.25) if heights_mm is None else heights_mm
    images = []
    for number, z in enumerate(heights_mm[:: -1 if position == "feet first" else 1], 1):
        position_mm = corner_mm + np.array([0, 0, z])
        points_mm = place(position_mm, orientation, SPACING_MM, *np.indices((ROWS, COLUMNS))[::-1])
        hu = np.where(np.linalg.norm(points_mm - BALL.centre_mm, axis=-1) < BALL.diameter_mm / 2, 40, -850)
        geometry = {"ImageOrientationPatient": decimals(orientation), "PixelSpacing": list(SPACING_MM)}
        images.append(ct_slice(hu, position_mm, number, **geometry, **attributes))
    return images


def results_for(folder, images, **changes):
    write(folder / "ct", images)
    series = read_in_python(folder / "ct").only
    outline = trace(series.volume, BALL.centre_mm)
    nodule = Nodule(
        "a", BALL, outline, measure(series.volume, outline), lobe=Lobe.LEFT_UPPER, comment="New\\ <b>\0"
    )
    scans = [Scan(series, [nodule, Nodule("b", Sphere((-9, 7, -8), 4))], list(series.warnings))]
    signed = Results(
        series.instances[0].patient, scans, [], datetime(2025, 3, 4, tzinfo=UTC), "seed", "", "Dr Ö^\\"
    )
    return replace(signed, **changes)


def saved(folder, results, kinds=tuple(Kind)):
    """The paths by name."""
    paths = {}
    for name, dataset in objects_of(results, kinds):
        dataset.save_as(paths.setdefault(name.removesuffix(".dcm"), folder / name), enforce_file_format=True)
    return paths


@needs_dicom_tools
@pytest.mark.parametrize("position", [*POSITIONS, "enhanced"])
def test_every_object_is_valid_and_lands_on_the_nodule(tmp_path, position):
    images = scanned("prone" if position == "enhanced" else position)
    by_uid = {(image.SOPInstanceUID, None): image for image in images}
    if position == "enhanced":
        shuffled = images[1::2] + images[::2]
        images = [enhanced(shuffled)]
        by_uid = {(images[0].SOPInstanceUID, frame): image for frame, image in enumerate(shuffled, 1)}
    paths = saved(tmp_path, results_for(tmp_path, images))

    assert {name: faults_in(path) for name, path in paths.items()} == {name: [] for name in paths}
    seg = pydicom.dcmread(paths["segmentation-1"])
    inside = segment_points(seg)
    assert inside.mean(axis=0) == pytest.approx(BALL.centre_mm, abs=0.3)
    assert segment_points(seg, 2).mean(axis=0) == pytest.approx((-9, 7, -8), abs=0.3)
    measures = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    voxel_mm3 = np.prod(measures.PixelSpacing) * measures.SpacingBetweenSlices
    assert len(inside) * voxel_mm3 == pytest.approx(np.pi / 6 * BALL.diameter_mm**3, rel=0.25)
    first, second = report_points(paths["report"], by_uid)
    assert middle(first) == pytest.approx(middle(inside), abs=0.15)
    assert middle(second) == pytest.approx((-9, 7, -8), abs=0.7)
    rings = ring_centres(pydicom.dcmread(paths["presentation-state-1"]), by_uid)
    assert middle(rings[rings[:, 0] > 0]) == pytest.approx(BALL.centre_mm, abs=0.7)


def test_nodules_that_overlap_each_keep_all_their_pixels(tmp_path):
    results = results_for(tmp_path, scanned())
    results.scans[0].nodules.append(Nodule("around", replace(BALL, diameter_mm=14)))
    results.scans[0].nodules.append(Nodule("same", replace(BALL, diameter_mm=14)))
    inner, *outer = (
        segment_points(pydicom.dcmread(path)) for path in saved(tmp_path, results, [Kind.SEG]).values()
    )
    volumes_mm3 = [len(points) * np.prod(SPACING_MM) * 1.25 for points in outer]
    assert volumes_mm3 == pytest.approx([np.pi / 6 * 14**3] * 2, rel=0.03)
    assert inner.mean(axis=0) == pytest.approx(BALL.centre_mm, abs=0.3)


def test_a_key_image_rings_the_nodule_on_the_patients_left(tmp_path):
    paths = saved(tmp_path, results_for(tmp_path, scanned("prone")), [Kind.KEY_IMAGES])
    picture = pydicom.dcmread(paths["key-image-1"]).pixel_array[48:, 60:660].astype(int)
    ring = np.argwhere(picture[..., 1] > picture[..., 0] + 50)
    nodule = np.argwhere(picture.min(axis=-1) > 200)
    assert middle(ring) == pytest.approx(middle(nodule), abs=8)
    assert (np.sign(middle(nodule) - (360, 300)) == (-1, 1)).all()


@needs_dicom_tools
def test_findings_are_unverified_in_every_object_and_warnings_are_in_the_report(tmp_path):
    images = scanned(LossyImageCompression="01")
    images[0].PixelData, _ = b"\0\0", images.pop(3)
    paths = saved(tmp_path, results_for(tmp_path, images, signer=None, model="Model 1."))
    objects = {name: pydicom.dcmread(path) for name, path in paths.items()}

    assert all("UNVERIFIED" in each.SeriesDescription for each in objects.values())
    report = objects["report"]
    assert (report.VerificationFlag, report.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    assert all(words in text_of(report) for words in ("1 slice missing", "lossy", "1 damaged"))
    assert "IM00" not in text_of(report)
    assert not [fault for path in paths.values() for fault in faults_in(path)]


@needs_dicom_tools
def test_not_analysed_is_a_page_and_never_an_empty_report(tmp_path):
    results = results_for(tmp_path, scanned(), signer=None)
    clear = saved(tmp_path, replace(results, scans=[replace(results.scans[0], nodules=[])]))
    assert (list(clear), faults_in(clear["report"])) == (["summary-1", "report"], [])
    assert "no finding flagged" in text_of(pydicom.dcmread(clear["report"]))

    unseen = replace(results, scans=[Scan(results.scans[0].series, [], [], "No lungs.")])
    ((_, page),) = objects_of(unseen, [Kind.SR])
    assert page.SeriesDescription == "Lungmark: NOT ANALYSED"


@pytest.mark.parametrize("sample", ["chrFren", "chrX1", "chrX2", "chrRuss", "chrH31", "chrI2"])
def test_a_name_in_any_script_is_intact(tmp_path, sample):
    original = pydicom.dcmread(get_charset_files(f"{sample}.dcm")[0])
    names = {"SpecificCharacterSet": original.SpecificCharacterSet, "PatientName": str(original.PatientName)}
    paths = saved(tmp_path, results_for(tmp_path, scanned(**names)))
    assert {str(pydicom.dcmread(path).PatientName) for path in paths.values()} == {str(original.PatientName)}


@needs_dicom_tools
@pytest.mark.filterwarnings("ignore:::pydicom")
def test_empty_and_malformed_fields_jitter_and_a_changing_rescale_still_export(tmp_path):
    images = scanned(
        PatientName="",
        PatientID="",
        PatientSex="Male",
        ReferringPhysicianName="A\\B",
        StudyTime="9:5",
        FrameOfReferenceUID="",
    )
    for image in images[::2]:
        image.ImageOrientationPatient = [1, 1e-5, 0, 0, 1, 0]
        image.RescaleIntercept = -2048
        image.PixelData = (np.frombuffer(image.PixelData, "<u2") + 1024).tobytes()
    paths = saved(tmp_path, results_for(tmp_path, images))
    states = [pydicom.dcmread(path) for name, path in paths.items() if name.startswith("presentation")]
    assert sorted(state.RescaleIntercept for state in states) == [-2048, -1024]
    assert not [fault for path in paths.values() for fault in faults_in(path)]


def test_the_same_results_give_the_same_bytes_and_an_amendment_cites_its_report(tmp_path):
    results = results_for(tmp_path, scanned())
    first, again = ([path.read_bytes() for path in saved(tmp_path, results).values()] for _ in range(2))
    assert first == again

    ((_, old),), ((_, new),) = (
        objects_of(each, [Kind.SR]) for each in (results, replace(results, seed="2", replaces="seed"))
    )
    cited = new.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    assert cited.ReferencedSOPInstanceUID == old.SOPInstanceUID != new.SOPInstanceUID


def test_any_mark_in_the_scan_is_on_some_image_close_to_it(tmp_path):
    write(tmp_path, scanned("tilted", np.arange(-15, 16, 5)))
    images = read_in_python(tmp_path).only.images

    @given(st.tuples(st.floats(-20, 20), st.floats(-20, 20), st.floats(-9, 9)), st.floats(1, 200))
    def check(centre_mm, diameter_mm):
        found = footprints(Nodule("a", Sphere(centre_mm, diameter_mm)), images)
        assert found
        for each in found:
            points_mm = each.image.to_patient(np.argwhere(each.mask) + [part.start for part in each.box])
            assert np.linalg.norm(points_mm - centre_mm, axis=1).max() < diameter_mm / 2 + 3
            assert all(len(contour) > 3 and contour.min() >= 0 for contour in each.contours())

    check()


@needs_dicom_tools
def test_a_nodule_in_a_gap_is_reported_and_drawn_on_no_other_image(tmp_path):
    results = results_for(
        tmp_path, [image for image in scanned() if not -13 < image.ImagePositionPatient[2] < -3]
    )
    paths = saved(tmp_path, results)
    assert "key-image-2" not in paths
    assert len(pydicom.dcmread(paths["segmentation-1"]).SegmentSequence) == 1
    assert "on none of the images, at (-9.0, 7.0, -8.0)" in text_of(pydicom.dcmread(paths["report"]))
    assert not [fault for path in paths.values() for fault in faults_in(path)]
