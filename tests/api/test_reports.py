"""From a read to its report, and on to the next exam."""

import csv
import io

import pypdfium2
import pytest

from tests.api.exchanging import add_peer, downloaded, items
from tests.api.following import exam_files
from tests.api.readers import Reader
from tests.api.test_sending import nowhere
from tests.imaging.dicom.phantom import ct_series, write
from tests.peers import faults_in, needs_dicom_tools
from tests.results.reading_back import text_of

PLAIN = {"form": "ordinary", "added_signs": False}
BASELINE, FOLLOW_UP = (7, 9, 0, 8), (11, 0, 7, 8)


class Reporter(Reader):
    def report(self):
        return self.client.get(f"{self.path}/report").raise_for_status().json()

    def answer(self, **answers):
        return self.client.patch(f"{self.path}/report", json=answers).raise_for_status().json()

    def solid(self, key, point_mm, diameter_mm=None):
        """Outlined, unless it is to be a circle."""
        made = (
            self.mark(key, point_mm, diameter_mm)
            if diameter_mm
            else self.outline(key, "trace", point_mm=point_mm)
        )
        made.raise_for_status()
        self.change(descriptions={key: {"type": "solid"}})
        return self.answer(nodules={key: PLAIN})

    def courses(self):
        return [(each["number"], each["course"]) for each in self.report()["report"]["nodules"]]

    def asked(self):
        return [each["name"] for each in self.report()["questions"]]


@pytest.fixture
def exam(admin, add, work, tmp_path):
    def opened(date, diameters_mm, table_mm=0, **attributes):
        files, points_mm = exam_files(tmp_path, date, diameters_mm, table_mm, **attributes)
        study = add(files)
        work()
        reader = Reporter(admin, study)
        reader.points_mm, reader.study = points_mm, study
        return reader

    return opened


@pytest.fixture
def tiny(admin, add, tmp_path):
    """With a circle of 7 mm, in a scan that shows no lungs."""

    def opened(number=1, diameter_mm=7, **attributes):
        reader = Reporter(
            admin,
            add(
                write(
                    tmp_path / str(number),
                    ct_series(**{"StudyInstanceUID": f"1.3.{number}", "StudyDate": "20240131"} | attributes),
                )
            ),
        )
        reader.solid("a", (-36, -23, 0), diameter_mm)
        return reader

    return opened


def text_in(pdf):
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))


def test_nodules_are_followed_through_three_exams(admin, exam, work):
    first = exam("20240110", BASELINE)
    for key, index in (("a", 0), ("b", 1), ("d", 3)):
        first.solid(key, first.points_mm[index])
    assert first.answer(guideline="lung_rads")["report"]["assessment"]["category"] == "4A"
    first.sign().raise_for_status()

    second = exam("20240410", FOLLOW_UP, table_mm=120)
    for key, index in (("x", 3), ("y", 0), ("z", 2)):
        second.solid(key, second.points_mm[index])
    work()
    assert second.courses() == [(1, "growing"), (2, "unconfirmed"), (3, "stable"), (4, "unconfirmed")]
    assert (second.sign().status_code, second.report()["report"]["assessment"]) == (409, None)
    places = second.report()["places"]
    assert places["1-b"]["point_mm"] == pytest.approx(second.points_mm[1], abs=2)
    assert places["2-z"]["prior_point_mm"] == pytest.approx(first.points_mm[2], abs=2)

    second.answer(nodules={"x": {"on_prior": {"verdict": "unlinked"}}})
    assert second.asked().count("unmatched") == 2
    second.answer(nodules={"x": {"on_prior": {"verdict": "same", "nodule_id": "1-d"}}})
    second.answer(
        nodules={"z": {"on_prior": {"verdict": "absent", "series_id": 1}}}, unmatched={"1-b": "gone"}
    )
    second.sign().raise_for_status()
    report = admin.get(f"{second.path}/report.json").json()
    assert [(each["course"], each["now"] and each["now"]["category"]) for each in report["nodules"]] == [
        ("growing", "4B"),
        ("gone", None),
        ("stable", "3"),
        ("new", "4A"),
    ]
    assert report["nodules"][0]["doubling_days"] == pytest.approx(91 * 0.693 / (3 * 0.452), rel=0.15)
    assert [(each["category"], each["work_up"]) for each in items(admin, "/follow-ups")] == [("4B", True)]

    third = exam("20250410", FOLLOW_UP, table_mm=120)
    third.outline("p", "trace", point_mm=third.points_mm[3])
    third.report(), work()
    assert third.courses() == [(1, "unconfirmed"), (3, "stable"), (4, "unconfirmed")]
    third.answer(unmatched={"1-a": "gone", "2-z": "not_shown"})
    third.change(descriptions={"p": {"type": "solid"}})
    assert (third.asked(), third.sign().status_code) == (["override"], 409)
    third.answer(hindrance="not_evaluable")
    third.sign().raise_for_status()
    history = admin.get("/histories/1").json()
    assert [each["study"]["id"] for each in history["exams"]] == [3, 2, 1]
    assert [(len(each["nodule"]["earlier"]), each["change"][0][:6]) for each in history["nodules"]] == [
        (2, "Gone"),
        (1, "Gone"),
        (2, "Stable"),
        (1, "Not as"),
    ]
    assert [each["category"] for each in items(admin, "/follow-ups?show=open")] == ["4B", "0"]


