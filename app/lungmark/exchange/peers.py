"""What admins have set: how studies are received, and which other systems there are."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import newest, now
from lungmark.exchange.schemas import DicomWeb, PeerIn, PeerOut, PeerSettings, Receiving
from lungmark.exchange.tables import Peer, ReceivingChoice
from lungmark.pacs.dicomweb import WebNode
from lungmark.pacs.dimse import DimseNode
from lungmark.pacs.nodes import Node


def latest_choice(db: Session) -> ReceivingChoice | None:
    return newest(db, ReceivingChoice)


def receiving(db: Session) -> Receiving:
    choice = latest_choice(db)
    return Receiving.model_validate(choice.receiving if choice else {})


def all_peers(db: Session) -> Sequence[Peer]:
    return db.scalars(sa.select(Peer).order_by(Peer.id)).all()


def settings_of(peer: Peer) -> PeerSettings:
    return PeerSettings.model_validate(peer.settings)


def describe(peer: Peer) -> PeerOut:
    return PeerOut(**peer.settings, id=peer.id, has_authorization=bool(peer.authorization))


def save(db: Session, peer: Peer, wanted: PeerIn) -> PeerOut:
    # Credentials that were given for one address must not be sent to another.
    if (
        wanted.authorization is not None
        or peer.settings is None
        or settings_of(peer).address != wanted.address
    ):
        peer.authorization = wanted.authorization or None
    peer.settings = wanted.model_dump(mode="json", exclude={"authorization"})
    peer.signed_since = (peer.signed_since or now()) if wanted.takes_results and wanted.send_signed else None
    peer.unverified_since = (
        (peer.unverified_since or now()) if wanted.takes_results and wanted.send_unverified else None
    )
    db.add(peer)
    db.flush()
    return describe(peer)


def node_of(db: Session, peer: Peer) -> Node:
    address = settings_of(peer).address
    if isinstance(address, DicomWeb):
        return WebNode(str(address.url), peer.authorization)
    own_title = receiving(db).ae_title
    return DimseNode(address.host, address.port, address.ae_title, own_title, address.retrieve_by == "move")
