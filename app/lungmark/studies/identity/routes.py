from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from lungmark.core.api import ADMINS_ONLY, CurrentCaller, Db, Id, Page, Paging, paged
from lungmark.core.database import page_of
from lungmark.core.pages import render
from lungmark.studies import worklist
from lungmark.studies.identity import correcting, moving
from lungmark.studies.identity.schemas import (
    CorrectionOut,
    IdentityChangeOut,
    Merge,
    PatientQuery,
    PatientWithStudies,
    Ruling,
    Split,
)
from lungmark.studies.identity.tables import Correction, IdentityChange
from lungmark.studies.schemas import PatientOut

api = APIRouter(tags=["Patients"], dependencies=ADMINS_ONLY)
pages = APIRouter(dependencies=ADMINS_ONLY)


@api.get("/patients")
def list_patients(db: Db, wanted: Annotated[PatientQuery, Query()]) -> Page[PatientWithStudies]:
    found, total = page_of(db, worklist.patients_matching(db, wanted.q), wanted.limit, wanted.offset)
    studies = worklist.describe(db, moving.studies_of(db, [patient.id for patient in found]))
    items = [
        PatientWithStudies(
            **dict(PatientOut.model_validate(patient)),
            studies=[study for study in studies if study.patient.id == patient.id],
        )
        for patient in found
    ]
    return Page(items=items, total=total)


@api.post("/patients/{patient_id}/merge")
def merge_patient(db: Db, caller: CurrentCaller, patient_id: Id, wanted: Merge) -> IdentityChangeOut:
    """This patient's studies, and any that come later under the same identity, become the other's."""
    return IdentityChangeOut.model_validate(moving.merge(db, caller.id, patient_id, wanted))


@api.post("/patients/{patient_id}/split")
def split_patient(db: Db, caller: CurrentCaller, patient_id: Id, wanted: Split) -> IdentityChangeOut:
    """Some of this patient's studies are someone else's. Naming a merged identity undoes its merge."""
    return IdentityChangeOut.model_validate(moving.split(db, caller.id, patient_id, wanted))


@api.get("/corrections")
def list_corrections(db: Db, paging: Annotated[Paging, Query()]) -> Page[CorrectionOut]:
    """Stored studies that came again under another identity, and wait for a ruling."""
    query = sa.select(Correction).filter_by(accepted=None).order_by(Correction.id)
    return paged(CorrectionOut, *page_of(db, query, paging.limit, paging.offset))


@api.post("/corrections/{correction_id}/ruling")
def decide_correction(db: Db, caller: CurrentCaller, correction_id: Id, ruling: Ruling) -> IdentityChangeOut:
    return IdentityChangeOut.model_validate(correcting.decide(db, caller.id, correction_id, ruling))


@api.get("/identity-changes")
def list_identity_changes(db: Db, paging: Annotated[Paging, Query()]) -> Page[IdentityChangeOut]:
    """Every merge, split and ruling, newest first."""
    query = sa.select(IdentityChange).order_by(IdentityChange.id.desc())
    return paged(IdentityChangeOut, *page_of(db, query, paging.limit, paging.offset))


@pages.get("/patients")
def patients_page(request: Request) -> Response:
    return render(request, "patients.html")
