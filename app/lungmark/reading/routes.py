from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lungmark.core.api import CurrentCaller, CurrentSite, Db, Id
from lungmark.core.database import find
from lungmark.core.pages import render
from lungmark.reading import changing, service, signing
from lungmark.reading.schemas import Amendment, Change, ChangedRead, OpenedRead, ReadOut, Sending
from lungmark.studies import service as studies

api = APIRouter(tags=["Reading"])
pages = APIRouter()


@api.post("/series/{series_id}/read")
def open_read(db: Db, caller: CurrentCaller, series_id: Id, consensus: bool = False) -> OpenedRead:
    """Open a series in your read of its study, or in the study's consensus. It is begun if there is none."""
    return service.open_read(db, caller.id, series_id, consensus=consensus)


@api.patch("/reads/{read_id}")
def change_read(
    site: CurrentSite,
    db: Db,
    caller: CurrentCaller,
    read_id: Id,
    change: Change,
    sending: Annotated[Sending, Query()],
) -> ChangedRead:
    """Set marks and verdicts, all or none. Accepting a finding marks it, unless a mark already holds it."""
    return changing.change_read(db, site.blobs, caller.id, read_id, change, sending)


@api.post("/reads/{read_id}/own-pass")
def end_own_pass(db: Db, caller: CurrentCaller, read_id: Id) -> ReadOut:
    """In second-reader mode: record what you have marked unaided, and be shown the findings."""
    return service.end_own_pass(db, caller.id, read_id)


@api.post("/reads/{read_id}/amendment", status_code=201)
def amend_read(db: Db, caller: CurrentCaller, read_id: Id, amendment: Amendment) -> ReadOut:
    """A draft copy of a signed read. That one holds until the copy is signed, and is then kept as history."""
    return signing.amend(db, caller.id, read_id, amendment.reason)


@api.delete("/reads/{read_id}", status_code=204)
def discard_amendment(db: Db, caller: CurrentCaller, read_id: Id) -> None:
    signing.discard_amendment(db, caller.id, read_id)


@pages.get("/studies/{study_id}")
def viewer_page(request: Request, db: Db, study_id: Id) -> Response:
    (study,) = studies.describe(db, [find(db, studies.Study, study_id)])
    return render(request, "viewer.html", study=study.model_dump(mode="json"))
