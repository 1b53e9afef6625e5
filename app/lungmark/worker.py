"""The background worker: every feature's jobs."""

import threading
from functools import partial

from lungmark.analysis.explaining import explain
from lungmark.analysis.jobs import analyse, rescore
from lungmark.analysis.starter import install_starter
from lungmark.core.jobs import Job, work
from lungmark.core.site import Site
from lungmark.training.jobs import train
from lungmark.training.policy import consider_retraining

HANDLERS = {
    Job.ANALYSE: analyse,
    Job.EXPLAIN: explain,
    Job.RESCORE: rescore,
    Job.TRAIN: train,
    Job.CONSIDER_RETRAINING: consider_retraining,
}


def run_worker(site: Site, stop: threading.Event) -> None:
    install_starter(site)
    handlers = {job: partial(handler, site) for job, handler in HANDLERS.items()}
    work(site.engine, handlers, site.settings.worker_timeout_s, stop)
