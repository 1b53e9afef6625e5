import subprocess
import sys

SCRIPT = """
import sys, threading
from lungmark.core import jobs
from lungmark.core.jobs.working import work
from lungmark.core.settings import Settings
from lungmark.core.site import Site

site, stop, seen = Site(Settings(data_dir=sys.argv[1])), threading.Event(), []

def handle(_, row_id):
    seen.append(row_id)
    if seen == [2]:
        raise OSError("No space left on device")
    if len(seen) == 4:
        stop.set()

with site.transaction() as db:
    jobs.enqueue(db, jobs.Job.SEND, 1, priority=jobs.Priority.BACKLOG)
    jobs.enqueue(db, jobs.Job.SEND, 2, priority=jobs.Priority.URGENT)
    jobs.enqueue(db, jobs.Job.SEND, 3)
work(site, {jobs.Job.SEND: handle}, stop)
print(seen[0], [each for each in seen[1:] if each != 2], seen.count(2))
"""


def test_jobs_run_by_priority_and_one_that_raises_runs_again(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True, timeout=60
    )
    assert done.stdout == "2 [3, 1] 2\n"
