"""What every REST route shares: its dependencies, and the shape of a list."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Path, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy.orm import Session

from lungmark.core.access import Caller
from lungmark.core.site import Site

MAX_ID = 2**31 - 1

Item = TypeVar("Item", bound=BaseModel)
RowId = Annotated[int, Field(ge=1, le=MAX_ID)]


class Input(BaseModel):
    """A misspelt field is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _without_nul(cls, value: object) -> object:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("text cannot hold a NUL")
        return value


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paging(Input):
    limit: int = Field(100, ge=1, le=500)
    offset: int = Field(0, ge=0, le=MAX_ID)


class Page(Output, Generic[Item]):
    items: list[Item]
    total: int


def paged(schema: type[Item], rows: Iterable[object], total: int) -> Page[Item]:
    return Page(items=[schema.model_validate(row) for row in rows], total=total)


def attachment(content: bytes, name: str, media_type: str = "application/octet-stream") -> Response:
    return Response(
        content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


CurrentSite = Annotated[Site, Depends(_site)]


def _transaction(site: CurrentSite) -> Iterator[Session]:
    with site.transaction() as db:
        yield db


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


# With this scope the commit comes before the response, so "saved" is never said too early.
Db = Annotated[Session, Depends(_transaction, scope="function")]
CurrentCaller = Annotated[Caller, Depends(_caller)]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]


async def _admin(caller: CurrentCaller) -> None:
    caller.require_admin()


ADMINS_ONLY = [Depends(_admin)]