def test_what_one_reader_still_sees_is_carried_on_but_not_secretions_or_anothers_exam(
    admin, radiologist, tiny
):
    same = {"a": {"on_prior": {"verdict": "same", "nodule_id": "1-a"}}}
    first = tiny()
    first.solid("b", (-36, -23, 4), 3)
    first.sign().raise_for_status()
    second = tiny(2, StudyDate="20240801")
    second.answer(nodules={"a": same["a"] | {"form": "secretions"}}, unmatched={"1-b": "gone"})
    second.sign().raise_for_status()
    colleague = Reporter(radiologist, admin.get("/studies/2").json())
    colleague.answer(unmatched={"1-a": "gone", "1-b": "gone"})
    colleague.sign().raise_for_status()

    third = tiny(3, StudyDate="20250801")
    assert third.courses() == [(1, "unconfirmed"), (3, "first_seen")]
    (nodule,) = third.answer(nodules={"a": same["a"] | {"form": None}})["report"]["nodules"]
    assert ([each["study_id"] for each in nodule["earlier"]], nodule["form"]) == ([2, 1], None)

    assert (second.report()["report"]["last_number"], third.report()["report"]["last_number"]) == (2, 2)

    split = {"study_ids": [1], "reason": "Wrong.", "patient": {"patient_id": "Other", "name": "Roe"}}
    admin.post("/patients/1/split", json=split).raise_for_status()
    assert [each["study_id"] for each in third.report()["report"]["nodules"][0]["earlier"]] == [2]


def test_an_unread_prior_is_measured_and_a_later_one_calls_the_answers_into_question(admin, exam, work):
    prior, current = exam("20230110", BASELINE), exam("20240410", FOLLOW_UP, table_mm=120)
    current.solid("a", current.points_mm[0]), current.solid("c", current.points_mm[2])
    assert (current.answer(guideline="lung_rads")["report"]["assessment"], current.asked()) == (
        None,
        ["on_prior"] * 2,
    )
    places = current.report()["places"]
    present = {
        key: {"verdict": "present", "series_id": 1, "point_mm": places[f"2-{key}"]["prior_point_mm"]}
        for key in "ac"
    }
    current.answer(
        nodules={"a": {"on_prior": present["a"]}, "c": {"on_prior": {"verdict": "absent", "series_id": 1}}}
    )
    assert current.courses() == [(1, "growing"), (2, "new")]
    assert current.report()["report"]["nodules"][0]["earlier"][0]["point_mm"] == pytest.approx(
        prior.points_mm[0], abs=1
    )
    seen = current.report()["digest"]
    current.sign().raise_for_status()
    frozen = current.report()["report"]

    exam("20231001", BASELINE)

    assert current.report()["flags"] == [
        "A prior of 1 Oct 2023 arrived after signing, and has not been compared."
    ]
    assert (current.report()["report"], admin.get("/studies/2").json()["late_prior"]) == (frozen, True)
    assert "arrived after signing" in text_in(admin.get(f"{current.path}/report.pdf").content)
    admin.post(f"{current.path}/amendment", json={"reason": "A prior came."})
    amended = Reporter(admin, current.study)
    assert amended.courses() == [(1, "growing"), (2, "unconfirmed")]
    amended.answer(nodules={"c": {"on_prior": {"verdict": "absent", "series_id": 3}}})
    assert admin.post(f"{amended.path}/signature", json={"digest": seen}).status_code == 409
    admin.post(f"{amended.path}/signature", json={"digest": amended.report()["digest"]}).raise_for_status()
    assert (amended.report()["report"]["version"], admin.get("/studies/2").json()["late_prior"]) == (2, False)
    assert [each["read_id"] for each in items(admin, "/follow-ups")] == [amended.id]


