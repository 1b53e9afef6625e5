"""Which workers are alive. All times are the database's, since machines' clocks differ."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, Session, mapped_column

from lungmark.core.database import Table, shared_clock


class Heartbeat(Table):
    __tablename__ = "heartbeats"

    worker: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]


def beat(db: Session, worker: str) -> None:
    db.merge(Heartbeat(worker=worker, seen_at=shared_clock(db)))


def sign_off(db: Session, worker: str) -> None:
    """With it go those of workers that were killed long ago."""
    long_silent = Heartbeat.seen_at < shared_clock(db) - timedelta(days=1)
    db.execute(sa.delete(Heartbeat).where((Heartbeat.worker == worker) | long_silent))


def live_workers(db: Session, timeout_s: float) -> set[str]:
    recently = shared_clock(db) - timedelta(seconds=timeout_s)
    return set(db.scalars(sa.select(Heartbeat.worker).where(Heartbeat.seen_at >= recently)))
