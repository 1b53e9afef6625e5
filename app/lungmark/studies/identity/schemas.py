from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AliasPath, Field, StringConstraints

from lungmark.core.api import Input, Output, Paging, RowId
from lungmark.studies.identity.tables import Act
from lungmark.studies.schemas import PatientOut, StudyOut

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class PatientQuery(Paging):
    q: str = Field("", max_length=200, description="Words in the name or id, or in a study.")


class Identity(Input):
    patient_id: Annotated[Text, StringConstraints(min_length=1)]
    issuer: Text = ""
    name: Text = Field(description="As in DICOM: Family^Given.")
    birth_date: date | None = None
    sex: Literal["", "F", "M", "O"] = ""


class Merge(Input):
    into: RowId = Field(description="The `id` of the patient who remains.")
    reason: Reason


class Split(Input):
    study_ids: list[RowId] = Field(min_length=1, max_length=500)
    patient: Identity = Field(description="Whose they are: a patient who is known, or a new one.")
    reason: Reason


class Ruling(Input):
    accept: bool = Field(description="True gives the study the new identity. False deletes the held images.")
    reason: Reason


class PatientWithStudies(PatientOut):
    studies: list[StudyOut]


class CorrectionOut(Output):
    id: int
    created_at: datetime
    study_id: int
    accession: str = Field(validation_alias=AliasPath("study", "accession"))
    stored: PatientOut = Field(validation_alias=AliasPath("study", "patient"))
    claimed: PatientOut
    new_images: int


class IdentityChangeOut(Output):
    id: int
    created_at: datetime
    act: Act
    by: str = Field(validation_alias=AliasPath("user", "name"))
    reason: str
    before: PatientOut
    after: PatientOut = Field(description="For a correction that was declined, whom it named.")
    study_ids: list[int]
