from playwright.sync_api import expect

from tests.api.following import exam_files
from tests.api.test_reports import BASELINE, FOLLOW_UP, text_in
from tests.browser.pages import Viewer
from tests.servers import settled_studies, upload


def test_a_baseline_and_then_a_grown_a_new_and_a_gone_nodule_end_in_the_right_category(
    page, client, tmp_path
):
    who = {"PatientName": "Wang^XiaoDong=王^小東"}
    exams = (
        exam_files(tmp_path, "20240110", BASELINE, **who),
        exam_files(tmp_path, "20240410", FOLLOW_UP, 120, **who),
    )
    for files, _ in exams:
        upload(client, files).raise_for_status()
    (_, then_mm), (_, now_mm) = exams
    second, first = settled_studies(client)

    def answer(number, label, option):
        with page.expect_response(lambda response: response.url.endswith("/report")):
            question = page.get_by_role("region", name=f"Nodule {number},").get_by_role("group", name=label)
            question.get_by_role("button", name=option, exact=True).click()
        expect(page.locator("#saved")).to_have_text("Saved.")

    def sign():
        page.get_by_role("button", name="Sign", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text("not reviewed")
        page.get_by_role("dialog").get_by_role("button", name="Sign").click()
        expect(page.locator("#paper")).to_contain_text("Signed by reader")

    viewer = Viewer(page, client, first).open()
    for point_mm in then_mm[:2]:
        viewer.outline(point_mm)
    viewer.saved_read()
    page.keyboard.press("s")
    expect(page.get_by_role("dialog")).to_contain_text("will not be on the follow-up list")
    page.get_by_role("link", name="Open the report").click()
    page.get_by_label("Guideline").select_option(label="Lung-RADS v2022: screening")
    for number in (1, 2):
        answer(number, "benign by its calcium", "none of these")
        answer(number, "solid, part-solid or non-solid", "solid")
        answer(number, "added signs", "no")
    page.route("**/report", lambda route: route.abort())
    page.get_by_label("Free text").fill("Typed while offline.")
    page.get_by_label("Free text").blur()
    expect(page.locator("#saved")).to_have_text("Not saved.")
    page.unroute("**/report")
    expect(page.locator("#paper")).to_contain_text("Typed while offline.")
    expect(page.locator("#paper")).to_contain_text("category 4A")
    expect(page.locator("#alert")).to_be_hidden()
    held = []
    page.route(
        "**/report", lambda route: held.append(route) if route.request.method == "PATCH" else route.fallback()
    )
    page.get_by_label("Free text").fill("Typed just now.")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
        while not held:
            page.wait_for_timeout(50)
        page.wait_for_timeout(200)
        held[0].continue_()
    page.unroute("**/report")
    assert "Typed just now." in download.value.path().read_text()
    sign()

    viewer = Viewer(page, client, second).open()
    expect(page.locator("#prior-slice")).to_contain_text("Prior: 10 Jan 2024")
    for point_mm in (now_mm[0], now_mm[2]):
        viewer.outline(point_mm)
    expect(page.locator("#course .tag")).to_have_text(["Growing", "To confirm", "To confirm"])
    page.get_by_role("button", name="Nodule 1").click()
    page.get_by_role("button", name="Nodule 2").click()
    for pane, point_mm, series in (("axial", now_mm[1], second), ("prior", then_mm[1], first)):
        geometry = Viewer(page, client, series).geometry
        number = geometry.shape[0] - round(geometry.to_index(point_mm)[0])
        expect(page.locator(f"#{pane}-slice")).to_contain_text(f"Slice {number} of")
    page.get_by_role("button", name="Gone", exact=True).click()
    page.get_by_role("button", name="Nodule 3").click()
    page.locator("#marks .entry").first.click()
    expect(page.locator("#course .answers")).to_have_count(0)
    page.get_by_role("button", name="Nodule 3").click()
    page.get_by_role("button", name="it is new").click()
    expect(page.locator("#course .tag")).to_have_text(["Growing", "Gone", "New"])

    page.keyboard.press("s")
    answer(3, "benign by its calcium", "none of these")
    answer(3, "solid, part-solid or non-solid", "solid")
    answer(3, "added signs", "no")
    answer(1, "added signs", "no")
    page.get_by_label("Free text").fill("<b>Discussed</b> with the referrer.")
    page.get_by_label("Free text").blur()
    expect(page.locator("#paper")).to_contain_text("<b>Discussed</b>")
    sign()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    text = text_in(download.value.path())
    assert all(
        words in text for words in ("category 4B", "Growing", "New", "Gone", "小東", "<b>Discussed</b>")
    )

    page.get_by_role("link", name="Patient", exact=True).click()
    expect(page.locator("#nodules h2")).to_have_count(3)
    page.get_by_role("link", name="Follow-up").click()
    expect(page.locator("#entries tr")).to_have_count(1)
    page.get_by_role("button", name="Close…").click()
    page.get_by_label("Outcome").select_option("cancer")
    page.get_by_label("Reason").fill("Resected.")
    page.keyboard.press("Enter")
    expect(page.locator("#entries")).to_contain_text("No one.")
