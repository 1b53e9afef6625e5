"""Taking C-STORE requests, on the listener's associations and on those of a C-GET."""

import socket
from typing import Any

from pydicom import uid
from pynetdicom import AE, evt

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
    own = AE(title)
    own.maximum_pdu_size = MAX_PDU_BYTES
    own.connection_timeout = own.acse_timeout = CONNECT_TIMEOUT_S
    own.dimse_timeout = own.network_timeout = ANSWER_TIMEOUT_S
    return own


def send_at_once(event: evt.Event) -> None:
    """Otherwise each short answer can wait 40 ms for the other side's acknowledgement."""
    connection: Any = event.assoc.dul.socket
    connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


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
