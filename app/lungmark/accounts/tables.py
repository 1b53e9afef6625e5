from datetime import datetime
from enum import StrEnum

from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.core.access import Role
from lungmark.core.database import Record, owned_by


class User(Record):
    """One without a password cannot sign in, but may hold tokens."""

    __tablename__ = "users"

    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)
    # The provider's issuer and subject, for one who comes by single sign-on.
    oidc_identity: Mapped[str | None] = mapped_column(index=True, unique=True)

    @property
    def single_sign_on(self) -> bool:
        return self.oidc_identity is not None

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class SignInAttempt(Record):
    __tablename__ = "sign_in_attempts"

    name_code: Mapped[str]
    address: Mapped[str]


class Purpose(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    PASSWORD_LINK = "password_link"


class Credential(Record):
    """A random secret, of which only the hash is kept. The link for the first admin has no user yet."""

    __tablename__ = "credentials"

    purpose: Mapped[Purpose]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = mapped_column(owned_by("users.id"), index=True)
    label: Mapped[str] = mapped_column(default="")
    expires_at: Mapped[datetime | None]
    # Of a session: when its user last did something. Of a token: when they last came by single sign-on.
    active_at: Mapped[datetime | None]

    user: Mapped[User | None] = relationship(lazy="joined")
