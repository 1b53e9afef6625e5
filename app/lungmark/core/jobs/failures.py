"""Jobs whose failure someone must see."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from lungmark.core.outages import is_outage
from lungmark.core.site import Site

Handler = Callable[[Site, int], None]

log = logging.getLogger(__name__)


def own_fault(error: Exception) -> str:
    return f"Lungmark met a fault of its own ({type(error).__name__}). The worker's log has the details."


@contextmanager
def faults_told_to(fail: Callable[[str], None]) -> Iterator[None]:
    """An outage is no fault of the work, and is raised."""
    try:
        yield
    except Exception as error:
        if is_outage(error):
            raise
        fail(own_fault(error))
        log.exception("A job failed, and its row says so")


@dataclass(frozen=True)
class FailsVisibly:
    """A handler that only an outage makes run again. Otherwise `fail` gets the reason, to put in its row."""

    run: Handler
    fail: Callable[[Site, int, str], None]

    def __call__(self, site: Site, row_id: int) -> None:
        with faults_told_to(partial(self.fail, site, row_id)):
            self.run(site, row_id)
