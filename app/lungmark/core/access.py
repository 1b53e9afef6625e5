"""Who is asking, and what each role may do."""

from dataclasses import dataclass
from enum import StrEnum

MAX_TOKEN_DAYS = 730


class Role(StrEnum):
    """A radiologist imports and reads. An admin also trains, and manages users."""

    RADIOLOGIST = "radiologist"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    """`csrf_token` is set for a browser's session, and None for an API token."""

    id: int
    name: str
    role: Role
    csrf_token: str | None = None
    address: str = ""
