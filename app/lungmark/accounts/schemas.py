from datetime import datetime

from pydantic import Field

from lungmark.core.access import MAX_TOKEN_DAYS, Role
from lungmark.core.api import Input, Output


class NewUser(Input):
    name: str
    role: Role


class UserChange(Input):
    role: Role | None = None
    disabled: bool | None = None


class UserOut(Output):
    id: int
    name: str
    role: Role
    disabled: bool
    has_password: bool
    single_sign_on: bool


class PasswordLink(Output):
    path: str = Field(description="Where the user sets a password, once.")


class NewToken(Input):
    label: str = Field(min_length=1, max_length=100)
    days: int | None = Field(
        None, ge=1, le=MAX_TOKEN_DAYS, description="Until it expires: 365, unless given."
    )


class TokenOut(Output):
    id: int
    label: str
    user: UserOut
    created_at: datetime
    expires_at: datetime | None


class IssuedToken(Output):
    id: int
    token: str = Field(description="Shown this once.")
