"""The C-ECHO and C-STORE listener."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address
from typing import Any

from pynetdicom import ALL_TRANSFER_SYNTAXES, AllStoragePresentationContexts, evt
from pynetdicom.transport import ThreadedAssociationServer

from lungmark.imaging.dicom.header import CT_CLASSES
from lungmark.pacs.nodes import Keep, Scratch
from lungmark.pacs.receiving import RECEIVED_SYNTAXES, VERIFICATION, entity, hasten, store_handlers

_CALLING_TITLE_NOT_RECOGNISED = 0x01, 0x01, 0x03
_CALLED_TITLE_NOT_RECOGNISED = 0x01, 0x01, 0x07


@dataclass(frozen=True)
class Door:
    """`callers` are pairs of an AE title and the addresses from which it may call."""

    title: str
    host: str
    port: int
    callers: Sequence[tuple[str, IPv4Network | IPv6Network]]

    def titles_from(self, address: str) -> list[str]:
        caller = ip_address(address)
        return [
            title
            for title, network in self.callers
            if (getattr(caller, "ipv4_mapped", None) or caller) in network
        ]


@contextmanager
def listening(
    door: Door,
    scratch: Scratch,
    keep: Keep,
    turned_away: Callable[[str], None],
) -> Iterator[None]:
    """For the length of the block. Raises `OSError` if the port cannot be had."""

    class Server(ThreadedAssociationServer):
        def verify_request(self, request: Any, client_address: Any) -> bool:
            # Nothing that a stranger sends is even parsed.
            if not door.titles_from(client_address[0]):
                turned_away(f"A call from {client_address[0]}, which is no allowed address.")
            return bool(door.titles_from(client_address[0]))

    def check_titles(event: evt.Event) -> None:
        request: Any = event.assoc.requestor.primitive
        calling, called, address = (
            request.calling_ae_title,
            request.called_ae_title,
            event.assoc.requestor.address,
        )
        if calling not in door.titles_from(address):
            refusal, why = _CALLING_TITLE_NOT_RECOGNISED, "which is not allowed from there"
        elif called != door.title:
            refusal, why = _CALLED_TITLE_NOT_RECOGNISED, f"which asked for {called}"
        else:
            return
        event.assoc.acse.send_reject(*refusal)
        event.assoc.kill()
        turned_away(f"{calling} at {address}, {why}.")

    own = entity(door.title)
    # The library takes a fault in `check_titles` for consent, so it checks the titles too.
    own.require_calling_aet, own.require_called_aet = [title for title, _ in door.callers], True
    own.add_supported_context(VERIFICATION)
    for context in AllStoragePresentationContexts:
        assert context.abstract_syntax
        is_ct = context.abstract_syntax in CT_CLASSES
        own.add_supported_context(
            context.abstract_syntax, RECEIVED_SYNTAXES if is_ct else ALL_TRANSFER_SYNTAXES
        )
    handlers = [
        (evt.EVT_CONN_OPEN, hasten),
        (evt.EVT_REQUESTED, check_titles),
        *store_handlers(scratch, keep),
    ]
    server = own.make_server((door.host, door.port), evt_handlers=handlers, server_class=Server)
    own._servers.append(server)  # As `start_server` does, which takes no class.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        own.shutdown()
