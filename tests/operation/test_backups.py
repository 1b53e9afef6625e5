import threading

import pytest

from tests.operation.contents import contents, fill
from tests.servers import mark_nodules, settled_studies, upload


def succeed(lungmark, *arguments):
    done = lungmark.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(lungmark, *arguments):
    done = lungmark.run(*arguments)
    assert done.returncode == 1
    return done.stderr


def served(lungmark, earlier_client, *arguments):
    """With the token that the earlier site gave."""
    lungmark.serve(*arguments)
    earlier_client.base_url = f"{lungmark.url}/api/v1"
    return earlier_client


def stop(lungmark):
    for process in lungmark.processes:
        process.terminate()
    assert {process.wait(30) for process in lungmark.processes} == {0}


def test_a_site_moves_to_postgresql_and_s3_and_its_backup_comes_back_on_sqlite(
    installation, new_hospital, chest, tmp_path
):
    small, hospital, spare = (
        installation("small"),
        installation("hospital", **new_hospital()),
        installation("spare"),
    )
    small.serve()
    fill(client := small.client(), chest)
    upload(client, chest(3).files[:3])
    client.delete("/patients/3").raise_for_status()
    before, log = contents(client), client.get("/audit?act=changed").json()["items"]
    assert "Stop it first" in refusal(hospital, "move", small.folder / "data")
    stop(small)

    assert "are sound" in succeed(hospital, "move", small.folder / "data")
    assert "never overwritten" in refusal(hospital, "move", small.folder / "data")
    assert contents(served(hospital, client, "--no-worker")) == before
    assert client.get("/audit?act=changed").json()["items"][1:] == log
    waiting = upload(client, chest(3).files).json()["items"][0]
    assert (waiting["id"], waiting["status"]) == (4, "queued")

    succeed(hospital, "backup", tmp_path / "backup")
    same_store = hospital.environment | {
        "LUNGMARK_DATABASE_URL": "",
        "LUNGMARK_DATA_DIR": str(tmp_path / "d"),
    }
    assert "already holds" in refusal(installation("drill", **same_store), "restore", tmp_path / "backup")
    succeed(spare, "restore", tmp_path / "backup")
    assert {each["status"] for each in settled_studies(served(spare, client))} == {"analysed"}
    client.delete(f"/patients/{waiting['patient']['id']}").raise_for_status()
    assert contents(client) == before


@pytest.mark.both_backends
def test_a_backup_of_a_busy_site_is_whole_and_follows_deletions(installation, chest, tmp_path):
    lungmark, backup, done = installation("site"), tmp_path / "backup", threading.Event()
    lungmark.serve("--no-worker")
    client = lungmark.client()
    mark_nodules(client, upload(client, chest(1).files).json()["items"][0], chest(1).nodules)

    def come_and_go():
        while not done.is_set():
            study = upload(client, chest(2).files[:4]).json()["items"][0]
            client.delete(f"/patients/{study['patient']['id']}")
            done.wait(0.3)

    (busy := threading.Thread(target=come_and_go)).start()
    try:
        succeed(lungmark, "backup", backup)
    finally:
        done.set()
        busy.join()
    succeed(lungmark, "verify", "--backup", backup)
    assert len(list(backup.rglob("*.dcm"))) >= 40

    client.delete("/patients/1").raise_for_status()
    succeed(lungmark, "backup", backup)
    assert not list(backup.rglob("*.dcm"))


def test_verify_names_each_missing_or_damaged_file_and_a_backup_keeps_its_good_copy(
    installation, chest, tmp_path
):
    lungmark, backup = installation("site"), tmp_path / "backup"
    succeed(lungmark, "import", chest(1).folder)
    succeed(lungmark, "backup", backup)
    assert "All 41 files are sound" in succeed(lungmark, "verify")

    missing, damaged, sound, *_ = (blobs := lungmark.folder / "data" / "blobs").rglob("*.dcm")
    missing.unlink()
    for path in (damaged, pixels := next(blobs.rglob("*.zst"))):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)
    assert set(refusal(lungmark, "verify").splitlines()) == {
        f"An original file of study 1 is missing: {missing.relative_to(blobs)}",
        f"An original file of study 1 is damaged: {damaged.relative_to(blobs)}",
        f"The volume of series 1 of study 1 is damaged: {pixels.relative_to(blobs)}",
        "Missing or damaged: 3 in all.",
    }
    (backup / "blobs" / sound.relative_to(blobs)).write_bytes(b"")
    succeed(lungmark, "backup", backup)
    succeed(lungmark, "verify", "--backup", backup)
    assert "3 in all" in refusal(lungmark, "backup", tmp_path / "another")


def test_a_backup_overwrites_nothing_else(installation, chest, tmp_path):
    one, other = installation("one"), installation("other")
    assert "There is no site" in refusal(one, "backup", tmp_path / "backup")
    for lungmark in (one, other):
        succeed(lungmark, "token", "create", "--user", "someone")
    succeed(one, "backup", tmp_path / "backup")
    assert "another site" in refusal(other, "backup", tmp_path / "backup")
    assert "neither empty nor a backup" in refusal(other, "backup", one.folder / "data")
    assert "neither a finished backup" in refusal(installation("new"), "restore", chest(1).folder)
