"""STOW-RS, for systems that push over HTTP."""

from contextlib import suppress
from functools import partial
from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydicom import Dataset

from lungmark.core.api import CurrentSite
from lungmark.core.site import Site
from lungmark.exchange import inbox
from lungmark.imaging import dicom
from lungmark.imaging.dicom.header import read_header
from lungmark.imaging.dicom.limits import MAX_UNPACKED_BYTES
from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.pacs import statuses
from lungmark.pacs.dicomweb import DICOM_JSON
from lungmark.studies.service import receive_files

api = APIRouter(tags=["PACS"])

_BODY = {"multipart/related": {"schema": {"type": "string", "format": "binary"}}}
_OPTIONS = {"requestBody": {"required": True, "content": _BODY}}


@api.post("/dicomweb/studies", max_body_size=MAX_UNPACKED_BYTES, openapi_extra=_OPTIONS)
async def store_instances(request: Request, site: CurrentSite) -> Response:
    """STOW-RS. An instance in the receipt's Referenced SOP Sequence without a warning is safely stored."""
    return await store_instances_of_study(request, site, "")


@api.post("/dicomweb/studies/{study_uid}", max_body_size=MAX_UNPACKED_BYTES, openapi_extra=_OPTIONS)
async def store_instances_of_study(request: Request, site: CurrentSite, study_uid: str) -> Response:
    """STOW-RS that refuses instances of any other study."""
    with site.scratch() as scratch:
        sources = await receive_files(site, request, scratch, "multipart/related")
        return await run_in_threadpool(_store, site, sources, study_uid)


def _store(site: Site, sources: list[dicom.Source], study_uid: str) -> Response:
    silence_pydicom()
    taken, failed, receipt = list[Dataset](), list[Dataset](), Dataset()
    for source in sources:
        item, status = Dataset(), statuses.CANNOT_UNDERSTAND
        with suppress(dicom.UnusableError):
            if header := read_header(source.path):
                item.ReferencedSOPClassUID = header.sop_class
                item.ReferencedSOPInstanceUID = header.fields.code("SOPInstanceUID")
                if study_uid in ("", header.fields.code("StudyInstanceUID")):
                    status = statuses.status_of_keeping(partial(inbox.receive, site, source.path))
        if status == statuses.NOT_WANTED:
            item.WarningReason = status
        elif status != statuses.STORED:
            item.FailureReason = status
        (failed if "FailureReason" in item else taken).append(item)
    if taken:
        receipt.ReferencedSOPSequence = taken
    if failed:
        receipt.FailedSOPSequence = failed
    is_clean = not failed and not any("WarningReason" in item for item in taken)
    outcome = HTTPStatus.OK if is_clean else HTTPStatus.ACCEPTED if taken else HTTPStatus.CONFLICT
    return JSONResponse(receipt.to_json_dict(), outcome, media_type=DICOM_JSON)
