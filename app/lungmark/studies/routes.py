from contextlib import ExitStack
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from lungmark.audit.service import Actor
from lungmark.core.access import Role
from lungmark.core.api import ADMINS_ONLY, CurrentCaller, CurrentSite, Db, Id, Page
from lungmark.core.database import find
from lungmark.core.pages import render
from lungmark.core.streaming import answer_with_progress
from lungmark.imaging.dicom.limits import MAX_UNPACKED_BYTES
from lungmark.problems import Conflict, NotFound
from lungmark.progress import Progress
from lungmark.studies import service, upload, worklist
from lungmark.studies.pixels import StoredVolume
from lungmark.studies.schemas import ImportResult, Mode, ScannerOut, StudyOut, WorklistQuery
from lungmark.studies.tables import ModeChoice, Series, Study

api = APIRouter(tags=["Studies"])
pages = APIRouter()

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": {"files": _FILES}}}}


@api.post(
    "/studies",
    response_model=ImportResult,
    max_body_size=MAX_UNPACKED_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": _FORM}},
)
async def import_studies(
    request: Request, site: CurrentSite, caller: CurrentCaller, deidentify: bool = False
) -> Response:
    """Import DICOM, NIfTI and MetaImage files and zips. Send `Accept: application/x-ndjson` for progress."""
    with ExitStack() as cleanup:
        sources = await upload.receive_files(
            site, request, cleanup.enter_context(site.scratch()), "multipart/form-data"
        )
        received = cleanup.pop_all()

    def work(progress: Progress) -> ImportResult:
        with received:
            intake = service.Intake(deidentify, by=Actor.of(caller))
            return service.import_sources(site, sources, progress, intake).or_refusal()

    return await answer_with_progress(request, work)


@api.get("/studies")
def list_studies(db: Db, caller: CurrentCaller, wanted: Annotated[WorklistQuery, Query()]) -> Page[StudyOut]:
    if wanted.sort == "disagreement" and caller.role is not Role.ADMIN:
        worklist.require_concurrent_reading(db)
    studies, total = worklist.list_studies(db, caller.id, wanted)
    return Page(items=worklist.describe(db, studies), total=total)


@api.get("/studies/{study_id}")
def get_study(db: Db, study_id: Id) -> StudyOut:
    return worklist.describe(db, [find(db, Study, study_id)])[0]


@api.get("/series/{series_id}/slices/{z}", response_class=Response)
def get_slices(
    request: Request,
    site: CurrentSite,
    db: Db,
    series_id: Id,
    z: Annotated[int, Path(ge=0)],
    count: Annotated[int, Query(ge=1, le=16)] = 1,
) -> Response:
    """Slices of int16 HU from z on. Each is row by row: all its low bytes, then all its high bytes."""
    series = find(db, Series, series_id)
    if z + count > series.shape[0]:
        raise NotFound(f"The series has slices 0 to {series.shape[0] - 1}.")
    stored, kind = StoredVolume(site.blobs, series), "application/octet-stream"
    if "zstd" in request.headers.get("accept-encoding", ""):
        return Response(stored.packed(z, z + count), media_type=kind, headers={"Content-Encoding": "zstd"})
    return Response(b"".join(stored.unpacked(z, z + count)), media_type=kind)


@api.get("/scanners")
def list_scanners(db: Db) -> Page[ScannerOut]:
    """By manufacturer and model."""
    found = worklist.scanners(db)
    return Page(items=found, total=len(found))


@api.get("/reading-mode")
def get_reading_mode(db: Db) -> Mode:
    return Mode(mode=worklist.reading_mode(db))


@api.put("/reading-mode", dependencies=ADMINS_ONLY)
def set_reading_mode(db: Db, chosen: Mode) -> Mode:
    """For the reads that begin from now on."""
    db.add(ModeChoice(mode=chosen.mode))
    return chosen


@pages.get("/open")
def open_by_name(db: Db, accession: str = "", uid: str = "") -> Response:
    """For links from a PACS or RIS. It never guesses between two studies."""
    found = worklist.studies_named(db, accession.strip(), uid.strip())
    if not found:
        raise NotFound("No study here has that accession number or UID. It may not have arrived yet.")
    if len(found) > 1:
        raise Conflict("Several studies have that accession number. Search the worklist for it, and choose.")
    return RedirectResponse(f"/studies/{found[0]}", HTTPStatus.SEE_OTHER)


@pages.get("/")
def worklist_page(request: Request) -> Response:
    return render(request, "worklist.html")
