from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lungmark.core.api import CurrentCaller, Db, Id, Page, attachment
from lungmark.core.database import page_of
from lungmark.core.pages import render
from lungmark.reporting import follow_up
from lungmark.reporting.schemas import Closing, FollowUpOut, FollowUpQuery

api = APIRouter(tags=["Follow-up"])
pages = APIRouter()

Wanted = Annotated[FollowUpQuery, Query()]


@api.get("/follow-ups")
def list_follow_ups(db: Db, caller: CurrentCaller, wanted: Wanted) -> Page[FollowUpOut]:
    """A signed read of a later chest CT clears an entry, unless it is a work-up."""
    entries, total = page_of(db, follow_up.listed(db, caller.id, wanted), wanted.limit, wanted.offset)
    return Page(items=follow_up.described(db, caller, entries), total=total)


@api.get("/follow-ups.csv", response_class=Response)
def export_follow_ups(db: Db, caller: CurrentCaller, wanted: Wanted) -> Response:
    """All pages of the same list."""
    entries = follow_up.described(db, caller, db.scalars(follow_up.listed(db, caller.id, wanted)).all())
    return attachment(follow_up.as_csv(entries), "follow-up.csv", "text/csv")


@api.post("/follow-ups/{follow_up_id}/closing")
def close_follow_up(db: Db, caller: CurrentCaller, follow_up_id: Id, closing: Closing) -> FollowUpOut:
    return follow_up.described(db, caller, [follow_up.close(db, caller.id, follow_up_id, closing)])[0]


@api.delete("/follow-ups/{follow_up_id}/closing", status_code=204)
def reopen_follow_up(db: Db, caller: CurrentCaller, follow_up_id: Id) -> None:
    follow_up.reopen(db, caller.id, follow_up_id)


@pages.get("/follow-up")
def follow_up_page(request: Request) -> Response:
    return render(request, "follow_up.html")
