import csv
import json
import socket

import pytest

from tests.servers import LUNGMARK, Installation, settled_studies


@pytest.fixture
def lungmark(tmp_path):
    """The real executable, in which a command has only what it imports for itself."""
    with Installation(tmp_path, LUNGMARK) as installation:
        yield installation


def test_inspect_reports_the_volume_and_stores_nothing(lungmark, chest, tmp_path):
    (tmp_path / "notes.txt").write_text("not an image")
    volume = chest(1).phantom.volume
    report = json.loads(lungmark.run("inspect", chest(1).folder, "notes.txt", "--json").stdout)
    (series,) = report["series"]
    assert (series["shape"], series["hu_sha256"]) == ([40, 192, 192], volume.sha256())
    assert series["spacing_mm"] == pytest.approx(volume.geometry.spacing_mm, abs=1e-3)
    assert series["origin_mm"] == pytest.approx(volume.geometry.origin_mm, abs=1e-3)
    assert [each["what"] for each in report["skipped"]] == ["notes.txt"]
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("command", ["inspect", "import"])
def test_nothing_usable_exits_with_1_and_names_the_file(lungmark, tmp_path, command):
    (tmp_path / "[red]notes.txt").write_text("not an image")
    result = lungmark.run(command, "[red]notes.txt")
    assert result.returncode == 1
    assert "[red]notes.txt" in result.stderr


def test_what_is_imported_without_a_server_is_analysed_when_one_starts(lungmark, chest, tmp_path):
    assert "1 new series" in lungmark.run("import", chest(1).folder).stdout
    assert "Nothing new" in lungmark.run("import", chest(1).folder).stdout
    with Installation(tmp_path) as forked:
        forked.serve()
        (study,) = settled_studies(forked.client())
    assert study["status"] != "failed"
    assert "SYNTHETIC" not in lungmark.log.read_text()


def test_a_token_never_changes_a_role_and_can_be_revoked(lungmark):
    assert lungmark.run("token", "create", "--user", "reader").stdout.startswith("lm_")
    assert (
        "has the role radiologist"
        in lungmark.run("token", "create", "--user", "reader", "--role", "admin").stderr
    )
    assert lungmark.run("token", "list").stdout.startswith("1 ")
    lungmark.run("token", "revoke", "1")
    assert lungmark.run("token", "list").stdout == ""


def test_a_port_in_use_is_named(lungmark):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = lungmark.run("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "Try another --port" in result.stderr


def test_a_signed_table_also_signs_the_studies_that_it_does_not_name(lungmark, chest, tmp_path):
    uid = json.loads(lungmark.run("inspect", chest(1).folder, "--json").stdout)["series"][0]["series_uid"]
    rows = [f"{uid},{x},{y},{z},{size}\n" for (x, y, z), size in chest(1).nodules]
    (tmp_path / "in.csv").write_text(
        "".join(["seriesuid,coordX,coordY,coordZ,diameter_mm\n", *rows, "1.2.3,0,0,0,5"])
    )
    result = lungmark.run("import", chest(1).folder, chest(2).folder, "--marks", "in.csv", "--signed")
    assert (result.returncode, "line 5" in result.stderr) == (0, True)
    lungmark.run("export-marks", "--csv", "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        exported = [
            (row["seriesuid"] == uid, bool(row["coordX"]), row["complete"]) for row in csv.DictReader(file)
        ]
    assert sorted(exported) == [(False, False, "1"), *[(True, True, "1")] * 3]
