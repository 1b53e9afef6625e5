from playwright.sync_api import expect

from lungmark.imaging.phantom import write_dicom
from tests.browser.conftest import watched_page
from tests.browser.pages import PASSWORD
from tests.servers import Installation, mark_nodules, settled_studies, upload

MARKUP = "<img src=x>"
TEXTS = (
    "PatientName PatientID IssuerOfPatientID AccessionNumber StudyDescription SeriesDescription "
    "Manufacturer ManufacturerModelName ConvolutionKernel"
)


def test_markup_stays_text_on_every_page_and_a_patient_is_deleted_on_the_record(
    page, lungmark, chest, tmp_path
):
    client = lungmark.client(f"Dr {MARKUP}")
    upload(client, write_dicom(chest(1).phantom, tmp_path / "ct", **dict.fromkeys(TEXTS.split(), MARKUP)))
    mark_nodules(client, settled_studies(client)[0], chest(1).nodules, sign=False)
    client.patch("/reads/1", json={"descriptions": {"m0": {"comment": MARKUP}}}).raise_for_status()
    client.post("/reads/1/signature", json={}).raise_for_status()
    for path in (
        "/",
        "/studies/1",
        "/reads/1/report",
        "/patients/1",
        "/models",
        "/accounts",
        "/audit",
        "/patients",
    ):
        page.goto(path)
        expect(page.locator("body")).to_contain_text(MARKUP)
        expect(page.locator('img[src="x"]')).to_have_count(0)

    page.get_by_role("button", name="Delete…").click()
    page.get_by_label("This cannot be undone").check()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator("#patients")).to_contain_text("None yet.")
    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Whole patient id").fill(MARKUP)
    page.get_by_label("Act").select_option("deleted")
    expect(page.locator("#entries tr")).to_contain_text(["A deleted patient"] * 2)
    page.get_by_role("link", name="System").click()
    expect(page.locator("#health")).to_contain_text("1 worker running")
    expect(page.locator("#storage")).to_contain_text("0, of which 0")


def test_a_page_in_use_stays_and_one_left_alone_is_hidden(chromium, chest, tmp_path):
    with Installation(tmp_path) as lungmark:
        lungmark.environment["LUNGMARK_IDLE_MINUTES"] = "0.06"
        lungmark.serve("--no-worker")
        upload(lungmark.client(), chest(1, PatientName="Seen^Here").files[:3])
        with watched_page(chromium, lungmark.url) as page:
            page.goto(lungmark.setup_link)
            page.get_by_label("Name").fill("reader")
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")
            for step in range(18):
                page.mouse.move(step, 300)
                page.wait_for_timeout(300)
            expect(patient := page.get_by_text("Seen, Here")).to_be_visible()
            expect(page.get_by_role("heading", name="Your session has ended")).to_be_visible()
            expect(patient).to_be_hidden()

            # Someone else may sign in at this browser, and the page would then ask in their name.
            asked = []
            page.on("request", lambda request: asked.append(request.url))
            page.mouse.move(50, 50)
            page.keyboard.press("Shift")
            page.wait_for_timeout(1700)
            assert asked == []
