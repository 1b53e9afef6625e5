from lungmark.core import jobs
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from tests.forking import FORKS
from tests.operation import poisoned_worker
from tests.servers import finished_run, mark_nodules, settled_studies, upload, wait_for


def crashes_until(is_over, worker, data_dir):
    crashes = 0
    while not is_over():
        (poisoned := FORKS.Process(target=worker, args=[data_dir])).start()
        wait_for(lambda poisoned=poisoned: not poisoned.is_alive() or is_over())
        crashes += not poisoned.is_alive()
        poisoned.kill()
    return crashes


def test_a_job_with_no_row_to_fail_is_given_up_too(tmp_path):
    site = Site(Settings(data_dir=tmp_path))
    with site.transaction() as db:
        jobs.enqueue(db, jobs.Job.EXPLAIN, 1)

    def is_over():
        with site.transaction() as db:
            return not jobs.backlogs(db)

    assert crashes_until(is_over, poisoned_worker.run_saliency_maps, tmp_path) == 4


def test_a_study_that_kills_its_workers_fails_alone_and_can_be_retried(installation, chest):
    lungmark = installation("site")
    lungmark.serve("--no-worker")
    client, worker = lungmark.client(), lungmark.start("worker")
    mark_nodules(client, upload(client, chest(1).files).json()["items"][0], chest(1).nodules)
    settled_studies(client)
    worker.terminate()
    worker.wait(30)

    upload(client, chest(2).files)
    run = client.post("/training-runs", json={"profile": "paper"}).json()

    def is_over():
        return (
            client.get("/system").json()["failures"]
            and client.get(f"/training-runs/{run['id']}").json()["finished_at"]
        )

    crashes = crashes_until(is_over, poisoned_worker.run, lungmark.folder / "data")
    assert (crashes, finished_run(client, run["id"])["status"]) == (4, "succeeded")
    failed = client.get("/studies/2").json()
    assert (failed["status"], "worker stopped" in failed["status_reason"]) == ("failed", True)
    assert client.get("/studies/2/findings").status_code == 409

    lungmark.start("worker")
    client.post("/series/2/retry").raise_for_status()
    assert [each["status"] for each in settled_studies(client)] == ["analysed", "analysed"]
