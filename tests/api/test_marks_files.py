import csv
import io
import math

import pytest

from tests.real_data import DATA, known_nodules, needs_real_data
from tests.servers import mark_at

HEADING = "seriesuid,coordX,coordY,coordZ,diameter_mm"


@pytest.fixture
def uid(add, chest):
    return add(chest(1).files)["series"][0]["series_uid"]


@pytest.fixture
def lines(uid, chest):
    return [f"{uid},{x:.2f},{y:.2f},{z:.2f},{size:.1f}" for (x, y, z), size in chest(1).nodules]


def send(client, text, *, signed=True, name="marks.csv"):
    return client.post("/marks", params={"signed": signed}, files={"file": (name, text.encode())})


def exported(client):
    return list(csv.DictReader(io.StringIO(client.get("/marks").content.decode("utf-8-sig"))))


def balls(rows):
    return [[float(row[name]) for name in HEADING.split(",")[1:]] for row in rows]


def german(line):
    uid, numbers = line.split(",", 1)
    return f"{uid};{numbers.replace(',', ';').replace('.', ',')}"


SAVED_AS = {
    "clean": lambda lines: "\n".join(lines),
    "semicolons and decimal commas": lambda lines: "\ufeff" + "\r\n".join(map(german, lines)),
    "capitals, backwards": lambda lines: "\n".join(",".join(line.upper().split(",")[::-1]) for line in lines),
    "title and blank rows": lambda lines: "Nodules, 2026,,,\n\n" + "\n,,,,\n".join(lines) + "\n\n",
    "quoted, with tabs": lambda lines: "\r".join('"' + line.replace(",", '"\t"') + '"' for line in lines),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_gives_the_same_marks_however_it_was_saved(admin, lines, way):
    outcome = send(admin, SAVED_AS[way]([HEADING, *lines])).json()
    assert (outcome["marks"], outcome["signed"], outcome["skipped"]) == (3, 1, [])
    assert balls(exported(admin)) == balls(csv.DictReader([HEADING, *lines]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seriesuid,coordX,coordY,diameter_mm\n1.2.3,1,2,5", "no column coordZ"),
        (f"{HEADING}\n1.2.3,1,5,2,5,3,5,6", "line 2: more values than columns"),
        (f"{HEADING}\n\n1.2.3,1,2,three,6", 'line 3: "three"'),
        (HEADING.replace(",", ";") + "\n1.2.3;1.204;2,5;3;6", "neither for thousands"),
        (f"{HEADING},complete\n1.2.3,1,2,3,6,FALSCH", "must be 1 or 0"),
        (HEADING, "no rows"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(admin, text, cause):
    assert cause in send(admin, text).json()["detail"]


def test_rows_that_fit_nowhere_are_reported_by_line_and_keep_the_read_unsigned(admin, uid, lines):
    outcome = send(admin, "\n".join([HEADING, lines[0], "9.9.9,0,0,0,5", f"{uid},0,0,9000,5"])).json()
    assert [(each["what"], each["reason"][:15]) for each in outcome["skipped"]] == [
        ("line 3", "No series has t"),
        ("line 4", "It lies outside"),
    ]
    assert (outcome["marks"], admin.get("/studies/1").json()["read_state"]) == (1, "draft")


def test_importing_again_doubles_nothing_and_amends_what_changed(admin, lines):
    for count in (3, 3, 2):
        send(admin, "\n".join([HEADING, *lines[:count]])).raise_for_status()
        assert [row["complete"] for row in exported(admin)] == ["1"] * count


@pytest.mark.parametrize("kept", [0, -1], ids=["merged cells", "cut short"])
def test_a_nodule_without_its_whole_uid_keeps_every_read_unsigned(admin, uid, lines, kept):
    outcome = send(admin, "\n".join([HEADING, lines[0], lines[1].replace(uid, uid[:kept])])).json()
    assert (outcome["marks"], outcome["signed"], len(outcome["skipped"])) == (1, 0, 1)


def test_importing_again_can_take_back_and_restore_a_signature(admin, uid, lines):
    for extra, complete in (([], 1), ([f"{uid},0,0,9000,5"], 0), ([], 1)):
        assert send(admin, "\n".join([HEADING, *lines, *extra])).json()["signed"] == complete
        assert {row["complete"] for row in exported(admin)} == {str(complete)}


def test_signing_one_series_does_not_sign_an_earlier_import_into_another(admin, add, chest, lines):
    study_uid = admin.get("/studies/1").json()["study_uid"]
    add(chest(1, StudyInstanceUID=study_uid, SeriesInstanceUID="2.25.7").files)
    send(admin, "\n".join([HEADING, lines[0]]), signed=False)
    outcome = send(admin, "\n".join([HEADING, "2.25.7," + lines[1].split(",", 1)[1]])).json()
    assert (outcome["marks"], outcome["signed"]) == (1, 0)


def test_a_readers_name_in_another_case_is_the_same_reader(admin, lines):
    send(admin, "\n".join([f"{HEADING},reader", f"{lines[0]},Smith", f"{lines[1]},smith"]))
    assert [row["reader"] for row in exported(admin)] == ["Imported: Smith"] * 2


def test_importing_again_after_late_slices_replaces_the_marks(admin, add, chest):
    uid = add(chest(1).files[:-1])["series"][0]["series_uid"]
    lines = [f"{uid},{x},{y},{z},{size}" for (x, y, z), size in chest(1).nodules]
    send(admin, "\n".join([HEADING, *lines]))
    add(chest(1).files)
    assert send(admin, "\n".join([HEADING, *lines[:2]])).json()["removed"] == 1
    assert len(exported(admin)) == 2


def test_imported_marks_can_be_trained_on(admin, lines, train):
    send(admin, "\n".join([HEADING, *lines]))
    assert (train()["status"], admin.get("/models/2").json()["learner"]) == ("succeeded", "pl-tri-training")


def test_an_export_holds_no_formula_and_imports_under_another_name(admin, client_for, uid, chest):
    reader = client_for("=reader", "radiologist")
    path = f"/reads/{reader.post('/series/1/read').json()['read']['id']}"
    said = {
        "type": "part_solid",
        "lobe": "left_upper",
        "calcification": "none",
        "spiculated": False,
        "comment": "@SUM(1)",
    }
    change = {"marks": {"a": mark_at(1, *chest(1).nodules[0])}, "descriptions": {"a": said}}
    reader.patch(path, json=change).raise_for_status()
    (row,) = exported(admin)
    assert (row["reader"], row["comment"], row["complete"]) == ("'=reader", "'@SUM(1)", "0")
    assert send(admin, admin.get("/marks").text).json()["signed"] == 0
    assert {each["reader"] for each in exported(admin)} == {"'=reader", "Imported: =reader"}
    assert [[each[name] for name in said] for each in exported(admin)] == [[row[name] for name in said]] * 2


def test_a_changed_description_amends_the_read_and_a_foreign_one_is_reported(admin, lines):
    for given, kept, skipped in (("Part-solid", "part_solid", []), ("benign", "", ["line 2, type"])):
        outcome = send(admin, f"{HEADING},type,comment\n{lines[0]},{given},'Seen'").json()
        assert (outcome["signed"], [each["what"] for each in outcome["skipped"]]) == (1, skipped)
        assert [(row["type"], row["comment"]) for row in exported(admin)] == [(kept, "'Seen'")]


@needs_real_data
def test_each_lidc_reader_lands_on_luna16s_nodule(admin, add):
    folder = DATA / "ct" / "LIDC-IDRI-0001"
    uid = add(sorted(folder.glob("*.dcm")))["series"][0]["series_uid"]
    outcome = send(admin, (folder / "069.xml").read_text(), name="069.XML").json()
    ((centre, diameter),) = known_nodules(uid)
    assert (outcome["marks"], outcome["signed"]) == (4, 4)
    for *point, size in balls(exported(admin)):
        assert math.dist(point, centre) < 2.5
        assert size == pytest.approx(diameter, rel=0.15)
