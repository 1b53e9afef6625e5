import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from lungmark.accounts import credentials, guard, passwords, throttle
from lungmark.accounts.tables import Purpose
from lungmark.core.database import now
from lungmark.core.settings import Settings
from lungmark.web import create_app

PASSWORD = "a long enough password"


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


def test_a_wrong_token_is_refused(anonymous):
    assert anonymous.get("/api/v1/studies", headers={"Authorization": "Bearer wrong"}).status_code == 401


@pytest.mark.parametrize(
    "page", ["/", "/studies/1", "/models", "/open?accession=A%2F1", "/studies/1?at=-1.5,2,3"]
)
def test_pages_send_a_stranger_to_sign_in_and_then_back(browser, anonymous, page):
    redirect = anonymous.get(page).headers["location"]
    signed_in = anonymous.post(redirect, data={"name": "first", "password": PASSWORD})
    assert redirect.startswith("/sign-in")
    assert signed_in.headers["location"] == page
    assert "HttpOnly" in signed_in.headers["set-cookie"]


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


@pytest.mark.parametrize("name", ["first", "nobody"])
def test_guessing_is_paused_after_ten_wrong_passwords_whether_or_not_the_name_exists(
    browser, anonymous, name, monkeypatch
):
    assert [sign_in(anonymous, name, "wrong").status_code for _ in range(11)] == [422] * 10 + [429]
    assert sign_in(anonymous, name).status_code == 429
    monkeypatch.setattr(throttle, "now", lambda: now() + timedelta(minutes=6))
    assert sign_in(anonymous).status_code == 303


def test_an_address_that_tries_many_names_is_paused_alone(app, browser, anonymous, monkeypatch):
    monkeypatch.setattr(throttle, "_MOST_FROM_AN_ADDRESS", 3)
    assert [sign_in(anonymous, name).status_code for name in "abcd"] == [422, 422, 422, 429]
    assert sign_in(TestClient(app, client=("192.0.2.1", 1), follow_redirects=False)).status_code == 303


def test_polling_keeps_no_session_alive_and_working_does(browser, monkeypatch):
    def after(minutes, method, path):
        monkeypatch.setattr(guard, "now", lambda: now() + timedelta(minutes=minutes))
        return browser.request(method, f"/api/v1{path}", headers=headers).status_code

    headers = csrf(browser)
    assert after(25, "POST", "/session") == 204
    assert [after(minutes, "GET", "/studies") for minutes in (50, 56)] == [200, 401]
    assert after(56, "POST", "/session") == 401


@pytest.mark.parametrize(("asked", "days"), [({}, 365), ({"days": 7}, 7), ({"days": 730}, 365)])
def test_a_token_expires_and_no_later_than_the_one_that_made_it(admin, monkeypatch, asked, days):
    token = admin.post("/tokens", json={"label": "test", **asked}).json()["token"]
    for later, status in ((days - 1, 200), (days + 1, 401)):
        monkeypatch.setattr(credentials, "now", lambda later=later: now() + timedelta(days=later))
        assert admin.get("/workers", headers={"Authorization": f"Bearer {token}"}).status_code == status


def test_a_reset_ends_the_password_and_the_sessions_at_once(browser, admin, anonymous):
    link = admin.post("/users/1/password-reset").json()["path"]
    assert browser.get("/api/v1/studies").status_code == 401
    assert sign_in(anonymous).status_code == 422
    assert anonymous.post(link, data={"password": "another long password"}).status_code == 303


def test_enabling_a_user_again_brings_no_token_back(admin, radiologist):
    for disabled in (True, False):
        admin.patch("/users/2", json={"disabled": disabled}).raise_for_status()
    assert radiologist.get("/studies").status_code == 401


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("10.1.2.3", 200), ("[::1]:80", 200), ("rebound.example", 421), ("[", 421)],
)
def test_a_name_that_is_not_the_sites_is_not_answered(anonymous, host, status):
    assert anonymous.get("/sign-in", headers={"Host": host}).status_code == status


def test_behind_a_tls_proxy_the_cookie_is_secure_though_the_proxy_speaks_plain_http(site, setup_link):
    site.settings = Settings(data_dir=site.folder, public_url="https://lungmark.example")
    proxy = TestClient(create_app(site), base_url="http://lungmark.example", follow_redirects=False)
    form = {"name": "First", "password": PASSWORD}
    entered = proxy.post(setup_link, data=form, headers={"Origin": "https://lungmark.example"})
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(entered.headers["set-cookie"].split("; "))
    assert "max-age" in entered.headers["strict-transport-security"]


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


@pytest.mark.local_only
def test_no_secret_is_stored_as_it_is(site, browser, admin, setup_link):
    stored = b"".join(path.read_bytes() for path in (site.settings.data_dir / "database").iterdir())
    secrets = [PASSWORD, admin.headers["Authorization"].split()[1], *browser.cookies.values()]
    assert b"First" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]
