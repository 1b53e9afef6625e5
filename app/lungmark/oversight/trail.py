"""Entering each request in the audit log. A new route is entered without anyone seeing to it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter, ValidationError
from sqlalchemy.orm import Session

from lungmark.analysis.service import Analysis, Finding
from lungmark.audit import service as audit
from lungmark.audit.service import Act
from lungmark.core.api import CurrentCaller, CurrentSite, Db, RowId
from lungmark.core.site import Site
from lungmark.exchange.tables import Delivery
from lungmark.problems import Forbidden
from lungmark.reading.service import Read
from lungmark.reporting.tables import FollowUp
from lungmark.studies.service import Correction, Patient, Series, Study

_ROW_ID = TypeAdapter[int](RowId)
_BY_METHOD = {"GET": Act.SAW, "HEAD": Act.SAW, "DELETE": Act.DELETED}
# The routes whose method does not say what they do.
_BY_ROUTE = {
    Act.SAW: "align open_read request_saliency",
    Act.CHANGED: "reopen_follow_up sign_out",
    Act.EXPORTED: "download_findings download_read export_follow_ups export_marks export_model send_findings "
    "send_read get_report_as_json get_report_as_pdf get_report_as_text",
    # The first three make their own entries, and the rest tell nothing of any patient.
    None: "answer import_marks import_studies "
    "touch_session get_workers get_reading_mode list_scanners get_acceptance list_pacs get_receiving "
    "get_listener list_peers count_troubles list_runs get_run get_policy list_models get_model "
    "list_promotions list_users list_tokens get_system get_storage",
}
ACTS = {route: act for act, routes in _BY_ROUTE.items() for route in routes.split()}

_STUDY = sa.select(Patient.id, Patient.patient_id, Study.id).join_from(Study, Study.patient)
_ANALYSIS = _STUDY.join(Series, Series.study_id == Study.id).join(Analysis)
# How each parameter of a path leads to a patient.
_SUBJECTS: dict[str, tuple[sa.Select[*tuple[Any, ...]], sa.SQLColumnExpression[int]]] = {
    "study_id": (_STUDY, Study.id),
    "patient_id": (sa.select(Patient.id, Patient.patient_id), Patient.id),
    "analysis_id": (_ANALYSIS, Analysis.id),
    "finding_id": (_ANALYSIS.join(Finding), Finding.id),
    **{
        name: (_STUDY.join(table, table.study_id == Study.id), table.id)
        for name, table in (
            ("series_id", Series),
            ("read_id", Read),
            ("follow_up_id", FollowUp),
            ("correction_id", Correction),
            ("delivery_id", Delivery),
        )
    },
}


async def audited(request: Request, site: CurrentSite, db: Db, caller: CurrentCaller) -> AsyncIterator[None]:
    """In the request's own transaction, which ends before the answer: with no entry, nothing is served."""
    route, actor = request.scope["route"].name, audit.Actor.of(caller)
    act = ACTS.get(route, _BY_METHOD.get(request.method, Act.CHANGED))
    ids = _ids_in(request.path_params)
    what = route.replace("_", " ").capitalize() + "".join(
        f", {name.removesuffix('_id').replace('_', ' ')} {number}" for name, number in ids.items()
    )
    # What is deleted can no longer be asked afterwards whose it was.
    known = await run_in_threadpool(_subject_now, site, ids) if act is Act.DELETED else None

    def enter(act: Act, db: Session) -> None:
        subject = known or _subject(db, ids)
        if act is not Act.SAW:
            audit.record(db, actor, act, what + getattr(request.state, "audit_detail", ""), subject)
        elif subject and subject.study_id:
            audit.record_once(db, actor, act, "Open the study", subject)
        elif request.url.path.startswith("/api/"):
            audit.record_once(db, actor, act, what, subject)

    def enter_refusal() -> None:
        db.rollback()
        with site.transaction() as afresh:
            enter(Act.REFUSED, afresh)

    try:
        yield
    except Forbidden:
        await run_in_threadpool(enter_refusal)
        raise
    looks, look = request.app.state.recent_looks, (actor, what)
    if act and look not in looks:
        await run_in_threadpool(enter, act, db)
        if act is Act.SAW:
            note = partial(asyncio.get_running_loop().call_soon_threadsafe, looks.__setitem__, look, None)
            sa.event.listen(db, "after_commit", lambda _: note())


def recent_looks() -> TTLCache[object, None]:
    """Spares each batch of slices the question whether the look is in the log already."""
    return TTLCache(maxsize=10_000, ttl=60)


def _subject_now(site: Site, ids: dict[str, int]) -> audit.Subject | None:
    with site.transaction() as db:
        return _subject(db, ids)


def _ids_in(path_params: dict[str, str]) -> dict[str, int]:
    """Read as the route reads them, which also takes "1.0" and "+1" for 1."""
    ids: dict[str, int] = {}
    for name, text in path_params.items():
        with suppress(ValidationError):
            ids |= {name: _ROW_ID.validate_python(text)} if name.endswith("_id") else {}
    return ids


def _subject(db: Session, ids: dict[str, int]) -> audit.Subject | None:
    for name in ids.keys() & _SUBJECTS.keys():
        query, key = _SUBJECTS[name]
        if found := db.execute(query.where(key == ids[name])).first():
            return audit.Subject(*found)
    return None
