"""The application in the test's own process, with the worker's jobs run when the test says."""

import shutil

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from lungmark.accounts.service import token_for
from lungmark.core import jobs
from lungmark.core.access import Role
from lungmark.core.database import now
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.exchange.tables import Arrival, Delivery, Fetch
from lungmark.web import create_app
from lungmark.worker import HANDLERS
from tests.servers import mark_nodules, upload


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """The data folder of a new site. Copying it is far quicker than running the migrations."""
    folder = tmp_path_factory.mktemp("migrated")
    Site(Settings(data_dir=folder)).engine.dispose()
    return folder


@pytest.fixture
def site(tmp_path, migrated, shortcuts):
    shutil.copytree(migrated, tmp_path / "data")
    site = Site(Settings(data_dir=tmp_path / "data"))
    yield site
    site.engine.dispose()


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def client_for(site, app):
    def client(name, role):
        with site.transaction() as db:
            headers = {"Authorization": f"Bearer {token_for(db, name, Role(role), 'tests')}"}
        return TestClient(app, base_url="http://testserver/api/v1", headers=headers)

    return client


@pytest.fixture
def admin(client_for):
    return client_for("admin", "admin")


@pytest.fixture
def radiologist(client_for):
    return client_for("reader", "radiologist")


@pytest.fixture
def anonymous(app):
    return TestClient(app, follow_redirects=False)


@pytest.fixture
def postponed():
    return []


@pytest.fixture(autouse=True)
def queued(monkeypatch, postponed):
    """The jobs that wait. They also go to the real queue, from which no worker takes them here."""
    waiting, enqueue = [], jobs.enqueue

    def recording(db, job, row_id, **options):
        enqueue(db, job, row_id, **options)
        (postponed if options.get("after_s", 0) > 0 else waiting).append((job, row_id))

    monkeypatch.setattr(jobs, "enqueue", recording)
    return waiting


@pytest.fixture
def work(site, queued):
    def run_queued_jobs():
        while queued:
            job, row_id = queued.pop(0)
            HANDLERS[job](site, row_id)

    return run_queued_jobs


@pytest.fixture
def later(site, queued, postponed, work):
    def let_every_pause_pass():
        with site.transaction() as db:
            for table in (Arrival, Fetch, Delivery):
                db.execute(sa.update(table).where(table.due_at.is_not(None)).values(due_at=now()))
        queued.extend(postponed)
        postponed.clear()
        work()

    return let_every_pause_pass


@pytest.fixture
def add(admin):
    """Upload files, and return their study."""
    return lambda files: upload(admin, files).raise_for_status().json()["items"][0]


@pytest.fixture
def train(admin, work):
    def finished_run(**request):
        run = admin.post("/training-runs", json=request).raise_for_status().json()
        work()
        return admin.get(f"/training-runs/{run['id']}").json()

    return finished_run


@pytest.fixture
def promote(admin, work):
    def whatever_its_verdict(model_id):
        admin.post(f"/models/{model_id}/promotion", json={"override": "A test."}).raise_for_status()
        work()
        return model_id

    return whatever_its_verdict


@pytest.fixture
def signed(admin, add, chest):
    """Add a study, mark and sign it, and return its series' id."""

    def series_id(seed, **attributes):
        study = add(chest(seed, **attributes).files)
        mark_nodules(admin, study, chest(seed).nodules)
        return study["series"][0]["id"]

    return series_id


@pytest.fixture
def analysed(admin, add, chest, signed, work):
    """An unread study with findings, at a site where another has been signed."""
    signed(1)
    study = add(chest(2).files)
    work()
    return admin.get(f"/studies/{study['id']}").json()
