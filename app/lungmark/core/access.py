"""Who is asking, and what each role may do."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from lungmark.problems import Forbidden

MAX_TOKEN_DAYS = 730


class Role(StrEnum):
    """A radiologist imports and reads. An admin also trains, and manages users."""

    RADIOLOGIST = "radiologist"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    """`csrf_token` is set for a browser's session, and `expires_at` for an API token."""

    id: int
    name: str
    role: Role
    csrf_token: str | None = None
    address: str = ""
    expires_at: datetime | None = None

    def require_admin(self) -> None:
        if self.role is not Role.ADMIN:
            raise Forbidden("Only an admin may do this.")
