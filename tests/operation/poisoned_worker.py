"""A worker that dies of any analysis, and if it can in the middle of a training run."""

import os
import signal
import threading
import time
from functools import partial

from lungmark.analysis import jobs as analysis
from lungmark.core import jobs
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.training import jobs as training


def run(data_dir):
    in_training, site, model = threading.Event(), Site(Settings(data_dir=data_dir)), training.Making.model

    def crash(*_):
        in_training.wait(2)
        os.kill(os.getpid(), signal.SIGKILL)

    def slow(making):
        in_training.set()
        time.sleep(1.5)
        return model(making)

    analysis._score, training.Making.model = crash, slow
    handlers = {
        jobs.Job.ANALYSE: partial(analysis.analyse, site),
        jobs.Job.TRAIN: partial(training.train, site),
    }
    jobs.work(site.engine, handlers, 0.5, threading.Event())
