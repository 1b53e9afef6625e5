"""For admins: the listener, the peers, and whatever is stuck."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from lungmark.core.api import ADMINS_ONLY, CurrentCaller, CurrentSite, Db, Id, Page, Paging, paged
from lungmark.core.database import find, lock, page_of
from lungmark.core.pages import render
from lungmark.exchange import arrivals, errands, listener, peers, troubles
from lungmark.exchange.schemas import (
    ArrivalOut,
    ListenerOut,
    PeerIn,
    PeerOut,
    PeerSettings,
    Receiving,
    Troubles,
)
from lungmark.exchange.tables import Arrival, Delivery, Fetch, Peer, ReceivingChoice

api = APIRouter(tags=["Connections"], dependencies=ADMINS_ONLY)
pages = APIRouter(dependencies=ADMINS_ONLY)


@api.get("/receiving")
def get_receiving(db: Db) -> Receiving:
    return peers.receiving(db)


@api.put("/receiving")
def set_receiving(db: Db, caller: CurrentCaller, wanted: Receiving) -> Receiving:
    """A worker takes it up within a second."""
    db.add(ReceivingChoice(user_id=caller.id, receiving=wanted.model_dump(mode="json")))
    return wanted


@api.get("/receiving/listener")
def get_listener(db: Db) -> ListenerOut:
    return listener.state(db)


@api.get("/peers")
def list_peers(db: Db) -> Page[PeerOut]:
    return Page(items=(found := [peers.describe(each) for each in peers.all_peers(db)]), total=len(found))


@api.post("/peers", status_code=201)
def add_peer(db: Db, wanted: PeerIn) -> PeerOut:
    return peers.save(db, Peer(), wanted)


@api.put("/peers/{peer_id}")
def change_peer(db: Db, peer_id: Id, wanted: PeerIn) -> PeerOut:
    return peers.save(db, lock(db, Peer, peer_id), wanted)


@api.delete("/peers/{peer_id}", status_code=204)
def remove_peer(db: Db, peer_id: Id) -> None:
    """With its fetches and deliveries, done or not."""
    db.delete(find(db, Peer, peer_id))


@api.post("/peers/{peer_id}/check", status_code=204)
def check_peer(site: CurrentSite, peer_id: Id) -> None:
    """By C-ECHO or a QIDO-RS query. 502 says what is wrong."""
    with site.transaction() as db:
        node = peers.node_of(db, find(db, Peer, peer_id))
    node.check()


@api.get("/arrivals")
def list_arrivals(db: Db, paging: Annotated[Paging, Query()]) -> Page[ArrivalOut]:
    """Received series that are not imported: first those that cannot be, then those still coming."""
    query = sa.select(Arrival).order_by(Arrival.due_at.is_not(None), Arrival.id.desc())
    return paged(ArrivalOut, *page_of(db, query, paging.limit, paging.offset))


@api.post("/arrivals/{arrival_id}/retry", status_code=204)
def retry_arrival(db: Db, arrival_id: Id) -> None:
    arrivals.retry(db, arrival_id)


@api.delete("/arrivals/{arrival_id}", status_code=204)
def discard_arrival(site: CurrentSite, arrival_id: Id) -> None:
    arrivals.discard(site, arrival_id)


@api.post("/deliveries/{delivery_id}/retry", status_code=204)
def retry_delivery(db: Db, delivery_id: Id) -> None:
    errands.retry(db, lock(db, Delivery, delivery_id))


@api.post("/deliveries/{delivery_id}/cancellation", status_code=204)
def cancel_delivery(db: Db, delivery_id: Id) -> None:
    errands.cancel(lock(db, Delivery, delivery_id))


@api.post("/fetches/{fetch_id}/retry", status_code=204)
def retry_fetch(db: Db, fetch_id: Id) -> None:
    errands.retry(db, lock(db, Fetch, fetch_id))


@api.post("/fetches/{fetch_id}/cancellation", status_code=204)
def cancel_fetch(db: Db, fetch_id: Id) -> None:
    errands.cancel(lock(db, Fetch, fetch_id))


@api.get("/troubles")
def count_troubles(db: Db) -> Troubles:
    """What waits for an admin."""
    return troubles.count(db)


@pages.get("/connections")
def connections_page(request: Request) -> Response:
    defaults = {
        name: each.default for name, each in PeerSettings.model_fields.items() if not each.is_required()
    }
    return render(request, "connections.html", new_peer=defaults | {"address": {"protocol": "dimse"}})
