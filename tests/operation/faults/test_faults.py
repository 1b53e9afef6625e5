"""`make test-faults` runs 200 faults. The seed fixes their order and length, but not what they hit."""

import random
import time
from collections import Counter

import pytest

from tests.operation.faults.cluster import Cluster
from tests.operation.faults.department import Department
from tests.servers import wait_for

KILLED_EACH_TIME = "The worker stopped during each"


@pytest.mark.slow
@pytest.mark.parametrize("is_hospital", [False, True], ids=["sqlite-and-files", "postgresql-and-s3"])
def test_nothing_is_lost_doubled_or_stuck(tmp_path, is_hospital, pytestconfig):
    chance = random.Random(seed := pytestconfig.getoption("fault_seed"))
    with Cluster(tmp_path, is_hospital) as cluster:
        lungmark = cluster.start().lungmark
        token = lungmark.run("token", "create", "--user", "reader", "--role", "admin").stdout.strip()
        people = Department(cluster.urls(), {"Authorization": f"Bearer {token}"}, tmp_path, seed)
        faults = []
        while len(faults) < max(pytestconfig.getoption("faults"), 1):
            faults += chance.sample(sorted(cluster.faults), len(cluster.faults))

        with people.at_work():
            wait_for(lambda: people.signatures)
            for fault in faults:
                cluster.faults[fault](chance.uniform(0.2, 1.5))
                cluster.heal()
                time.sleep(chance.uniform(0, 2))
            wait_for(lambda: people.verdicts and people.runs)
            # With worker 2 gone, a new job is worker 1's. That one stays dead, so it must be passed on.
            cluster.kill("worker 2")
            known = people.ask("GET", "/studies?limit=1")["items"][0]["id"]
            wait_for(lambda: is_analysing_one_after(people, known), every_s=0.02)
            cluster.kill("worker 1")
        cluster.heal(but=["worker 1"])

        retried = settle(people)
        assert_nothing_lost(people)
        assert_nothing_doubled(people)
        assert people.answers[500] == 0
        verified = lungmark.run("verify")
        assert verified.returncode == 0, verified.stderr

    kept = {
        name: len(getattr(people, name)) for name in ("uploads", "marks", "verdicts", "signatures", "runs")
    }
    print(
        f"\n{len(faults)} faults: {dict(Counter(faults))}\n{kept}, {retried} retried\n{dict(people.answers)}"
    )


def is_analysing_one_after(people, known):
    return any(each["id"] > known for each in people.ask("GET", "/studies?status=analysing")["items"])


def settle(people):
    """Until no job is left. Returns how many analyses were killed so often that they had to be retried."""
    retried = []

    def is_idle():
        system = people.ask("GET", "/system")
        for failure in system["failures"]:
            assert failure["status_reason"].startswith(KILLED_EACH_TIME)
            retried.append(people.ask("POST", f"/series/{failure['id']}/retry"))
        return not (system["queues"] or system["failures"])

    wait_for(is_idle, timeout_s=300)
    for run in people.ask("GET", "/training-runs?limit=500")["items"]:
        assert run["status"] == "succeeded" or run["message"].startswith(KILLED_EACH_TIME), run["message"]
    return len(retried)


def assert_nothing_lost(people):
    reads = {}
    for study, phantom in people.uploads:
        (series,) = people.ask("GET", f"/studies/{study['id']}")["series"]
        assert (series["status"], series["hu_sha256"]) == ("analysed", phantom.volume.sha256())
        reads[series["id"]] = people.ask("POST", f"/series/{series['id']}/read")["read"]
    for (series_id, key), mark in people.marks.items():
        assert reads[series_id]["marks"][key].items() >= mark.items()
    for (series_id, finding_id), verdict in people.verdicts.items():
        assert reads[series_id]["verdicts"][finding_id] == verdict
    for series_id, signed_at in people.signatures.items():
        assert reads[series_id]["signed_at"] == signed_at


def assert_nothing_doubled(people):
    for study, _ in people.uploads:
        findings = people.ask("GET", f"/studies/{study['id']}/findings?min_score=0")["items"]
        assert len({(each["x_mm"], each["y_mm"], each["z_mm"]) for each in findings}) == len(findings) > 0
    runs = people.ask("GET", "/training-runs?limit=500")["items"]
    assert {run["id"] for run in runs} >= set(people.runs)
    assert people.ask("GET", "/models?limit=1")["total"] == 1 + sum(
        run["status"] == "succeeded" for run in runs
    )
    # The last upload may have been stored and never acknowledged.
    assert people.ask("GET", "/studies")["total"] - len(people.uploads) in (0, 1)
