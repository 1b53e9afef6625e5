"""The package as users get it, away from the checkout."""

import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import httpx2
import pytest

from tests.servers import Installation, finished_run, mark_nodules, settled_studies, upload

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def from_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def from_git(folder):
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


def installed(source, tmp_path):
    """The `lungmark` command of a new environment."""
    environment = tmp_path / "environment"
    venv.create(environment)
    python = environment / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source(tmp_path))
    # The dependencies are borrowed, to save minutes. A path added this way does not bring the checkout.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    imported = run(python, "-c", "import lungmark; print(lungmark.__file__)", cwd=tmp_path)
    assert imported.startswith(str(tmp_path))
    return environment / "bin" / "lungmark"


def assert_serves_pages(lungmark):
    for address in (lungmark.setup_link, f"{lungmark.url}/static/js/viewer/main.js"):
        assert httpx2.get(address, trust_env=False).status_code == 200


def test_an_installed_package_does_the_whole_job(chest, tmp_path):
    with Installation(tmp_path, installed(from_wheel, tmp_path)) as lungmark:
        lungmark.serve()
        client = lungmark.client()
        (marked,) = upload(client, chest(1).files).json()["items"]
        mark_nodules(client, marked, chest(1).nodules)
        assert (
            finished_run(client, client.post("/training-runs", json={}).json()["id"])["status"] == "succeeded"
        )
        assert {study["status"] for study in settled_studies(client)} == {"analysed"}
        assert_serves_pages(lungmark)


@pytest.mark.slow
def test_a_package_from_git_has_its_migrations_model_and_pages(tmp_path):
    with Installation(tmp_path, installed(from_git, tmp_path)) as lungmark:
        lungmark.serve("--no-worker")
        assert lungmark.client().get("/models/1").json()["active"]
        assert_serves_pages(lungmark)
