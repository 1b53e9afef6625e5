"""The compose file, as Docker Compose reads it. No container is started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

COMPOSE = shutil.which("docker-compose")
REQUIRED = {
    "DATABASE_PASSWORD": "for-the-database",
    "STORE_SECRET_KEY": "for-the-store",
    "LUNGMARK_PUBLIC_URL": "https://lungmark.example",
}

pytestmark = pytest.mark.skipif(not COMPOSE, reason="docker-compose is not installed")


def configure(folder, variables):
    """In a folder of its own, where a checkout's .env has no say."""
    shutil.copy(Path(__file__).parents[2] / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    command = [COMPOSE, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=90)


def services(folder, **variables):
    result = configure(folder, REQUIRED | variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def published(services):
    return {
        (name, port["host_ip"], port["published"])
        for name, service in services.items()
        for port in service.get("ports", [])
    }


@pytest.mark.parametrize("missing", REQUIRED)
def test_a_missing_secret_or_address_is_named(tmp_path, missing):
    result = configure(tmp_path, {name: value for name, value in REQUIRED.items() if name != missing})
    assert result.returncode != 0
    assert f"required variable {missing} " in result.stderr


def test_every_lasting_service_is_checked_and_restarted(tmp_path):
    lasting = services(tmp_path)
    del lasting["synchronous-writes"]
    for name, service in lasting.items():
        assert service["healthcheck"]["test"], name
        assert service["restart"] == "unless-stopped", name


def test_data_is_on_named_volumes_and_no_scratch_is_shared(tmp_path):
    mounts = {
        (name, volume["type"], volume["source"], volume["target"])
        for name, service in services(tmp_path).items()
        for volume in service.get("volumes", [])
    }
    assert mounts == {
        ("database", "volume", "database", "/var/lib/postgresql/data"),
        ("store", "volume", "store", "/data"),
        ("synchronous-writes", "volume", "store", "/store"),
        ("web", "volume", "web-scratch", "/data"),
        ("worker", "volume", "worker-scratch", "/data"),
    }


def test_only_the_server_and_the_listener_are_published_and_on_loopback(tmp_path):
    assert published(services(tmp_path)) == {("web", "127.0.0.1", "8000"), ("worker", "127.0.0.1", "11112")}


def test_opening_the_listener_and_adding_workers_opens_nothing_else(tmp_path):
    configured = services(tmp_path, DICOM_ADDRESS="192.0.2.7", MORE_WORKERS=2)
    assert configured["more-workers"]["scale"] == 2
    assert [("--no-listener" in configured[each]["command"]) for each in ("worker", "more-workers")] == [
        False,
        True,
    ]
    assert published(configured) == {("web", "127.0.0.1", "8000"), ("worker", "192.0.2.7", "11112")}


def test_further_settings_reach_every_lungmark_process(tmp_path):
    configured = services(tmp_path, LUNGMARK_IDLE_MINUTES=15)
    for name in ("web", "worker", "more-workers"):
        assert configured[name]["environment"]["LUNGMARK_IDLE_MINUTES"] == "15"