def test_a_whole_chest_is_compared_with_before_a_later_part_of_one(admin, add, exam, work, tmp_path):
    whole = exam("20230110", BASELINE)
    add(exam_files(tmp_path, "20231001", BASELINE)[0][25:60])
    current = exam("20240410", BASELINE)
    priors = admin.get("/studies/3/priors").json()
    assert ([each["id"] for each in priors["items"]], priors["preferred_id"]) == ([2, 1], whole.study["id"])
    drafted = current.solid("a", current.points_mm[0], 7)
    assert [each["date"] for each in drafted["report"]["compared_with"]] == ["2023-01-10"]
    assert "10 Jan 2023" in drafted["questions"][0]["text"]
    of_the_part = {"verdict": "not_shown", "series_id": priors["items"][0]["series"][0]["id"]}
    assert "10 Jan 2023" in current.answer(nodules={"a": {"on_prior": of_the_part}})["questions"][0]["text"]


def test_an_awaited_prior_and_missing_lung_are_asked_about_so_that_no_means_complete(
    admin, add, work, tmp_path
):
    add_peer(admin, nowhere(), priors=2)
    files, _ = exam_files(tmp_path, "20240110", BASELINE, Manufacturer="Other")
    study = add(files[:44] + files[46:])
    work()
    reader = Reporter(admin, study)
    assert admin.get("/studies/1/priors").json()["awaited"]
    (question,) = reader.answer(guideline="lung_rads")["questions"]
    assert (question["name"], question["text"]) == (
        "hindrance",
        "A prior may still be on its way. Some of the lungs may be missing from the images. "
        "Is the assessment incomplete?",
    )
    assert reader.answer(hindrance="not_evaluable")["report"]["assessment"]["category"] == "0"
    assert reader.answer(hindrance="prior_awaited")["report"]["assessment"]["category"] == "0"
    drafted = reader.answer(hindrance="none")
    # The model has flagged nodules, and no one has reviewed them.
    assert (drafted["report"]["assessment"]["category"], drafted["unreviewed"] > 0) == ("1", True)


def test_missing_facts_are_asked_for_and_brocks_never_block_signing(admin, tiny):
    reader = tiny(PatientSex="F")
    reader.answer(guideline="fleischner")
    for name, value in (("age_years", 62), ("cancer_or_immunosuppression", False), ("high_risk", True)):
        assert [each["name"] for each in reader.sign().json()["questions"]] == [name]
        reader.answer(**{name: value})
    report = reader.report()["report"]
    assert (report["assessment"]["due_on"], report["assessment"]["due_by"]) == ("2024-07-31", "2025-01-31")
    assert (reader.asked(), report["nodules"][0]["brock_percent"], report["nodules"][0]["image_number"]) == (
        [],
        None,
        7,
    )

    reader.change(descriptions={"a": {"lobe": "right_lower", "spiculated": False}})
    assert reader.answer(family_history=False, emphysema=False)["report"]["nodules"][0][
        "brock_percent"
    ] == pytest.approx(2.058, abs=0.01)
    reader.sign().raise_for_status()
    assert admin.patch(f"{reader.path}/report", json={"text": "Too late."}).status_code == 409
    assert tiny(5, StudyDate="20240301").report()["report"]["guideline"] == "fleischner"
    for number, date, age in ((2, "20240901", 62), (3, "20250401", 63)):
        between = tiny(number, StudyDate=date)
        assert between.answer(guideline="none")["report"]["facts"]["age_years"] == age
        between.sign().raise_for_status()
    later = tiny(4, StudyDate="20260201").report()["report"]
    assert (later["guideline"], later["facts"]["age_years"], later["facts"]["high_risk"]) == (
        "none",
        64,
        True,
    )


