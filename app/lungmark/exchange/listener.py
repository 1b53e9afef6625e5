"""In the worker: keeping the listener as the settings have it. Of several workers, one gets the port."""

import logging
import threading
import time
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import now
from lungmark.core.site import Site
from lungmark.exchange import inbox, peers
from lungmark.exchange.schemas import ListenerOut, Receiving
from lungmark.exchange.tables import ReceivingChoice
from lungmark.pacs.listening import Door, listening

_CHECK_EVERY_S = 1
_SILENT_AFTER = timedelta(seconds=10)

log = logging.getLogger(__name__)


def state(db: Session) -> ListenerOut:
    choice = peers.latest_choice(db)
    if choice is None:
        return ListenerOut(listening=False)
    is_up = choice.listening_at is not None and choice.listening_at > now() - _SILENT_AFTER
    fault = None
    if not is_up and peers.receiving(db).listen:
        is_starting = choice.created_at > now() - _SILENT_AFTER
        fault = choice.fault or (
            None if is_starting else "No worker is running, and it is a worker that listens."
        )
    return ListenerOut(
        listening=is_up, fault=fault, turned_away=choice.turned_away, turned_away_at=choice.turned_away_at
    )


def keep_listening(site: Site, stop: threading.Event) -> None:
    with ExitStack() as opened:
        door: Door | None = None
        while not stop.is_set():
            try:
                with site.transaction() as db:
                    wanted = _door(peers.receiving(db))
                if wanted != door:
                    door = None
                    opened.close()
                    door = _open(site, wanted, opened) if wanted else None
                if door:
                    _note(site, listening_at=now(), fault=None)
            except Exception:
                log.exception("The listener's settings could not be applied")
            stop.wait(_CHECK_EVERY_S)


def _door(receiving: Receiving) -> Door | None:
    callers = [(caller.ae_title, caller.address) for caller in receiving.callers]
    return (
        Door(receiving.ae_title, str(receiving.host), receiving.port, callers) if receiving.listen else None
    )


def _open(site: Site, door: Door, opened: ExitStack) -> Door | None:
    noted_at = -float("inf")

    def turned_away(who: str) -> None:
        nonlocal noted_at
        # A flood of calls must not become a flood of writes.
        if time.monotonic() - noted_at > _CHECK_EVERY_S:
            noted_at = time.monotonic()
            _note(site, turned_away=who, turned_away_at=now())

    try:
        opened.enter_context(listening(door, site.scratch, partial(inbox.receive, site), turned_away))
    except OSError as error:
        _note(site, fault=f"Cannot listen on {door.host}:{door.port}: {error.strerror}.")
        return None
    return door


def _note(site: Site, **values: object) -> None:
    with site.transaction() as db:
        latest = sa.select(sa.func.max(ReceivingChoice.id)).correlate(None).scalar_subquery()
        db.execute(sa.update(ReceivingChoice).where(ReceivingChoice.id == latest).values(**values))
