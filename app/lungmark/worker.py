"""The background worker: every feature's jobs."""

import threading
from functools import partial

from lungmark.analysis import jobs as analysis
from lungmark.analysis.explaining import explain
from lungmark.analysis.starter import install_starter
from lungmark.core.jobs import Job
from lungmark.core.jobs.failures import FailsVisibly, Handler
from lungmark.core.jobs.working import work
from lungmark.core.site import Site
from lungmark.exchange import arrivals, errands
from lungmark.exchange.automatic import consider_exchange
from lungmark.exchange.fetching import fetch
from lungmark.exchange.listener import keep_listening
from lungmark.exchange.sending import deliver
from lungmark.exchange.tables import Delivery, Fetch
from lungmark.reporting import registrations
from lungmark.reporting.service import compare_exams
from lungmark.studies.erasing import erase, erase_again
from lungmark.studies.identity.correcting import import_held
from lungmark.training import jobs as training
from lungmark.training.policy import consider_retraining
from lungmark.upkeep.chores import keep_house

HANDLERS: dict[Job, Handler] = {
    Job.ANALYSE: FailsVisibly(analysis.analyse, analysis.fail),
    Job.ERASE: erase,
    Job.ERASE_AGAIN: erase_again,
    Job.EXPLAIN: explain,
    Job.RESCORE: FailsVisibly(analysis.rescore, analysis.fail_rescoring),
    Job.TRAIN: FailsVisibly(training.train, training.fail),
    Job.CONSIDER_RETRAINING: consider_retraining,
    Job.IMPORT_ARRIVED: FailsVisibly(arrivals.import_arrived, arrivals.fail),
    Job.IMPORT_HELD: import_held,
    Job.CONSIDER_EXCHANGE: consider_exchange,
    Job.FETCH: FailsVisibly(fetch, partial(errands.fail, Fetch)),
    Job.SEND: FailsVisibly(deliver, partial(errands.fail, Delivery)),
    Job.COMPARE_EXAMS: compare_exams,
    Job.REGISTER: FailsVisibly(registrations.register_pair, registrations.fail),
}


def run_worker(site: Site, stop: threading.Event, *, listens: bool = True) -> None:
    install_starter(site)
    for duty in (keep_house, keep_listening) if listens else (keep_house,):
        threading.Thread(target=duty, args=(site, stop), daemon=True).start()
    work(site, HANDLERS, stop)