def test_an_override_needs_a_reason_and_shows_what_the_guideline_gave(admin, tiny):
    reader = tiny()
    assert admin.patch(f"{reader.path}/report", json={"override": {"category": "4B"}}).status_code == 422
    reader.answer(
        guideline="lung_rads",
        other_finding="Aortic aneurysm.",
        override={"category": "4B", "reason": "On PET."},
    )
    reader.sign().raise_for_status()
    text = admin.get(f"{reader.path}/report.txt").text
    assert all(
        words in text
        for words in (
            "category 4BS",
            "One nodule: 7.0 mm.",
            "On PET.",
            "gave: category 3. Solid, at baseline, 6 to under 8 mm",
            "aneurysm",
        )
    )


def test_an_override_keeps_what_it_does_not_set_and_holds_only_for_the_marks_it_saw(admin, tiny):
    reader = tiny(diameter_mm=16)
    reader.answer(guideline="lung_rads", override={"recommendation": "Tumour board.", "reason": "Custom."})
    reader.sign().raise_for_status()
    assert [(each["category"], each["work_up"]) for each in items(admin, "/follow-ups")] == [("4B", True)]
    admin.post("/follow-ups/1/closing", json={"reason": "Biopsy.", "outcome": "cancer"}).raise_for_status()

    admin.post(f"{reader.path}/amendment", json={"reason": "A typo."})
    amended = Reporter(admin, admin.get("/studies/1").json())
    amended.solid("b", (-36, -23, 4), 5)
    assert (amended.asked(), amended.sign().status_code) == (["override"], 409)
    amended.answer(override={"recommendation": "Tumour board.", "reason": "Custom."})
    amended.change(descriptions={"b": {"comment": "Long\tone. " * 200}})
    amended.sign().raise_for_status()
    assert items(admin, "/follow-ups?show=open") == []
    assert "Long one." in text_in(admin.get(f"{amended.path}/report.pdf").content)


@pytest.mark.parametrize(
    "name",
    [
        "Buc^Jérôme",
        "Wang^XiaoDong=王^小東",
        "Люкceмбypг",
        "やまだ^たろう",
        "홍^길동",
        "Διονυσιος",
        "Nguyễn^Thị",
        "<b>**x**",
    ],
)
def test_the_pdf_has_the_name_in_any_script(admin, tiny, name):
    reader = tiny(SpecificCharacterSet="ISO_IR 192", PatientName=name)
    text = text_in(admin.get(f"{reader.path}/report.pdf").content)
    assert all(part in text for part in name.replace("=", "^").split("^"))
    assert "DRAFT" in text


@needs_dicom_tools
def test_the_pacs_gets_the_pdf_and_the_category_and_a_deidentified_export_no_free_text(admin, tiny, tmp_path):
    reader = tiny()
    reader.answer(guideline="lung_rads", text="Mrs Zyx was told.")
    reader.sign().raise_for_status()
    objects = downloaded(admin, reader.path)
    assert "Lung-RADS v2022 category 3" in text_in(objects["report-pdf"].EncapsulatedDocument)
    assert "RID50138" in str(objects["report"])
    assert all(words in text_of(objects["report"]) for words in ("Mrs Zyx", "6 months"))
    assert [
        faults_in(path) for path in write(tmp_path / "out", [objects["report"], objects["report-pdf"]])
    ] == [[], []]
    objects = downloaded(admin, reader.path, deidentify=True)
    assert ("report-pdf" in objects, "Zyx" in text_of(objects["report"])) == (False, False)


