"""In the worker: what is seen to every hour. It does no harm for several workers to do so."""

import logging
import threading

from lungmark.core import engines, jobs
from lungmark.core.site import Site
from lungmark.exchange import inbox
from lungmark.training import leftovers
from lungmark.upkeep.retention import drop_old_pixels

_EVERY_S = 3600

log = logging.getLogger(__name__)


def keep_house(site: Site, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            site.clear_abandoned_scratch()
            jobs.forget_finished(site.engine)
            inbox.remove_leftovers(site)
            leftovers.remove_leftovers(site)
            engines.empty_log(site.engine)
            if dropped := drop_old_pixels(site):
                log.info("Dropped the images of %d old studies", dropped)
        except Exception:
            log.exception("The hourly upkeep failed")
        stop.wait(_EVERY_S)
