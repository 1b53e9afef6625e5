"""Single sign-on, against a real provider."""

from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from lungmark.accounts import credentials, service
from lungmark.core.settings import Settings
from lungmark.web import create_app
from tests.identity_provider import GLEWLWYD, Provider

ORIGIN = "https://lungmark.example"

pytestmark = pytest.mark.skipif(not GLEWLWYD, reason="Glewlwyd is not installed")


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with Provider(tmp_path_factory.mktemp("provider"), f"{ORIGIN}/sign-in/oidc/callback") as provider:
        yield provider


@pytest.fixture
def app(site, provider):
    site.settings = Settings(
        data_dir=site.folder,
        public_url=ORIGIN,
        oidc_issuer=provider.issuer,
        oidc_client_id=provider.client_id,
        oidc_client_secret=provider.client_secret,
        oidc_radiologist_groups="chest, residents",
        oidc_admin_groups="imaging-it",
    )
    return create_app(site)


@pytest.fixture
def browser(app):
    return TestClient(app, base_url=ORIGIN, follow_redirects=False)


def callback_for(browser, provider, name, groups):
    provider.set_user(name, groups)
    there = browser.get("/sign-in/oidc", params={"next": "/follow-up"}).headers["location"]
    assert "prompt=login" in there
    return provider.authorize(there, name)


def test_the_role_follows_the_groups_and_leaving_them_ends_the_sessions(app, browser, provider):
    entered = browser.get(callback_for(browser, provider, "casey", ["staff", "residents"]))
    assert entered.headers["location"] == "/follow-up"
    assert "; Secure" in entered.headers["set-cookie"]
    assert [browser.get(f"/api/v1/{path}").status_code for path in ("studies", "users")] == [200, 403]

    browser.get(callback_for(browser, provider, "casey", ["chest", "imaging-it"]))
    assert [(each["name"], each["role"]) for each in browser.get("/api/v1/users").json()["items"]] == [
        ("casey", "admin")
    ]

    elsewhere = TestClient(app, base_url=ORIGIN, follow_redirects=False)
    refused = elsewhere.get(callback_for(elsewhere, provider, "casey", []))
    assert (refused.status_code, "no group" in refused.text) == (403, True)
    assert browser.get("/api/v1/studies").status_code == 401


def test_a_namesake_gets_an_account_of_their_own_which_an_admin_can_disable(browser, provider, client_for):
    admin = client_for("robin", "admin")
    browser.get(callback_for(browser, provider, "robin", ["chest"]))
    _, newcomer = admin.get("/users").json()["items"]
    assert (newcomer["name"], newcomer["role"]) == ("robin (2)", "radiologist")
    assert admin.post(f"/users/{newcomer['id']}/password-link").status_code == 409
    admin.patch(f"/users/{newcomer['id']}", json={"disabled": True})
    assert browser.get(callback_for(browser, provider, "robin", ["chest"])).status_code == 403
    assert browser.get("/api/v1/studies").status_code == 401


def test_a_token_rests_while_its_owner_stays_away(site, browser, provider):
    browser.get(callback_for(browser, provider, "kim", ["chest"]))
    with site.transaction() as db:
        token, secret = service.create_token(db, service.user_named(db, "kim").id, "script", None)
        token.created_at -= credentials.VOUCHED_FOR + timedelta(hours=1)
    bearer = {"Authorization": f"Bearer {secret}"}
    refused = browser.get("/api/v1/studies", headers=bearer)
    assert (refused.status_code, "not signed in for 7 days" in refused.text) == (401, True)

    browser.get(callback_for(browser, provider, "kim", ["chest"]))
    browser.post("/api/v1/tokens", json={"label": "heir"}, headers=bearer).raise_for_status()
    first, heir = browser.get("/api/v1/tokens", headers=bearer).json()["items"]
    assert heir["expires_at"][:10] < first["expires_at"][:10]


def test_an_answer_counts_only_in_the_browser_that_asked_and_only_once(app, browser, provider):
    callback = callback_for(browser, provider, "sam", ["chest"])
    other, copy = (TestClient(app, base_url=ORIGIN, follow_redirects=False) for _ in range(2))
    copy.cookies.update(browser.cookies)
    assert [each.get(callback).status_code for each in (other, browser, copy)] == [403, 303, 403]