def test_an_entry_stays_until_a_chest_read_or_a_reason_and_a_work_up_until_its_outcome(
    admin, radiologist, tiny
):
    for number, (name, diameter_mm) in enumerate((("=cmd|x^Zoë", 7), ("Roe", 16)), 1):
        reader = tiny(
            number, diameter_mm, PatientName=name, PatientID=f"P{number}", SpecificCharacterSet="ISO_IR 192"
        )
        reader.answer(guideline="lung_rads")
        reader.sign().raise_for_status()
    no_chest = tiny(
        3, PatientName="=cmd|x^Zoë", PatientID="P1", SpecificCharacterSet="ISO_IR 192", StudyDate="20240801"
    )
    no_chest.answer(guideline="none")
    no_chest.sign().raise_for_status()
    exported = radiologist.get("/follow-ups.csv").content.decode("utf-8-sig")
    rows = [(row["name"], row["category"], row["state"]) for row in csv.DictReader(io.StringIO(exported))]
    assert rows == [("Roe", "4B", "overdue"), ("cmd|x, Zoë", "3", "overdue")]

    why = {"reason": "=Moved away."}
    assert [radiologist.post(f"/follow-ups/{number}/closing", json=why).status_code for number in (1, 2)] == [
        200,
        422,
    ]
    radiologist.post("/follow-ups/2/closing", json=why | {"outcome": "cancer"}).raise_for_status()
    assert items(admin, "/follow-ups") == []
    assert ",cancer,'=Moved away." in admin.get("/follow-ups.csv?show=closed").text
    radiologist.delete("/follow-ups/2/closing")
    assert len(items(admin, "/follow-ups")) == 1


def test_a_scan_with_missing_slices_clears_no_entry(admin, add, exam, work, tmp_path):
    first = exam("20240110", BASELINE)
    first.answer(guideline="lung_rads")
    first.sign().raise_for_status()
    for date, gap, left in (("20250110", slice(44, 46), 1), ("20250210", slice(0, 0), 0)):
        files, _ = exam_files(tmp_path, date, BASELINE)
        del files[gap]
        later = Reporter(admin, add(files))
        work()
        later.answer(guideline="none")
        later.sign().raise_for_status()
        assert len(items(admin, "/follow-ups?show=open")) == left


def test_a_blind_read_shows_in_no_report_history_or_list(admin, radiologist, tiny):
    reader = tiny()
    assert radiologist.get(f"{reader.path}/report").status_code == 403
    admin.put("/studies/1/assignees", json={"user_ids": [1, 2]})
    reader.answer(guideline="lung_rads")
    reader.sign().raise_for_status()
    assert {
        radiologist.get(f"{reader.path}/report{end}").status_code
        for end in ("", ".pdf", ".txt", ".json", "/nodules/1.png")
    } == {409}
    assert (radiologist.get("/histories/1").json()["nodules"], items(radiologist, "/follow-ups")) == ([], [])
    Reader(radiologist, admin.get("/studies/1").json()).sign()
    assert (
        len(radiologist.get("/histories/1").json()["nodules"]) == len(items(radiologist, "/follow-ups")) == 1
    )


def test_the_follow_up_list_waits_for_the_end_of_a_second_readers_pass(admin, radiologist, tiny):
    reader = tiny()
    reader.answer(guideline="lung_rads")
    reader.sign().raise_for_status()
    admin.put("/reading-mode", json={"mode": "second_reader"}).raise_for_status()
    ((unread,), (whole,)) = items(radiologist, "/follow-ups"), items(admin, "/follow-ups")
    assert (unread["category"], unread["due_on"], whole["category"]) == (None, whole["due_on"], "3")
    assert whole["recommendation"] not in str(unread) + radiologist.get("/follow-ups.csv").text
    admin.post("/follow-ups/1/closing", json={"reason": "Biopsied", "outcome": "cancer"}).raise_for_status()
    (closed,) = items(radiologist, "/follow-ups?show=closed")
    assert (closed["reason"], closed["outcome"]) == (None, None)
    admin.delete("/follow-ups/1/closing").raise_for_status()

    second = Reader(radiologist, admin.get("/studies/1").json())
    assert items(radiologist, "/follow-ups") == []
    assert radiologist.post("/follow-ups/1/closing", json={"reason": "To see it."}).status_code == 404
    radiologist.post(f"{second.path}/own-pass").raise_for_status()
    assert items(radiologist, "/follow-ups") == [whole]


@pytest.mark.local_only
def test_a_series_from_before_image_numbers_were_kept_gets_them_from_its_files(site, tiny):
    reader = tiny()
    next((site.settings.data_dir / "blobs").rglob("image-numbers.json")).unlink()
    assert reader.report()["report"]["nodules"][0]["image_number"] == 7
