"""The background worker: every feature's jobs."""

import threading
from functools import partial

from lungmark.analysis.explaining import explain
from lungmark.analysis.jobs import analyse, rescore
from lungmark.analysis.starter import install_starter
from lungmark.core.jobs import Job, work
from lungmark.core.site import Site
from lungmark.exchange.arrivals import import_arrived
from lungmark.exchange.automatic import consider_exchange
from lungmark.exchange.fetching import fetch
from lungmark.exchange.listener import keep_listening
from lungmark.exchange.sending import deliver
from lungmark.reporting.registrations import register_pair
from lungmark.reporting.service import compare_exams
from lungmark.studies.erasing import erase
from lungmark.studies.identity.correcting import import_held
from lungmark.training.jobs import train
from lungmark.training.policy import consider_retraining
from lungmark.upkeep.chores import keep_house

HANDLERS = {
    Job.ANALYSE: analyse,
    Job.ERASE: erase,
    Job.EXPLAIN: explain,
    Job.RESCORE: rescore,
    Job.TRAIN: train,
    Job.CONSIDER_RETRAINING: consider_retraining,
    Job.IMPORT_ARRIVED: import_arrived,
    Job.IMPORT_HELD: import_held,
    Job.CONSIDER_EXCHANGE: consider_exchange,
    Job.FETCH: fetch,
    Job.SEND: deliver,
    Job.COMPARE_EXAMS: compare_exams,
    Job.REGISTER: register_pair,
}


def run_worker(site: Site, stop: threading.Event) -> None:
    install_starter(site)
    handlers = {job: partial(handler, site) for job, handler in HANDLERS.items()}
    for duty in (keep_listening, keep_house):
        threading.Thread(target=duty, args=(site, stop), daemon=True).start()
    work(site.engine, handlers, site.settings.worker_timeout_s, stop, (site.folder / "worker-alive").touch)
