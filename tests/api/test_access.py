import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from lungmark.accounts import credentials, passwords
from lungmark.accounts.tables import Purpose

PASSWORD = "a long enough password"
FOR_ADMINS = re.compile(
    r"/training-|/users|/marks|/rollback|/file|^post .*/models|^put "
    r"|/patients|/corrections|/identity-|/receiving|/peers|/arrivals|/troubles|/(deliveries|fetches)/1/"
)


def api_routes(app):
    routes = [(method, path) for path, methods in app.openapi()["paths"].items() for method in methods]
    assert len(routes) > 20
    return [(method, re.sub(r"{\w+}", "1", path)) for method, path in routes]


@pytest.fixture
def setup_link(site):
    with site.transaction() as db:
        return passwords.new_link(db, None)


@pytest.fixture
def browser(app, setup_link):
    """Signed in as the first admin."""
    client = TestClient(app)
    client.post(setup_link, data={"name": "First", "password": PASSWORD}).raise_for_status()
    return client


def csrf(browser):
    return {"X-CSRF-Token": re.search(r'"csrf-token" content="(\w+)"', browser.get("/").text)[1]}


def sign_in(client, name="first", password=PASSWORD, **options):
    return client.post("/sign-in", data={"name": name, "password": password}, **options)


def test_every_api_route_refuses_a_stranger(app, anonymous, add, chest):
    add(chest(1).files[:3])
    for method, path in api_routes(app):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert anonymous.request(method, path, headers=headers).status_code == 401, (method, path)


@pytest.mark.parametrize(
    "page", ["/", "/studies/1", "/models", "/open?accession=A%2F1", "/studies/1?at=-1.5,2,3"]
)
def test_pages_send_a_stranger_to_sign_in_and_then_back(browser, anonymous, page):
    redirect = anonymous.get(page).headers["location"]
    signed_in = anonymous.post(redirect, data={"name": "first", "password": PASSWORD})
    assert redirect.startswith("/sign-in")
    assert signed_in.headers["location"] == page
    assert "HttpOnly" in signed_in.headers["set-cookie"]


def test_a_radiologist_is_refused_exactly_the_admins_routes(app, radiologist):
    for method, path in api_routes(app):
        if not path.endswith("/demo"):
            refused = radiologist.request(method, path.removeprefix("/api/v1")).status_code == 403
            assert refused == bool(FOR_ADMINS.search(f"{method} {path}")), (method, path)


def test_the_setup_link_works_once(browser, anonymous, setup_link):
    assert browser.get("/api/v1/users").json()["items"][0]["role"] == "admin"
    assert anonymous.post(setup_link, data={"name": "Second", "password": PASSWORD}).status_code == 404


def test_a_short_password_is_refused_and_the_link_kept(anonymous, setup_link):
    assert anonymous.post(setup_link, data={"name": "First", "password": "short"}).status_code == 422
    assert anonymous.post(setup_link, data={"name": "First", "password": PASSWORD}).status_code == 303


def test_a_user_made_for_a_token_has_no_password(admin, anonymous):
    assert {sign_in(anonymous, "admin", guess).status_code for guess in ("", "admin")} == {422}


def test_a_session_changes_nothing_without_its_csrf_token(browser):
    token = {"label": "test"}
    assert browser.post("/api/v1/tokens", json=token).status_code == 403
    assert browser.post("/api/v1/tokens", json=token, headers={"X-CSRF-Token": "0" * 64}).status_code == 403
    assert browser.post("/api/v1/tokens", json=token, headers=csrf(browser)).status_code == 201


@pytest.mark.parametrize("headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://other.example"}])
def test_another_site_cannot_sign_a_browser_in(browser, anonymous, headers):
    assert sign_in(anonymous, headers=headers).status_code == 403


@pytest.mark.parametrize("elsewhere", ["//other.example", "/\\other.example", "https://other.example"])
def test_signing_in_never_leads_to_another_site(browser, anonymous, elsewhere):
    assert sign_in(anonymous, params={"next": elsewhere}).headers["location"] == "/"


def test_guessing_is_paused_after_ten_wrong_passwords(browser, anonymous):
    assert [sign_in(anonymous, password="wrong").status_code for _ in range(11)] == [422] * 10 + [429]


def test_a_session_ends_on_signing_out(browser, app):
    copied = TestClient(app, cookies=dict(browser.cookies))
    assert copied.get("/api/v1/studies").status_code == 200
    browser.delete("/api/v1/session", headers=csrf(browser))
    assert copied.get("/api/v1/studies").status_code == 401


def test_a_session_expires(browser, anonymous, monkeypatch):
    monkeypatch.setitem(credentials.LIFETIME, Purpose.SESSION, timedelta(seconds=-1))
    assert sign_in(anonymous).status_code == 303
    assert anonymous.get("/api/v1/studies").status_code == 401


def test_a_token_is_revoked_by_its_owner_or_an_admin_only(admin, radiologist):
    admins, own = admin.get("/tokens").json()["items"]
    assert radiologist.get("/tokens").json()["items"] == [own]
    assert radiologist.delete(f"/tokens/{admins['id']}").status_code == 404
    assert admin.delete(f"/tokens/{own['id']}").status_code == 204
    assert radiologist.get("/studies").status_code == 401


def test_an_invited_user_can_work_until_disabled(admin, anonymous):
    user = admin.post("/users", json={"name": "Reader 2", "role": "radiologist"}).json()
    anonymous.post(
        admin.post(f"/users/{user['id']}/password-link").json()["path"], data={"password": PASSWORD}
    )
    assert anonymous.get("/api/v1/studies").status_code == 200
    admin.patch(f"/users/{user['id']}", json={"disabled": True})
    assert anonymous.get("/api/v1/studies").status_code == 401
    assert sign_in(anonymous, "Reader 2").status_code == 422


def test_no_secret_is_stored_as_it_is(site, browser, admin, setup_link):
    stored = b"".join(path.read_bytes() for path in (site.settings.data_dir / "database").iterdir())
    secrets = [PASSWORD, admin.headers["Authorization"].split()[1], *browser.cookies.values()]
    assert b"First" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_patient_data_is_not_cached(admin):
    assert admin.get("/studies").headers["cache-control"] == "no-store"
