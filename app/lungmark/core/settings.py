"""Settings, read from `LUNGMARK_*` environment variables."""

import json
import os
import re
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    PostgresDsn,
    Secret,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lungmark.problems import Invalid

_PREFIX = "LUNGMARK_"
# Kubernetes sets these for any service whose name begins with "lungmark".
_NOT_OURS = re.compile(r"(\w+_)?(service_(host|port)|port$|port_\d)")
# A setting, and those without which it makes no sense.
_NEEDS = {
    "s3_endpoint": ("s3_url", "s3_access_key_id"),
    "s3_access_key_id": ("s3_url", "s3_secret_access_key"),
    "s3_secret_access_key": ("s3_access_key_id",),
    "oidc_issuer": ("oidc_client_id", "oidc_client_secret", "oidc_radiologist_groups", "public_url"),
    **dict.fromkeys(
        ("oidc_client_id", "oidc_client_secret", "oidc_radiologist_groups", "oidc_admin_groups"),
        ("oidc_issuer",),
    ),
}


def _split(text: object) -> object:
    """JSON is for names that hold commas, as a directory's groups do."""
    if not isinstance(text, str):
        return text
    return (
        json.loads(text)
        if text.startswith("[")
        else [each.strip() for each in text.split(",") if each.strip()]
    )


def _without_path(url: AnyHttpUrl) -> AnyHttpUrl:
    if url.path != "/" or url.query or url.username:
        raise ValueError("give only the scheme, host and port")
    return url


def _safe_for_secrets(url: AnyHttpUrl) -> AnyHttpUrl:
    if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
        raise ValueError("it must begin with https://")
    return url


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Hosts = Annotated[tuple[Annotated[str, Field(pattern=r"^[\w.-]+$")], ...], NoDecode, BeforeValidator(_split)]
Networks = Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("lungmark"))
    database_url: Secret[PostgresDsn] | None = None
    s3_url: str | None = Field(None, pattern=r"^s3://[\w.-]+(/[\w.-]+)*/?$")
    s3_endpoint: AnyHttpUrl | None = None
    s3_region: str = "us-east-1"
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    min_free_gb: float = Field(2, ge=0)
    keep_pixels_days: int | None = Field(None, ge=1, le=36500)
    worker_timeout_s: float = Field(10, gt=0, le=3600)

    public_url: Annotated[AnyHttpUrl, AfterValidator(_without_path)] | None = None
    other_hosts: Hosts = ()
    trusted_proxies: Networks = (IPv4Network("127.0.0.1"), IPv6Network("::1"))
    idle_minutes: float = Field(30, gt=0, le=720)
    metrics_token: SecretStr | None = Field(None, min_length=20)

    oidc_issuer: Annotated[AnyHttpUrl, AfterValidator(_safe_for_secrets)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = Field("openid profile", pattern=r"\bopenid\b")
    oidc_groups_claim: str = "groups"
    oidc_radiologist_groups: Names = ()
    oidc_admin_groups: Names = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name, others in _NEEDS.items():
            if getattr(self, name) and (lacking := [each for each in others if not getattr(self, each)]):
                raise ValueError(f"{_variable(name)} also needs {' and '.join(map(_variable, lacking))}")
        return self

    @classmethod
    def from_environment(cls) -> Self:
        """Refuses a misspelt name too: it would leave a default in force, such as an empty database."""
        causes = []
        for variable in os.environ:
            name = variable.upper().removeprefix(_PREFIX).lower()
            if variable.upper().startswith(_PREFIX) and not (
                name in cls.model_fields or _NOT_OURS.match(name)
            ):
                hints = [
                    f" Did you mean {_variable(each)}?"
                    for each in get_close_matches(name, cls.model_fields, 1)
                ]
                causes.append(f"{variable} is not a setting.{''.join(hints)}")
        try:
            settings = cls()
        except ValidationError as error:
            for each in error.errors():
                named = f"{_variable(str(each['loc'][0]))}: " if each["loc"] else ""
                causes.append(named + each["msg"].removeprefix("Value error, "))
        if causes:
            raise Invalid("\n".join(causes))
        return settings

    @property
    def origin(self) -> str | None:
        return str(self.public_url).rstrip("/") if self.public_url else None

    @property
    def is_behind_tls(self) -> bool:
        return self.public_url is not None and self.public_url.scheme == "https"


def _variable(name: str) -> str:
    return _PREFIX + name.upper()
