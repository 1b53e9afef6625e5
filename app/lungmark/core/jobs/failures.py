"""Jobs whose failure someone must see."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from lungmark.core.outages import is_outage
from lungmark.core.site import Site

Handler = Callable[[Site, int], None]

log = logging.getLogger(__name__)


def own_fault(error: Exception) -> str:
    return f"Lungmark met a fault of its own ({type(error).__name__}). The worker's log has the details."


@dataclass(frozen=True)
class FailsVisibly:
    """A handler that only an outage makes run again. Otherwise `fail` gets the reason, to put in its row."""

    run: Handler
    fail: Callable[[Site, int, str], None]

    def __call__(self, site: Site, row_id: int) -> None:
        try:
            self.run(site, row_id)
        except Exception as error:
            if is_outage(error):
                raise
            self.fail(site, row_id, own_fault(error))
            log.exception("Job %s %d failed", self.run.__name__, row_id)
