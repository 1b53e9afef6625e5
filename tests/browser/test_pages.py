import dataclasses

import numpy as np
from playwright.sync_api import expect

from lungmark.imaging.phantom import make_phantom, write_dicom
from lungmark.imaging.volume import Volume
from tests.browser.pages import PASSWORD
from tests.servers import upload

MARKUP = "<img src=x onerror=f()>"


def test_the_worklist_follows_imports_and_searches_sorts_and_pages(page, client, tmp_path):
    phantom = make_phantom(1, matrix=64, slices=4, nodules=0)
    for number in range(1, 28):
        who = {
            "PatientName": f"TEST^{number:02}",
            "PatientID": f"P{number}",
            "StudyInstanceUID": f"2.25.{number}",
        }
        upload(client, write_dicom(phantom, tmp_path / str(number), **who)).raise_for_status()
    names = page.locator("#studies a")
    expect(page.locator("#range")).to_have_text("1–25 of 27 studies")
    expect(names.first).to_have_text("TEST, 27")

    page.get_by_role("button", name="Patient").click()
    page.get_by_role("button", name="Next", exact=True).click()
    expect(names).to_have_text(["TEST, 26", "TEST, 27"])
    page.get_by_label("Search").fill("test 07")
    expect(names).to_have_text(["TEST, 07"])
    page.reload()
    expect(names).to_have_text(["TEST, 07"])
    assert "07" not in page.url.partition("?")[2]
    page.get_by_label("Read", exact=True).select_option("signed")
    expect(page.locator("#range")).to_have_text("No study matches.")


def test_a_study_that_was_not_analysed_says_so_and_markup_stays_text(page, client, chest, tmp_path):
    phantom = chest(1).phantom
    solid = Volume(np.maximum(phantom.volume.hu, 0), phantom.volume.geometry)
    texts = dict.fromkeys(("PatientName", "PatientID", "StudyDescription", "SeriesDescription"), MARKUP)
    upload(client, write_dicom(dataclasses.replace(phantom, volume=solid), tmp_path / "ct", **texts))
    expect(page.locator("#studies")).to_contain_text("Not analysedNo lungs were found")
    expect(page.locator("#studies")).to_contain_text(f"ID {MARKUP}")
    page.locator("#studies a").click()
    expect(page.locator("#analysis-state")).to_contain_text("Not analysedNo lungs were found")
    expect(page.locator("#banner")).to_contain_text(f"ID {MARKUP}")
    expect(page.locator('img[src="x"]')).to_have_count(0)


def test_an_admin_invites_a_radiologist_who_cannot_train(page):
    page.get_by_role("link", name="Accounts").click()
    page.get_by_label("New user's name").fill("second reader")
    page.get_by_role("button", name="Add user").click()
    link = page.locator("#secret code").inner_text()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text("An admin does both.")).to_be_visible()
    expect(page.get_by_role("button", name="Train a model")).to_have_count(0)


def test_the_api_reference_needs_no_other_host(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/api/v1/training-runs", exact=True).first).to_be_visible()
