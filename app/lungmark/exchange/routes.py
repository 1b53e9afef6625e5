"""For readers: searching a PACS, fetching from it, and taking results away."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from lungmark.core.api import CurrentCaller, CurrentSite, Db, Id, Page, paged
from lungmark.core.database import find, page_of
from lungmark.core.pages import render
from lungmark.core.site import Site
from lungmark.exchange import errands, exporting, fetching, gathering, peers, searching, sending
from lungmark.exchange.schemas import (
    DeliveryOut,
    ErrandQuery,
    FetchIn,
    FetchOut,
    Found,
    PeerName,
    Search,
    Sending,
)
from lungmark.exchange.tables import Delivery, Fetch, Peer
from lungmark.reading.service import Read, require_findings_shown, require_read_shown
from lungmark.studies.service import Series

api = APIRouter(tags=["PACS"])
pages = APIRouter()

Deidentify = Annotated[bool, Query(description="With the CT, and all of it de-identified.")]


@api.get("/pacs")
def list_pacs(db: Db) -> Page[PeerName]:
    """The systems that an admin has set up."""
    return paged(PeerName, found := [peers.describe(each) for each in peers.all_peers(db)], len(found))


@api.get("/pacs/{peer_id}/studies")
def search_pacs(site: CurrentSite, peer_id: Id, search: Annotated[Search, Query()]) -> Found:
    with site.transaction() as db:
        node = peers.node_of(db, fetching.searchable(db, peer_id))
    found, cut_short = searching.find_studies(node, search)
    with site.transaction() as db:
        for each in found:
            study = fetching.stored_study(db, each.study_uid)
            each.study_id = study.id if study else None
    return Found(items=found, total=len(found), cut_short=cut_short)


@api.post("/pacs/{peer_id}/fetches", status_code=202)
def fetch_study(db: Db, caller: CurrentCaller, peer_id: Id, wanted: FetchIn) -> FetchOut:
    peer = fetching.searchable(db, peer_id)
    return fetching.describe(db, fetching.ask_for(db, peer, wanted.study_uid, user_id=caller.id))


@api.get("/fetches")
def list_fetches(db: Db, wanted: Annotated[ErrandQuery, Query()]) -> Page[FetchOut]:
    """Newest first. With `study_id`, those of that study's priors."""
    query = errands.listed(Fetch, wanted.troubled).where(
        Fetch.prior_of_id == wanted.study_id if wanted.study_id else sa.true()
    )
    found, total = page_of(db, query, wanted.limit, wanted.offset)
    return Page(items=[fetching.describe(db, each) for each in found], total=total)


@api.get("/fetches/{fetch_id}")
def get_fetch(db: Db, fetch_id: Id) -> FetchOut:
    return fetching.describe(db, find(db, Fetch, fetch_id))


@api.get("/reads/{read_id}/dicom", response_class=Response)
def download_read(
    site: CurrentSite, caller: CurrentCaller, read_id: Id, deidentify: Deidentify = False
) -> Response:
    """A signed read as a zip of key images with a summary, SR, SEG and GSPS."""
    with site.transaction() as db:
        subject = gathering.of_read(db, require_read_shown(db, caller.id, find(db, Read, read_id)))
    return _download(site, subject, deidentify)


@api.get("/series/{series_id}/dicom", response_class=Response)
def download_findings(
    site: CurrentSite, caller: CurrentCaller, series_id: Id, deidentify: Deidentify = False
) -> Response:
    """The model's findings likewise, labelled as unverified; or only a page that says "not analysed"."""
    with site.transaction() as db:
        subject = gathering.of_findings(
            db, require_findings_shown(db, caller.id, find(db, Series, series_id))
        )
    return _download(site, subject, deidentify)


@api.post("/reads/{read_id}/deliveries", status_code=202)
def send_read(db: Db, read_id: Id, to: Sending) -> DeliveryOut:
    return DeliveryOut.model_validate(sending.send(db, find(db, Peer, to.peer_id), find(db, Read, read_id)))


@api.post("/series/{series_id}/deliveries", status_code=202)
def send_findings(db: Db, series_id: Id, to: Sending) -> DeliveryOut:
    return DeliveryOut.model_validate(
        sending.send(db, find(db, Peer, to.peer_id), find(db, Series, series_id))
    )


@api.get("/deliveries")
def list_deliveries(db: Db, wanted: Annotated[ErrandQuery, Query()]) -> Page[DeliveryOut]:
    """Newest first."""
    query = errands.listed(Delivery, wanted.troubled).where(
        Delivery.study_id == wanted.study_id if wanted.study_id else sa.true()
    )
    return paged(DeliveryOut, *page_of(db, query, wanted.limit, wanted.offset))


@pages.get("/pacs")
def search_page(request: Request) -> Response:
    return render(request, "pacs.html")


def _download(site: Site, subject: gathering.Subject, deidentify: bool) -> Response:
    with site.scratch() as scratch:
        exporting.write_zip(site, subject, scratch / "results.zip", deidentify=deidentify)
        # An open file outlasts its folder, so nothing is left behind however the download ends.
        file = (scratch / "results.zip").open("rb")
        size = (scratch / "results.zip").stat().st_size

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, 2**20), b"")

    headers = {
        "Content-Disposition": f'attachment; filename="lungmark-study-{subject.study.id}.zip"',
        "Content-Length": str(size),
    }
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)
