import re

from playwright.sync_api import expect


def test_findings_come_outlined_in_a_gallery_and_take_a_reason(viewer):
    page, best = viewer.page, viewer.client.get("/studies/1/findings").json()["items"][0]
    row = page.locator("#findings li").first
    expect(row).to_contain_text(f"{best['measurements']['mean_diameter_mm']:.1f} mm")
    expect(row.locator('canvas[width="160"]')).to_have_count(3)
    for thumbnail in row.locator("canvas").all():
        box = thumbnail.bounding_box()
        assert viewer.colours_at((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), 4).mean() > 170
    viewer.press("n", "5")
    expect(row).to_contain_text("Rejected · vessel")
    assert viewer.saved_read()["reasons"] == {str(best["id"]): "vessel"}


def test_the_threshold_heat_map_features_and_saliency_show_what_lies_behind_a_finding(viewer):
    page, analysis = viewer.page, viewer.client.get("/studies/1/findings?min_score=0").json()
    findings, best = analysis["items"], analysis["items"][0]
    expect(page.locator("#findings li")).to_have_count(
        sum(f["score"] >= analysis["threshold"] for f in findings)
    )
    page.get_by_text("heat map and features").click()
    page.get_by_role("slider", name="Threshold").fill("0")
    expect(page.locator("#findings li")).to_have_count(len(findings))

    viewer.press("n", "t")
    expect(page.locator("#features dd").first).to_have_text(f"{best['texture']['average_density']:.0f}")
    expect(page.get_by_role("button", name="Heat map")).to_have_attribute("aria-pressed", "true")
    position = viewer.ready().on_screen([best[axis] for axis in ("x_mm", "y_mm", "z_mm")])
    red, _, blue = viewer.colours_at(position)
    assert red > blue + 30

    viewer.press("t", "g")
    expect(page.locator("#axial-message")).to_be_empty()
    _, green, blue = viewer.colours_at(position, 15)
    assert (blue - green).max() > 15


def test_a_second_reader_ends_their_pass_reviews_signs_and_moves_on(new_reader, department):
    admin = new_reader(role="admin", opened=False)
    with admin.page.expect_response(lambda response: response.request.method == "PUT"):
        admin.page.get_by_label("readers see findings").select_option("second_reader")
    try:
        viewer = new_reader(2)
    finally:
        department.admin.put("/reading-mode", json={"mode": "concurrent"})
    page = viewer.page
    expect(page.locator("#analysis-state")).to_contain_text("Findings are withheld")
    expect(page.locator("#findings li")).to_have_count(0)
    viewer.press("s")
    expect(page.get_by_role("dialog")).to_contain_text("End your own pass?")
    viewer.press("Enter")
    expect(page.locator("#findings li").first).to_be_visible()
    viewer.press("n", "a")
    expect(page.locator("#marks")).to_contain_text("CAD added")
    viewer.press(*"nr" * (page.locator("#findings li").count() - 1))

    department.admin.put("/studies/1/assignees", json={"user_ids": [viewer.user["id"]]})
    viewer.press("s")
    expect(page.get_by_role("dialog")).to_contain_text("1 nodule marked")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/studies/1"))
    assert viewer.client.get("/studies/2/reads").json()["items"][-1]["reader"] == viewer.user["name"]


def test_a_signed_read_changes_only_by_an_amendment_which_keeps_its_history(new_reader):
    viewer = new_reader(2)
    page, (nodule,) = viewer.page, viewer.nodules
    viewer.sign()
    viewer.outline(nodule[0])
    expect(page.locator("#marks")).to_have_text("No nodule was marked.")
    page.get_by_role("button", name="Amend").click()
    page.get_by_label("Reason").fill("Overlooked")
    page.keyboard.press("Enter")
    expect(page.locator("#warnings")).to_contain_text("Amending: Overlooked")
    viewer.outline(nodule[0])
    viewer.sign()
    expect(page.locator("#team")).to_contain_text(re.compile("amended: Overlooked.*Superseded"))
    *_, before, after = viewer.client.get("/studies/2/reads").json()["items"]
    assert (len(before["marks"]), len(after["marks"])) == (0, 1)


def test_two_read_blind_and_then_settle_their_differences(new_reader):
    first, second, admin = new_reader(), new_reader(), new_reader(role="admin", opened=False)
    admin.page.get_by_role("row", name="LIDC-IDRI-0003").get_by_title("Assign").click()
    expect(admin.page.get_by_role("dialog")).to_be_visible()
    for box in admin.page.locator("#readers label").all():
        box.set_checked(box.inner_text() in (first.user["name"], second.user["name"]))
    admin.page.get_by_role("dialog").get_by_role("button", name="Assign").click()
    expect(admin.page.locator("#studies")).to_contain_text("Blind")

    for centre, _ in first.nodules[:2]:
        first.outline(centre)
    first.sign()
    second.open().outline(second.nodules[1][0])
    expect(second.page.locator("#team")).to_have_text(re.compile(r"^Read blind[^◌]*$"))
    second.sign()

    page = second.page
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#team .heading")).to_have_text(
        [re.compile("AgreeKept"), re.compile("presenceLeft out")]
    )
    page.get_by_role("button", name=f"Use {first.user['name']}'s mark of nodule 2").click()
    expect(page.locator("#marks .entry")).to_have_count(2)
    second.sign()
    own, _, consensus = second.client.get("/studies/1/reads").json()["items"]
    assert consensus["consensus"]
    outlines = [[mark["outline"] for mark in read["marks"].values()] for read in (own, consensus)]
    assert outlines[0] == outlines[1][::-1]
