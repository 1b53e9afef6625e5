from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.core.database import LASTING_IDS, Record, now, owned_by
from lungmark.studies.service import Status, Study


class ReceivingChoice(Record):
    """The latest holds. The worker that listens writes here how that goes."""

    __tablename__ = "receiving_choices"

    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"))
    receiving: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    listening_at: Mapped[datetime | None]
    fault: Mapped[str | None]
    turned_away: Mapped[str | None]
    turned_away_at: Mapped[datetime | None]


class Peer(Record):
    """Another DICOM system. `authorization` is the HTTP header, and is never shown again."""

    __tablename__ = "peers"

    settings: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    authorization: Mapped[str | None]
    # Since when it has been set to get these unasked.
    signed_since: Mapped[datetime | None]
    unverified_since: Mapped[datetime | None]

    @property
    def name(self) -> str:
        return str(self.settings["name"])


class Arrival(Record):
    """A series of which received files are not yet imported. With no `due_at`, they could not be."""

    __tablename__ = "arrivals"
    __table_args__ = (sa.UniqueConstraint("study_uid", "series_uid"), LASTING_IDS)

    study_uid: Mapped[str]
    series_uid: Mapped[str]
    label: Mapped[str]
    identity: Mapped[str | None]
    priority: Mapped[int]
    is_prior: Mapped[bool]
    due_at: Mapped[datetime | None]
    fault: Mapped[str | None]

    files: Mapped[list["ArrivedFile"]] = relationship(order_by="ArrivedFile.id", viewonly=True)

    @property
    def images(self) -> int:
        return len(self.files)


class ArrivedFile(Record):
    __tablename__ = "arrived_files"

    arrival_id: Mapped[int] = mapped_column(owned_by("arrivals.id"), index=True)
    sop_uid: Mapped[str]
    sha256: Mapped[str]
    key: Mapped[str]


class State(StrEnum):
    """One that is waiting and has a `fault` will be tried again."""

    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Errand(Record):
    """Something asked of a peer, which is tried until it works."""

    __abstract__ = True

    peer_id: Mapped[int] = mapped_column(owned_by("peers.id"))
    # The identity under which it was run. A correction calls for another errand.
    patient_pk: Mapped[int | None] = mapped_column(owned_by("patients.id"))
    state: Mapped[State] = mapped_column(default=State.WAITING, index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime] = mapped_column(default=now)
    fault: Mapped[str | None]


class Fetch(Errand):
    """Of one study; or with no `study_uid`, the search for those that came before `prior_of_id`."""

    __tablename__ = "fetches"

    study_uid: Mapped[str | None] = mapped_column(index=True)
    prior_of_id: Mapped[int | None] = mapped_column(owned_by("studies.id"), index=True)
    # Who asked for it, if anyone did.
    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))
    fetched_series: Mapped[list[str]] = mapped_column(sa.JSON, default=list)

    peer: Mapped[Peer] = relationship(lazy="joined")


class Delivery(Errand):
    """Of a signed read, or of a series' findings. `stored` are the UIDs that the peer has confirmed."""

    __tablename__ = "deliveries"

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), index=True)
    read_id: Mapped[int | None] = mapped_column(owned_by("reads.id"))
    series_id: Mapped[int | None] = mapped_column(owned_by("series.id"))
    series_status: Mapped[Status | None]
    stored: Mapped[list[str]] = mapped_column(sa.JSON, default=list)

    peer: Mapped[Peer] = relationship(lazy="joined")
    study: Mapped[Study] = relationship(lazy="selectin")

    @property
    def objects_stored(self) -> int:
        return len(self.stored)
