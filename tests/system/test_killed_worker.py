import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.servers import (
    LUNGMARK,
    Installation,
    finished_run,
    mark_nodules,
    settled_studies,
    upload,
    wait_for,
)


def rows(lungmark, query):
    with closing(sqlite3.connect(lungmark.folder / "data" / "database" / "lungmark.sqlite")) as database:
        return database.execute(query).fetchall()


def kill_while(worker, is_busy):
    wait_for(is_busy, every_s=0.03)
    worker.send_signal(signal.SIGKILL)
    worker.wait()
    assert is_busy(), "the job ended before the worker was killed"


def test_each_job_finishes_exactly_once_after_kill_9(chest, tmp_path):
    # No other test shows these chests, so each job has seconds of work in which to be killed.
    first, second = chest(91), chest(92)
    with Installation(tmp_path) as lungmark:
        lungmark.serve("--no-worker")
        client = lungmark.client()
        marked = upload(client, first.files).json()["items"][0]
        mark_nodules(client, marked, first.nodules)

        run = client.post("/training-runs", json={}).json()
        worker = lungmark.start("worker")
        kill_while(worker, lambda: client.get(f"/training-runs/{run['id']}").json()["status"] == "running")
        worker = lungmark.start("worker")
        model_id = finished_run(client, run["id"])["model_id"]
        settled_studies(client)

        study = upload(client, second.files).json()["items"][0]
        kill_while(worker, lambda: client.get(f"/studies/{study['id']}").json()["status"] == "analysing")
        lungmark.start("worker")
        assert {each["status"] for each in settled_studies(client)} == {"analysed"}
        wait_for(lambda: rows(lungmark, "SELECT DISTINCT status FROM workflow_status") == [("SUCCESS",)])

        assert rows(lungmark, "SELECT status FROM training_runs") == [("succeeded",)]
        resumed = "SELECT queue_name FROM workflow_status WHERE recovery_attempts = 2"
        assert {("analyse",), ("train",)} <= set(rows(lungmark, resumed))
        assert rows(lungmark, "SELECT id FROM models WHERE json_extract(training, '$.run_id')") == [
            (model_id,)
        ]
        findings = client.get(f"/studies/{study['id']}/findings?min_score=0").json()["items"]
        stored = (
            "SELECT count(*) FROM findings JOIN analyses ON analyses.id = analysis_id WHERE series_id = 2"
        )
        assert rows(lungmark, stored) == [(len({(f["x_mm"], f["y_mm"], f["z_mm"]) for f in findings}),)]
        assert findings


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs /proc to find the server's worker")
def test_the_servers_worker_is_restarted_and_never_outlives_it(chest, tmp_path):
    with Installation(tmp_path, LUNGMARK) as lungmark:
        server = lungmark.serve()
        client = lungmark.client()

        def workers():
            lists = Path(f"/proc/{server.pid}/task").glob("*/children")
            return [int(pid) for children in lists for pid in children.read_text().split()]

        wait_for(lambda: client.get("/workers").json()["alive"])
        os.kill(workers()[0], signal.SIGKILL)
        upload(client, chest(1).files)
        assert settled_studies(client)[0]["status"] != "failed"

        command = Path(f"/proc/{workers()[0]}/cmdline")
        server.kill()
        wait_for(lambda: not command.exists() or not command.read_bytes())
