import shutil
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import PASSWORD, Viewer
from tests.real_data import DATA, known_nodules
from tests.servers import Installation, settled_studies, upload

expect.set_options(timeout=30_000)

# The address bar's pop-ups are pages, which cost every new window two seconds. This list replaces
# Playwright's own, so it repeats those of its entries that bear on input or on calls to other hosts.
UNWANTED = (
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
)


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on the PATH")
    options = ["--disable-features=" + ",".join(UNWANTED)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=options)


@contextmanager
def watched_page(chromium, url):
    """The test fails if a script throws or reaches for another host."""
    context, faults = chromium.new_context(base_url=url, viewport={"width": 1440, "height": 900}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    context.on("dialog", lambda dialog: dialog.accept())
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture
def lungmark(tmp_path, chromium):
    with Installation(tmp_path) as installation:
        installation.serve()
        yield installation


@pytest.fixture
def page(chromium, lungmark):
    """Signed in as the first admin of a new site."""
    with watched_page(chromium, lungmark.url) as page:
        page.goto(lungmark.setup_link)
        page.get_by_label("Name").fill("reader")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Save and sign in").click()
        expect(page.get_by_role("heading", name="No studies yet")).to_be_visible()
        yield page


@pytest.fixture
def client(lungmark, page):
    """The same user as `page`, through the REST API."""
    return lungmark.client("reader")


# An idle worker takes a fifteenth of a core, so it does not stay for the whole session.
@pytest.fixture(scope="package")
def department(tmp_path_factory, chromium):
    """One site for many tests, each of which reads as a new user. It has two real studies, analysed."""
    if not DATA.is_dir():
        pytest.skip("the public data in ../shared/data is absent")
    with Installation(tmp_path_factory.mktemp("department")) as installation:
        installation.serve()
        installation.admin = installation.client()
        for patient in ("LIDC-IDRI-0003", "LIDC-IDRI-0001"):
            upload(installation.admin, list((DATA / "ct" / patient).rglob("*.dcm"))).raise_for_status()
        installation.studies = settled_studies(installation.admin)[::-1]
        yield installation


@pytest.fixture
def new_reader(chromium, department):
    """`new_reader(study)` gives a viewer of study 1 or 2, signed in as someone who has read nothing."""

    def viewer(study=1, role="radiologist", *, opened=True):
        name = f"reader {department.admin.get('/users').json()['total']}"
        user = department.admin.post("/users", json={"name": name, "role": role}).json()
        page = pages.enter_context(watched_page(chromium, department.url))
        page.goto(department.admin.post(f"/users/{user['id']}/password-link").json()["path"])
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        csrf = {"X-CSRF-Token": page.locator("meta[name=csrf-token]").get_attribute("content")}
        token = page.request.post("/api/v1/tokens", data={"label": "tests"}, headers=csrf).json()["token"]
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx2.Client(base_url=f"{department.url}/api/v1", headers=headers, trust_env=False)
        made = Viewer(page, client, department.studies[study - 1])
        made.user, made.nodules = user, sorted(known_nodules(made.series["series_uid"]), key=lambda n: -n[1])
        return made.open() if opened else made

    with ExitStack() as pages:
        yield viewer


@pytest.fixture
def viewer(new_reader):
    return new_reader()
