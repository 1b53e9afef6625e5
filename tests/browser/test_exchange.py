from zipfile import ZipFile

from playwright.sync_api import expect

from tests.api.exchanging import items
from tests.imaging.dicom.phantom import ct_series, write
from tests.servers import upload


def test_an_admin_connects_a_pacs_fetches_sends_and_sets_a_patient_right(page, client, orthanc, tmp_path):
    orthanc.add(write(tmp_path / "ct", ct_series(PatientName="<b>Doe</b>^Jane", StudyDate="20240301")))
    page.get_by_role("link", name="PACS").click()
    page.get_by_role("main").get_by_role("link", name="Connections").click()
    page.get_by_role("button", name="Add a PACS").click()
    dialog = page.get_by_role("dialog")
    for label, value in {
        "Name": "Archive",
        "Host": "127.0.0.1",
        "Port": orthanc.dicom_port,
        "Its AE title": "ORTHANC",
    }.items():
        dialog.get_by_label(label, exact=True).fill(str(value))
    dialog.get_by_label("Fetch by").select_option("move")
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator("#peers")).to_contain_text("needs the listener")
    expect(page.get_by_text("It answers")).to_be_visible()
    receiving = page.locator("#receiving")
    receiving.get_by_label("Listen for").check()
    expect(callers := receiving.get_by_label("Allowed callers")).to_have_value("ORTHANC 127.0.0.1")
    receiving.get_by_label("Local address").fill("127.0.0.1")
    receiving.get_by_label("Port", exact=True).fill(str(orthanc.lungmark_port))
    callers.fill("ORTHANC localhost")
    receiving.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("A host name will not do")
    callers.fill("ORTHANC 127.0.0.1")
    receiving.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Listening", exact=True)).to_be_visible()

    page.get_by_role("link", name="PACS").click()
    page.get_by_label("Patient id").fill("P1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("<b>Doe</b>, Jane")).to_be_visible()
    page.get_by_role("button", name="Fetch").click()
    page.get_by_role("link", name="Open").click()
    expect(page.get_by_text("No lungs were found").first).to_be_visible()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert ZipFile(download.value.path()).namelist() == ["summary-1.dcm"]
    orthanc.stop()
    page.get_by_role("button", name="Send to Archive").click()
    expect(page.get_by_text("Trying again")).to_be_visible()

    page.goto("/")
    page.get_by_role("link", name="See why").click()
    page.get_by_role("button", name="Try now").wait_for()
    orthanc.start()
    expect(page.get_by_text("1 object stored")).to_be_visible()

    upload(client, write(tmp_path / "again", ct_series(PatientName="Doe^Jane")))
    upload(client, write(tmp_path / "other", ct_series(PatientID="P2", StudyInstanceUID="1.2.7")))

    def confirm():
        page.get_by_label("Reason").fill("Registration has put it right.")
        page.keyboard.press("Enter")

    page.get_by_role("link", name="Patients").click()
    page.get_by_role("button", name="Accept").click()
    confirm()
    expect(page.get_by_text("Correction accepted")).to_be_visible()
    page.get_by_role("button", name="Merge…").first.click()
    page.get_by_role("button", name="Into this one").click()
    confirm()
    expect(page.get_by_text("Merged: study 2")).to_be_visible()
    page.get_by_role("button", name="Split…").click()
    page.get_by_label("came as").check()
    confirm()
    expect(page.get_by_text("Split: study 2")).to_be_visible()
    assert [each["patient"]["patient_id"] for each in items(client, "/studies")] == ["P2", "P1"]

    page.goto("/")
    page.get_by_label("De-identify imports").check()
    page.locator("#files").set_input_files(sorted((tmp_path / "other").iterdir()))
    expect(page.get_by_role("link", name="ANONYMOUS")).to_be_visible()
