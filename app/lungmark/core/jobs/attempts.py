"""A handler counts its attempts in its row, so that a job which kills its worker cannot do so for ever."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, Session

from lungmark.core.outages import is_outage

MAX_ATTEMPTS = 4


@contextmanager
def uncounted_if_cut_off(
    engine: sa.Engine, attempts: InstrumentedAttribute[int], row_id: int
) -> Iterator[None]:
    """An attempt that an outage ends is given back, and the job is run again."""
    try:
        yield
    except Exception as error:
        if is_outage(error):
            row = sa.update(attempts.class_).filter_by(id=row_id).where(attempts > 0)
            insist(engine, lambda db: db.execute(row.values({attempts: attempts - 1})))
        raise


def insist(engine: sa.Engine, write: Callable[[Session], object]) -> None:
    """For a write that must outlast an outage."""
    while True:
        try:
            with Session(engine) as db, db.begin():
                write(db)
            return
        except Exception as error:
            if not is_outage(error):
                raise
            time.sleep(1)
