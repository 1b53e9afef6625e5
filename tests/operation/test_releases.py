"""What an earlier commit stored opens whole. Name another with `--built-at COMMIT`."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.operation.contents import contents, fill
from tests.servers import LUNGMARK, settled_studies, upload


def holds(new, old):
    """A later release may say more."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_site_built_at_an_earlier_commit_opens_whole(installation, chest, tmp_path, pytestconfig):
    commit = pytestconfig.getoption("built_at")
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout does not have commit {commit}")
    (code := tmp_path / "code").mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)

    old = installation(
        "old",
        LUNGMARK,
        PYTHONPATH=os.pathsep.join([str(code / "app"), os.environ["PYTHONPATH"]]),
        PYTHONDONTWRITEBYTECODE="",
    )
    processes = old.serve("--no-worker"), old.start("worker")
    token = old.run("token", "create", "--user", "reader", "--role", "admin").stdout.strip()
    fill(client := old.client_with(token), chest)
    before = contents(client)
    processes[1].terminate()
    processes[1].wait(30)
    upload(client, chest(3).files).raise_for_status()
    processes[0].kill()
    assert (code / "app" / "lungmark" / "__pycache__").is_dir(), "the earlier code did not run"

    new = installation("new", LUNGMARK_DATA_DIR=old.environment["LUNGMARK_DATA_DIR"])
    new.serve()
    client = new.client_with(token)
    assert [each["status"] for each in settled_studies(client)] == ["analysed"] * 3
    assert client.get("/studies", params={"q": "synthetic"}).json()["total"] == 3
    assert new.run("verify").returncode == 0
    client.delete("/patients/3").raise_for_status()
    assert holds(contents(client), before)
