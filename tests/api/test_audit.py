import pytest
import sqlalchemy as sa

from lungmark.accounts import throttle
from tests.api.readers import Reader
from tests.servers import upload


def trail(admin, **query):
    entries = admin.get("/audit", params=query).raise_for_status().json()["items"][::-1]
    return [(each["user"], each["act"], each["what"]) for each in entries]


@pytest.mark.both_backends
def test_it_says_who_saw_changed_exported_and_deleted_what(admin, radiologist, chest):
    upload(admin, chest(2).files[:3])
    (study,) = upload(admin, chest(1, PatientID="MRN-7").files[:3]).json()["items"]
    for z in range(3):
        radiologist.get(f"/series/2/slices/{z}").raise_for_status()
    reader = Reader(radiologist, study)
    reader.mark("m", study["series"][0]["origin_mm"], 6).raise_for_status()
    assert reader.change(marks={"m": {"diameter_mm": -1}}).status_code == 422
    assert admin.patch(reader.path, json={}).status_code == 403
    radiologist.get(f"{reader.path}/report.txt").raise_for_status()
    radiologist.patch(f"{reader.path}/report", json={}).raise_for_status()
    (x, y, z), uid = study["series"][0]["origin_mm"], study["series"][0]["series_uid"]
    marks = f"seriesuid,coordX,coordY,coordZ,diameter_mm\n{uid},{x},{y},{z},6\n"
    admin.post("/marks", files={"file": ("marks.csv", marks)}).raise_for_status()
    assert radiologist.delete("/patients/2").status_code == 403
    expected = [
        ("admin", "changed", "Import a series"),
        ("reader", "saw", "Open the study"),
        ("reader", "changed", "Change read, read 1"),
        ("admin", "refused", "Change read, read 1"),
        ("reader", "exported", "Get report as text, read 1"),
        ("reader", "changed", "Answer, read 1"),
        ("admin", "changed", "Import marks"),
        ("reader", "refused", "Delete patient, patient 2"),
    ]
    assert trail(admin, patient="MRN-7") == expected
    assert trail(admin, user="READ", act="exported") == [expected[4]]
    assert trail(admin, study_id=1) == [expected[0]]
    assert trail(admin, until="2000-01-01") == trail(admin, since="9999-12-31") == []

    admin.delete("/patients/2").raise_for_status()
    assert trail(admin, patient="MRN-7") == [
        *expected,
        ("admin", "deleted", "Delete a study with its patient"),
        ("admin", "deleted", "Delete patient, patient 2"),
    ]
    assert "MRN-7" not in admin.get("/audit").text


@pytest.mark.both_backends
@pytest.mark.parametrize("statement", ["UPDATE audit_entries SET what = ''", "DELETE FROM audit_entries"])
def test_the_database_refuses_to_rewrite_it(site, admin, statement):
    admin.get("/studies")
    with pytest.raises(sa.exc.DBAPIError, match="only ever added"), site.transaction() as db:
        db.execute(sa.text(statement))


def test_wrong_tokens_and_paused_sign_ins_are_entered_once(admin, anonymous, monkeypatch):
    monkeypatch.setattr(throttle, "_MOST_FOR_A_NAME", 0)
    for _ in range(2):
        assert anonymous.get("/api/v1/studies", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert anonymous.post("/sign-in", data={"name": "admin", "password": "wrong"}).status_code == 429
    assert anonymous.get("/api/v1/studies").status_code == 401
    assert [what for *_, what in trail(admin, act="refused")] == [
        "Use a token that is not valid",
        "Sign in after too many wrong passwords",
    ]


@pytest.mark.local_only
def test_nothing_is_served_or_changed_without_its_entry(site, admin, add, chest):
    add(chest(1).files[:3])
    with site.transaction() as db:
        db.execute(
            sa.text("CREATE TRIGGER jam BEFORE INSERT ON audit_entries BEGIN SELECT RAISE(ABORT, ''); END")
        )
    for method, path, body in [
        ("GET", "/series/1/slices/0", None),
        ("PUT", "/reading-mode", {"mode": "second_reader"}),
    ]:
        with pytest.raises(sa.exc.IntegrityError):
            admin.request(method, path, json=body)
    assert admin.get("/reading-mode").json() == {"mode": "concurrent"}


@pytest.mark.parametrize(
    "path", ["/studies/1.0", "/api/v1/series/+1/slices/0", "/api/v1/studies/00000000001"]
)
def test_however_an_id_is_spelt_the_look_is_entered(admin, radiologist, add, chest, path):
    add(chest(1).files[:3])
    radiologist.get(f"http://testserver{path}").raise_for_status()
    assert trail(admin, study_id=1, act="saw") == [("reader", "saw", "Open the study")]
