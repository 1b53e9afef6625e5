from datetime import date, datetime
from ipaddress import IPv4Address
from typing import Annotated, Literal, Self

from pydantic import (
    AliasPath,
    AnyHttpUrl,
    Field,
    IPvAnyAddress,
    IPvAnyNetwork,
    StringConstraints,
    field_validator,
    model_validator,
)

from lungmark.core.api import Input, Output, Paging, RowId
from lungmark.exchange.tables import State
from lungmark.results.contents import Kind
from lungmark.studies.service import PatientOut

AeTitle = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -\[\]-~]{1,16}$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64)]
Words = Annotated[list[Annotated[Text, StringConstraints(min_length=1)]], Field(max_length=50)]


class AllowedCaller(Input):
    ae_title: AeTitle
    address: IPvAnyNetwork = Field(description="One address, or a network such as 10.1.0.0/16.")


class Rules(Input):
    """Which CT series are kept. A word counts anywhere in a text, in any case."""

    thickest_mm: float | None = Field(None, gt=0)
    originals_only: bool = Field(False, description="Leave out reformats and other derived images.")
    with_words: Words = Field([], description="One must be in a description, the protocol or the body part.")
    without_words: Words = Field([], description="None may be in the series description.")


class Receiving(Input):
    """All but the listener's own settings also hold for STOW-RS and for what is fetched."""

    listen: bool = False
    ae_title: AeTitle = "LUNGMARK"
    host: IPvAnyAddress = Field(IPv4Address("0.0.0.0"), description="The local address to listen on.")
    port: Port = 11112
    callers: list[AllowedCaller] = Field([], max_length=100)
    quiet_s: float = Field(
        20, ge=0.1, le=3600, description="A series has arrived once it is quiet this long."
    )
    rules: Rules = Rules()
    deidentify: bool = False

    @model_validator(mode="after")
    def _knows_its_callers(self) -> Self:
        if self.listen and not self.callers:
            raise ValueError("list who may call before you turn the listener on")
        return self


class ListenerOut(Output):
    listening: bool
    fault: str | None = None
    turned_away: str | None = Field(None, description="The last call that was not let in.")
    turned_away_at: datetime | None = None


class Dimse(Input):
    protocol: Literal["dimse"]
    host: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9_.:-]{1,253}$")]
    port: Port
    ae_title: AeTitle
    retrieve_by: Literal["get", "move"] = "get"


class DicomWeb(Input):
    protocol: Literal["dicomweb"]
    url: AnyHttpUrl = Field(description="The root, below which /studies lies.")

    @field_validator("url")
    @classmethod
    def _is_bare(cls, url: AnyHttpUrl) -> AnyHttpUrl:
        if url.username or url.password or url.query or url.fragment:
            raise ValueError("give it without credentials or a query; credentials go in `authorization`")
        return url


class PeerSettings(Input):
    name: Annotated[Text, StringConstraints(min_length=1)]
    address: Dimse | DicomWeb = Field(discriminator="protocol")
    searchable: bool = Field(True, description="Readers may search it, and fetch from it.")
    priors: int = Field(2, ge=0, le=10, description="How many earlier chest CTs to fetch for a new study.")
    chest_words: Words = Field(
        ["chest", "thora", "lung", "pulm", "hrct", "ldct", "ctpa"],
        description="What makes a prior a chest CT.",
    )
    takes_results: bool = Field(True, description="Readers may send results to it.")
    send_signed: bool = Field(False, description="Send each signed read unasked.")
    send_unverified: bool = Field(False, description="Send each analysis unasked, but in second-reader mode.")
    kinds: list[Kind] = Field(list(Kind), min_length=1, max_length=len(Kind))
    deidentify: bool = Field(False, description="It gets the CT too, and all of it de-identified.")


class PeerIn(PeerSettings):
    authorization: (
        Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]{0,4000}$")] | None
    ) = Field(
        None, description="The HTTP header's value. Null keeps the one that is stored, while the URL stays."
    )


class PeerOut(PeerSettings):
    id: int
    has_authorization: bool


class PeerName(Output):
    id: int
    name: str
    searchable: bool
    takes_results: bool
    deidentify: bool


class Search(Input):
    name: Text = Field("", description="How the family name starts, and then the given name.")
    patient_id: Text = ""
    accession: Text = ""
    since: date | None = None
    until: date | None = None


class ErrandOut(Output):
    id: int
    created_at: datetime
    peer: str = Field(validation_alias=AliasPath("peer", "name"))
    state: State
    attempts: int
    due_at: datetime
    fault: str | None


class ErrandQuery(Paging):
    study_id: RowId | None = None
    troubled: bool = Field(False, description="Only those that have failed, or are being tried again.")


class FetchIn(Input):
    study_uid: Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)+$", max_length=64)]


class FetchOut(ErrandOut):
    study_uid: str | None = Field(description="Null for the search for a study's priors.")
    prior_of_id: int | None
    study_id: int | None = Field(None, description="Once some of it is stored here.")
    arriving: bool = Field(False, description="Some of it has come, and waits to be imported.")


class FoundPatient(Output):
    patient_id: str
    issuer: str
    name: str
    birth_date: date | None
    sex: str


class FoundStudy(Output):
    study_uid: str
    patient: FoundPatient
    accession: str
    description: str
    acquired_at: datetime | None
    images: int | None
    study_id: int | None = Field(None, description="If some of it is stored here.")


class Found(Output):
    items: list[FoundStudy]
    total: int
    cut_short: bool = Field(description="The PACS has more; narrow the search.")


class Sending(Input):
    peer_id: RowId


class DeliveryOut(ErrandOut):
    study_id: int
    patient: PatientOut = Field(validation_alias=AliasPath("study", "patient"))
    read_id: int | None = Field(description="Null for unverified findings.")
    objects_stored: int


class ArrivalOut(Output):
    id: int
    created_at: datetime
    label: str
    images: int
    due_at: datetime | None = Field(
        description="When it is imported, if no more comes. Null if it cannot be."
    )
    fault: str | None


class Troubles(Output):
    deliveries: int
    fetches: int
    arrivals: int
    corrections: int
    listener_is_down: bool
