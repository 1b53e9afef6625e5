import csv
import dataclasses
import json

import numpy as np
import pydicom
import pytest
from PIL import Image

from lungmark.imaging.phantom import write_dicom
from lungmark.imaging.volume import Volume
from tests.results.reading_back import segment_points
from tests.servers import Installation, mark_nodules, settled_studies, upload


@pytest.fixture
def lungmark(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_detect_and_then_evaluate_need_no_site(lungmark, chest, tmp_path):
    result = lungmark.run("detect", chest(2).folder, "--csv", "findings.csv", "--dicom", "out")
    rows = rows_of(tmp_path / "findings.csv")
    assert list(rows[0])[:5] == ["seriesuid", "coordX", "coordY", "coordZ", "probability"]
    assert (len(rows) <= 100, rows[0]["flagged"], rows[-1]["flagged"]) == (True, "1", "0")
    assert "mm thick" in result.stdout
    assert "mm thick" in rows[0]["limitations"]

    (written,) = (tmp_path / "out").iterdir()
    segments = pydicom.dcmread(written / "lungmark-segmentation-1.dcm")
    best_mm = [float(rows[0][f"coord{axis}"]) for axis in "XYZ"]
    assert (written.name, segments.ContentLabel) == (rows[0]["seriesuid"], "UNVERIFIED")
    assert segment_points(segments).mean(axis=0) == pytest.approx(best_mm, abs=4)

    marks = [f"{rows[0]['seriesuid']},{x},{y},{z},{size}" for (x, y, z), size in chest(2).nodules]
    (tmp_path / "marks.csv").write_text("\n".join(["seriesuid,coordX,coordY,coordZ,diameter_mm", *marks]))
    scored = lungmark.run("evaluate", "findings.csv", "--marks", "marks.csv", "--plot", "froc.png", "--json")
    assert json.loads(scored.stdout)["cpm"] >= 0.6
    assert Image.open(tmp_path / "froc.png").size == (960, 660)
    assert not (tmp_path / "data").exists()


def test_a_scan_without_lungs_gives_a_reason_and_no_table(lungmark, chest, tmp_path):
    phantom = chest(1).phantom
    solid = Volume(np.maximum(phantom.volume.hu, 0), phantom.volume.geometry)
    write_dicom(dataclasses.replace(phantom, volume=solid), tmp_path / "ct")
    (tmp_path / "findings.csv").write_text("of another scan")
    result = lungmark.run("detect", "ct", "--csv", "findings.csv", "--dicom", "out")
    assert [pydicom.dcmread(path).SeriesDescription for path in tmp_path.glob("out/*/*")] == [
        "Lungmark: NOT ANALYSED"
    ]
    assert result.returncode == 1
    assert "Not analysed. No lungs" in result.stdout
    assert not (tmp_path / "findings.csv").exists()


def test_a_stored_model_finds_on_the_command_line_what_it_finds_in_the_worker(lungmark, chest, tmp_path):
    lungmark.run("import", chest(2).folder)
    lungmark.serve()
    client = lungmark.client()
    settled_studies(client)
    served = client.get("/studies/1/findings").json()["items"]
    lungmark.run("detect", chest(2).folder, "--csv", "findings.csv", "--model", "1")
    flagged = [row for row in rows_of(tmp_path / "findings.csv") if row["flagged"] == "1"]
    assert [float(row["coordZ"]) for row in flagged] == pytest.approx([f["z_mm"] for f in served], abs=0.01)
    assert served
    assert "Model 7 does not exist" in lungmark.run("detect", ".", "--csv", "x.csv", "--model", "7").stderr


@pytest.mark.slow
def test_a_sites_blocks_export_with_their_labels_and_can_be_compared(lungmark, chest, tmp_path):
    lungmark.serve("--no-worker")
    client = lungmark.client()
    for seed in range(1, 6):
        study = upload(client, chest(seed).files).json()["items"][0]
        if seed < 5:
            mark_nodules(client, study, chest(seed).nodules)
    lungmark.run("export-blocks", "--csv", "blocks.csv", "--profile", "paper")
    rows = rows_of(tmp_path / "blocks.csv")
    assert {row["label"] for row in rows if row["patient"] == "1"} == {"0", "1"}
    assert {row["label"] for row in rows if row["patient"] == "5"} == {"-1"}
    compared = lungmark.run("compare-learners", "blocks.csv", "--folds", "2").stdout
    assert 'spectral_entropy. "1" is positive. 2 folds, grouped by "patient"' in compared
    assert len(compared.splitlines()) == 3 + 9
