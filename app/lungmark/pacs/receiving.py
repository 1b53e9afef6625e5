"""Taking C-STORE requests, on the listener's associations and on those of a C-GET."""

import socket
import sys
from functools import partial
from typing import Any

from pydicom import uid
from pynetdicom import AE, _config, evt

from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.imaging.dicom.syntaxes import SYNTAXES
from lungmark.pacs.nodes import ANSWER_TIMEOUT_S, CONNECT_TIMEOUT_S, Keep, Scratch
from lungmark.pacs.statuses import status_of_keeping

VERIFICATION = uid.UID("1.2.840.10008.1.1")
MAX_PDU_BYTES = 2**20
MAX_INSTANCE_BYTES = 2**31
# In order of preference, so that a sender who offers a choice is never made to compress lossily.
RECEIVED_SYNTAXES = sorted(
    SYNTAXES, key=lambda each: (SYNTAXES[each].lossy, each != uid.ExplicitVRLittleEndian)
)


def entity(title: str) -> AE:
    silence_pydicom()
    # It would describe every message for a log that nobody keeps.
    _config.LOG_HANDLER_LEVEL = "none"
    own = AE(title)
    own.maximum_pdu_size = MAX_PDU_BYTES
    own.connection_timeout = own.acse_timeout = CONNECT_TIMEOUT_S
    own.dimse_timeout = own.network_timeout = ANSWER_TIMEOUT_S
    return own


def hasten(event: evt.Event) -> None:
    """Otherwise each short message can wait 40 ms for an acknowledgement, and each image takes 130 reads."""
    connection: Any = event.assoc.dul.socket
    connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.recv = partial(_receive, connection.socket)


def _receive(connection: socket.socket, count: int) -> bytearray:
    """Fewer bytes only if the other side has closed."""
    data = bytearray()
    while len(data) < count and (more := connection.recv(min(count - len(data), MAX_PDU_BYTES))):
        data += more
    if sys.platform == "linux":
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    return data


def store_handlers(scratch: Scratch, keep: Keep) -> list[Any]:
    def store(event: evt.Event) -> int:
        def write_and_keep() -> bool:
            with scratch() as folder:
                (folder / "received").write_bytes(event.encoded_dataset())
                return keep(folder / "received")

        return status_of_keeping(write_and_keep)

    def bound(event: evt.Event) -> None:
        message = event.assoc.dimse.message
        if message and message.data_set and message.data_set.tell() > MAX_INSTANCE_BYTES:
            event.assoc.abort(block=False)

    return [(evt.EVT_C_STORE, store), (evt.EVT_PDU_RECV, bound)]
