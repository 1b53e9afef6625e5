from fastapi import APIRouter

from lungmark.audit.service import Actor
from lungmark.core.api import ADMINS_ONLY, CurrentCaller, CurrentSite, Id
from lungmark.upkeep import deleting

api = APIRouter(tags=["Patients"], dependencies=ADMINS_ONLY)


@api.delete("/patients/{patient_id}", status_code=204)
def delete_patient(site: CurrentSite, caller: CurrentCaller, patient_id: Id) -> None:
    """For good: their studies, pixels, features, reads, reports, and results that wait to be sent."""
    deleting.delete_patient(site, Actor.of(caller), patient_id)
