"""How much waits for an admin."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.exchange import errands, listener
from lungmark.exchange.schemas import Troubles
from lungmark.exchange.tables import Arrival, Delivery, Fetch
from lungmark.studies.service import Correction


def count(db: Session) -> Troubles:
    def how_many(condition: sa.ColumnElement[bool]) -> int:
        return db.scalar(sa.select(sa.func.count()).where(condition)) or 0

    return Troubles(
        deliveries=how_many(errands.is_troubled(Delivery)),
        fetches=how_many(errands.is_troubled(Fetch)),
        arrivals=how_many(Arrival.due_at.is_(None)),
        corrections=how_many(Correction.accepted.is_(None)),
        listener_is_down=listener.state(db).fault is not None,
    )
