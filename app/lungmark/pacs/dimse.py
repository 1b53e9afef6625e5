"""C-ECHO, C-FIND, C-GET, C-MOVE and C-STORE, as a caller."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from pydicom import Dataset, uid
from pynetdicom import ALL_TRANSFER_SYNTAXES, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from lungmark.imaging.dicom.datasets import data_set
from lungmark.imaging.dicom.header import CT_CLASSES
from lungmark.pacs.nodes import Keep, Level, Scratch
from lungmark.pacs.receiving import (
    MAX_PDU_BYTES,
    RECEIVED_SYNTAXES,
    VERIFICATION,
    entity,
    hasten,
    store_handlers,
)
from lungmark.problems import NoAnswer

# Of the Study Root model.
_FIND, _MOVE, _GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{service}") for service in (1, 2, 3))
_PLAIN: list[str | uid.UID] = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
_SENT_CLASSES = [
    uid.SecondaryCaptureImageStorage,
    uid.ComprehensiveSRStorage,
    uid.SegmentationStorage,
    uid.EncapsulatedPDFStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    *sorted(CT_CLASSES),
]
# Scanners file these under the modality CT. They are taken and discarded, or the fetch would count as failed.
_COME_WITH_CT = [
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.RawDataStorage,
    uid.EnhancedSRStorage,
    uid.XRayRadiationDoseSRStorage,
    uid.EncapsulatedPDFStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
]
_MOVE_DESTINATION_UNKNOWN = 0xA801
_SILENCE = "It stopped answering."


@dataclass(frozen=True)
class DimseNode:
    """With `moves`, images come through the listener that answers to `own_title`."""

    host: str
    port: int
    ae_title: str
    own_title: str
    moves: bool = False

    def check(self) -> None:
        with self._association([build_context(VERIFICATION)]) as association:
            _require_success(association.send_c_echo())

    def find(self, level: Level, keys: Mapping[str, str], limit: int) -> list[Dataset]:
        found: list[Dataset] = []
        with self._association([build_context(_FIND, _PLAIN)]) as association:
            for status, match in association.send_c_find(_identifier(level, keys), _FIND):
                if match is None:
                    _require_success(status)
                    continue
                found.append(match)
                if len(found) == limit:
                    association.abort()
                    break
        return found

    def fetch(self, study_uid: str, series_uid: str, scratch: Scratch, keep: Keep) -> None:
        wanted = _identifier("SERIES", {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid})
        if self.moves:
            with self._association([build_context(_MOVE, _PLAIN)]) as association:
                *_, (status, _) = association.send_c_move(wanted, self.own_title, _MOVE)
        else:
            # One context for each syntax, or the PACS would have to convert whatever it stores otherwise.
            contexts = [build_context(each, syntax) for each in CT_CLASSES for syntax in RECEIVED_SYNTAXES]
            contexts += [build_context(each, ALL_TRANSFER_SYNTAXES) for each in _COME_WITH_CT]
            roles = [build_role(each, scp_role=True) for each in (*CT_CLASSES, *_COME_WITH_CT)]
            with self._association(
                [build_context(_GET, _PLAIN), *contexts],
                roles,
                store_handlers(scratch, keep),
            ) as association:
                *_, (status, _) = association.send_c_get(wanted, _GET)
        if status.get("Status") == _MOVE_DESTINATION_UNKNOWN:
            raise NoAnswer(f"It does not know {self.own_title}. Add Lungmark's address and port to it.")
        if failed := status.get("NumberOfFailedSuboperations"):
            way_out = " Is it among the listener's allowed callers?" if self.moves else ""
            raise NoAnswer(f"It could not send {failed:,} of the images.{way_out}")
        if self.moves and (reason := _refusal(status)):
            raise NoAnswer(
                f"It could not send them ({reason}). An admin should check that Lungmark is listening, "
                "and that the PACS has its AE title, address and port."
            )
        _require_success(status)

    def store(self, objects: Iterable[Dataset]) -> Iterator[tuple[Dataset, str | None]]:
        contexts, objects = [build_context(each, _PLAIN) for each in _SENT_CLASSES], iter(objects)
        # The first object can take long to make. That is wasted if the PACS is down, and it would hang up.
        with self._association(contexts):
            pass
        first = list(islice(objects, 1))
        with self._association(contexts) as association:
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            for dataset in chain(first, objects):
                if not association.is_established:
                    raise NoAnswer(_SILENCE)
                if dataset.SOPClassUID in accepted:
                    yield dataset, _refusal(association.send_c_store(dataset))
                else:
                    yield dataset, "it does not take this kind of object"

    @contextmanager
    def _association(
        self, contexts: list[PresentationContext], roles: Sequence[Any] = (), handlers: Sequence[Any] = ()
    ) -> Iterator[Association]:
        try:
            association = entity(self.own_title).associate(
                self.host,
                self.port,
                contexts,
                self.ae_title,
                max_pdu=MAX_PDU_BYTES,
                ext_neg=list(roles),
                evt_handlers=[(evt.EVT_CONN_OPEN, hasten), *handlers],
            )
        except (OSError, UnicodeError):
            raise NoAnswer(f"There is no host named {self.host}.") from None
        _keep_answers_for_the_caller(association)
        if association.is_rejected:
            raise NoAnswer(
                f"It turned the call down. Does it know {self.own_title}, and is it {self.ae_title}?"
            )
        offered = {context.abstract_syntax for context in association.accepted_contexts}
        try:
            if association.rejected_contexts and (not offered or (roles and _GET not in offered)):
                raise NoAnswer("It does not offer this service.")
            if not association.is_established:
                raise NoAnswer(f"Nothing that speaks DICOM answers at {self.host}:{self.port}.")
            yield association
        finally:
            association.release()


def _keep_answers_for_the_caller(association: Association) -> None:
    """On a busy machine the thread that polls for requests can take an answer, and drop it."""
    messages: Any = association.dimse
    wait = messages.get_msg
    messages.get_msg = lambda block: wait(block) if block else (None, None)


def _identifier(level: Level, keys: Mapping[str, str]) -> Dataset:
    identifier = data_set({"QueryRetrieveLevel": level, **keys})
    if not all(value.isascii() for value in keys.values()):
        identifier.SpecificCharacterSet = "ISO_IR 192"
    return identifier


def _refusal(status: Dataset) -> str | None:
    """A warning says that it was stored, though perhaps with changes."""
    if "Status" not in status:
        raise NoAnswer(_SILENCE)
    return (
        None if code_to_category(status.Status) in ("Success", "Warning") else f"status {status.Status:04X}"
    )


def _require_success(status: Dataset) -> None:
    if reason := _refusal(status):
        raise NoAnswer(f"It refused, with {reason}.")
