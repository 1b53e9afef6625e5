"""Workers that die of their jobs."""

import os
import signal
import threading
import time

from lungmark.analysis import jobs as analysis
from lungmark.core.jobs import Job
from lungmark.core.jobs.working import work
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.training import jobs as training
from lungmark.worker import HANDLERS


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def run_saliency_maps(data_dir):
    work(Site(Settings(data_dir=data_dir, worker_timeout_s=0.5)), {Job.EXPLAIN: die}, threading.Event())


def run(data_dir):
    """It dies of any analysis, and if it can in the middle of a training run."""
    in_training, model = threading.Event(), training.Making.model

    def crash(*_):
        in_training.wait(2)
        die()

    def slow(making):
        in_training.set()
        time.sleep(1.5)
        return model(making)

    analysis._score, training.Making.model = crash, slow
    site = Site(Settings(data_dir=data_dir, worker_timeout_s=0.5))
    work(site, {job: HANDLERS[job] for job in (Job.ANALYSE, Job.TRAIN)}, threading.Event())
