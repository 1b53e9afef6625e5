"""Probes, metrics and logs; and what a write has reached when it is acknowledged."""

import json
import logging
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from lungmark.core import logs
from tests.servers import mark_nodules, settled_studies, upload, wait_for

TOKEN = "only-for-reading-metrics"
NAMED = {"PatientName": "Zyxwright^Quenna", "PatientID": "MRN-Q4711", "AccessionNumber": "ACC-Z815"}


def get(lungmark, path, token=TOKEN):
    return httpx2.get(
        lungmark.url + path, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=30
    )


def metrics(lungmark):
    families = text_string_to_metric_families(get(lungmark, "/metrics").raise_for_status().text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


@pytest.mark.both_backends
def test_metrics_follow_the_work_logs_name_no_patient_and_a_stop_is_clean(installation, chest):
    lungmark = installation("site", LUNGMARK_METRICS_TOKEN=TOKEN)
    server, client = lungmark.serve("--no-worker"), lungmark.client()
    (study,) = upload(client, chest(1, **NAMED).files).json()["items"]
    assert (
        metrics(lungmark).items()
        >= {
            ("lungmark_workers",): 0,
            ("lungmark_jobs", "analyse", "waiting"): 1,
            ("lungmark_request_seconds_count", "import_studies", "200"): 1,
        }.items()
    )
    assert [get(lungmark, "/metrics", "wrong").status_code, get(lungmark, "/api/v1/studies").status_code] == [
        401,
        401,
    ]

    worker = lungmark.start("worker")
    settled_studies(client)
    mark_nodules(client, study, chest(1).nodules)
    client.get("/studies", params={"q": "Zyxwright"})
    client.post(f"/dicomweb/studies/{study['study_uid']}")
    assert metrics(lungmark).items() >= {("lungmark_workers",): 1, ("lungmark_series", "analysed"): 1}.items()
    worker.terminate()
    assert (worker.wait(30), metrics(lungmark)["lungmark_workers",]) == (0, 0)
    server.terminate()
    assert server.wait(30) == 0

    log = lungmark.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert {"route": "sign_read", "status": 200, "user_id": 1}.items() <= next(
        line for line in lines if line.get("route") == "sign_read"
    ).items()
    assert {line["level"] for line in lines} == {"INFO"}
    assert not re.search(f"Zyxwright|Q4711|Z815|{study['study_uid']}", log, re.IGNORECASE)


def test_the_log_says_where_a_fault_was_and_not_what_it_quoted():
    name = NAMED["PatientName"]
    with pytest.raises(ValueError, match="Zyx") as raised:
        int(name)
    record = logging.LogRecord(
        "lungmark", logging.ERROR, "", 0, "It failed", (), (ValueError, raised.value, None)
    )
    line = logs._Json().format(record)
    assert json.loads(line)["fault"][0] == "ValueError"
    assert ("test_running.py" in line, name in line) == (True, False)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_an_upload_and_a_mark_are_synced_before_they_are_acknowledged(installation, chest, tmp_path):
    lungmark, trace = installation("site"), tmp_path / "trace"
    server, client = lungmark.serve("--no-worker"), lungmark.client()
    calls = "trace=fsync,fdatasync,write,writev,sendto,sendmsg"
    command = ["strace", "-fy", "-e", calls, "-o", trace, "-p", str(server.pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in tracer.stderr.readline():
            pytest.skip("strace may not attach here")
        study = upload(client, chest(1).files[:3]).json()["items"][0]
        mark_nodules(client, study, [(study["series"][0]["origin_mm"], 6)])
        wait_for(lambda: trace.read_text().count("HTTP/1.1 200") == 4)
        tracer.terminate()
    before_each_answer = trace.read_text().split("HTTP/1.1 200")[:4]
    uploading, *reading = (re.findall(r"sync\(\d+<(.*?)>", each) for each in before_each_answer)
    assert len([path for path in uploading if path.endswith(".draft")]) == 3 + 2
    assert any(path.endswith("/originals") for path in uploading)
    after_the_files = list(takewhile(lambda path: "/blobs/" not in path, reversed(uploading)))
    for synced in (after_the_files, *reading):
        assert any(path.endswith("lungmark.sqlite-wal") for path in synced)


@pytest.mark.both_backends
def test_more_readers_than_the_usual_threads_open_one_study_at_once(installation, chest):
    lungmark = installation("site")
    lungmark.serve("--no-worker")
    upload(client := lungmark.client(), chest(1).files[:3])
    with ThreadPoolExecutor(80) as threads:
        answers = list(threads.map(lambda _: client.post("/series/1/read"), range(80)))
    assert {(each.status_code, each.json()["read"]["id"]) for each in answers} == {(200, 1)}
