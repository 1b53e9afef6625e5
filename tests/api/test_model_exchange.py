import pytest
import safetensors.numpy
from fastapi.testclient import TestClient

from lungmark.accounts.service import token_for
from lungmark.core.access import Role
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.web import create_app


@pytest.fixture
def elsewhere(tmp_path):
    site = Site(Settings(data_dir=tmp_path / "elsewhere"))
    with site.transaction() as db:
        headers = {"Authorization": f"Bearer {token_for(db, 'admin', Role.ADMIN, 'tests')}"}
    yield TestClient(create_app(site), base_url="http://testserver/api/v1", headers=headers)
    site.engine.dispose()


@pytest.mark.parametrize("profile", ["context", "paper"])
def test_a_model_arrives_whole_with_nothing_of_its_patients(admin, elsewhere, analysed, train, profile):
    scanners = [each["name"] for each in admin.get("/scanners").json()["items"]]
    model_id = train(profile=profile, studies={"scanners": scanners})["model_id"]
    data = admin.get(f"/models/{model_id}/file").content
    told = safetensors.numpy.load(data)["lungmark"].tobytes().decode()
    assert not [word for word in ("series", "run_id", *scanners) if word in told]
    assert analysed["patient"]["patient_id"].encode() not in data

    imported, again = (elsewhere.post("/models", files={"file": data}).json() for _ in range(2))
    assert imported == again
    assert (imported["active"], imported["threshold"]) == (
        False,
        admin.get(f"/models/{model_id}").json()["threshold"],
    )
    assert elsewhere.get(f"/models/{imported['id']}/file").content == data
    assert elsewhere.post(f"/models/{imported['id']}/promotion").status_code == 409


def test_a_refused_file_stores_nothing(admin):
    response = admin.post("/models", files={"file": admin.get("/models/1/file").content[:-10]})
    assert (response.status_code, admin.get("/models").json()["total"]) == (422, 1)
    assert admin.post("/models", files={"file": bytes(33 * 1024**2)}).status_code == 413
