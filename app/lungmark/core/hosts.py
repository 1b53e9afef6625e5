"""Answering only to the site's own names, so that no other site can pass itself off as this one."""

from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lungmark.core.settings import Settings

_REFUSAL = "Lungmark does not answer to this name. An admin can set it as LUNGMARK_PUBLIC_URL."


class KnownHosts:
    """Any IP address will do too: it is a name that a stranger can point at this server."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self._names = {"localhost", *map(str.lower, settings.other_hosts)}
        self._names |= {str(settings.public_url.host)} if settings.public_url else set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_known = scope["type"] != "http" or self._knows(Headers(scope=scope).get("host", ""))
        answer = self.app if is_known else PlainTextResponse(_REFUSAL, HTTPStatus.MISDIRECTED_REQUEST)
        await answer(scope, receive, send)

    def _knows(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ip_address(name))
        return False
