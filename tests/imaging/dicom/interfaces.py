"""The same input through an upload and through `lungmark inspect`."""

import json
import tempfile
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from lungmark import cli
from lungmark.accounts.service import token_for
from lungmark.core.access import Role
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.imaging.dicom import sources_in
from lungmark.web import create_app


def assert_each_interface_agrees(path, outcome):
    volumes = sorted(
        (
            each.series_uid,
            each.volume.sha256(),
            *map(list, vars(each.volume.geometry).values()),
            [*each.warnings],
        )
        for each in outcome.volumes
    )
    reasons = sorted(each.reason for each in outcome.skipped)

    inspected = CliRunner().invoke(cli.app, ["inspect", str(path), "--json"], catch_exceptions=False)
    report = json.loads(inspected.stdout)
    assert inspected.exit_code == (0 if volumes else 1)
    assert (_volumes(report["series"]), _reasons(report)) == (volumes, reasons)

    site, client, _ = _site()
    with site.transaction() as db:
        db.execute(sa.text("DELETE FROM patients"))
    files = [("files", (each.name, each.path.read_bytes())) for each in sources_in([path])]
    answer = client.post("/api/v1/studies", files=files)
    assert answer.status_code == (200 if volumes else 422)
    stored = [series for study in answer.json().get("items", []) for series in study["series"]]
    assert (_volumes(stored), _reasons(answer.json())) == (volumes, reasons)


def _volumes(described):
    names = ("series_uid", "hu_sha256", "shape", "spacing_mm", "origin_mm", "warnings")
    return sorted(tuple(each[name] for name in names) for each in described)


def _reasons(report):
    return sorted(each["reason"] for each in report["skipped"])


@cache
def _site():
    folder = tempfile.TemporaryDirectory()
    site = Site(Settings(data_dir=Path(folder.name)))
    with site.transaction() as db:
        headers = {"Authorization": f"Bearer {token_for(db, 'reader', Role.RADIOLOGIST, 'tests')}"}
    return site, TestClient(create_app(site), headers=headers), folder
