"""Delivering results to a peer, and deciding whether they may go."""

from collections import Counter

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.exchange import errands, exporting, gathering, peers
from lungmark.exchange.tables import Delivery, Peer, State
from lungmark.imaging.dicom.skipped import counted
from lungmark.problems import Conflict, NoAnswer
from lungmark.reading.service import Read
from lungmark.studies import service as studies


def reason_to_drop(db: Session, what: Read | studies.Series) -> str | None:
    if isinstance(what, Read):
        return "An amendment has replaced this read." if what.superseded else None
    if studies.reading_mode(db) is studies.ReadingMode.SECOND_READER:
        return "In second-reader mode, unverified findings are not sent to a PACS."
    if what.retired_at:
        return "More slices have arrived, and their findings take the place of these."
    if what.study.read_state is studies.ReadState.SIGNED and not what.late:
        return "The study has a signed read, which takes the place of unverified findings."
    return None


def reason_to_wait(db: Session, what: Read | studies.Series) -> str | None:
    """Every reader sees the PACS, so nothing goes there that Lungmark would withhold from one of them."""
    study = find(db, studies.Study, what.study_id)
    if studies.is_disputed(db, study.id):
        return "It is withheld until an admin has said whose study this is."
    is_second_reader = studies.reading_mode(db) is studies.ReadingMode.SECOND_READER
    if (
        isinstance(what, Read)
        and (study.blind or is_second_reader)
        and not all(each.signed for each in study.assignees)
    ):
        return "It is withheld until all of the study's readers have signed."
    return None


def send(db: Session, peer: Peer, what: Read | studies.Series) -> Delivery:
    if not peers.settings_of(peer).takes_results:
        raise Conflict(f"An admin has not set {peer.name} up to take results.")
    if reason := reason_to_drop(db, what) or reason_to_wait(db, what):
        raise Conflict(reason)
    _subject(db, what)
    study = lock(db, studies.Study, what.study_id)
    same = identifying(peer, what)
    return db.scalar(sa.select(Delivery).filter_by(**same, state=State.WAITING)) or errands.start(
        db, Delivery(**same, patient_pk=study.as_sent.id)
    )


def identifying(peer: Peer, what: Read | studies.Series) -> dict[str, object]:
    """A retry that ends in findings is news after "not analysed". Another model's findings are not."""
    which = (
        {"read_id": what.id}
        if isinstance(what, Read)
        else {"series_id": what.id, "series_status": what.status}
    )
    return {"peer_id": peer.id, "study_id": what.study_id, **which}


def deliver(site: Site, delivery_id: int) -> None:
    errands.attempt(site, Delivery, delivery_id, _run)


def _subject(db: Session, what: Read | studies.Series) -> gathering.Subject:
    return gathering.of_read(db, what) if isinstance(what, Read) else gathering.of_findings(db, what)


def _run(site: Site, delivery: Delivery) -> None:
    settings = peers.settings_of(delivery.peer)
    with site.transaction() as db:
        what = (
            find(db, Read, delivery.read_id)
            if delivery.read_id
            else find(db, studies.Series, delivery.series_id or 0)
        )
        if reason := reason_to_drop(db, what):
            raise errands.Superfluous(reason)
        if reason := reason_to_wait(db, what):
            raise NoAnswer(reason)
        if isinstance(what, studies.Series) and what.status is not delivery.series_status:
            raise errands.Superfluous("The series has been analysed again.")
        subject, node = _subject(db, what), peers.node_of(db, delivery.peer)

    stored, refusals = set(delivery.stored), Counter[str]()
    objects = exporting.objects_of(site, subject, settings.kinds, deidentify=settings.deidentify)
    try:
        for dataset, refusal in node.store(each for _, each in objects if each.SOPInstanceUID not in stored):
            if refusal:
                refusals[f"{dataset.SOPClassUID.name}: {refusal}"] += 1
            else:
                stored.add(dataset.SOPInstanceUID)
    finally:
        with site.transaction() as db:
            row = lock(db, Delivery, delivery.id)
            if stored != set(row.stored):
                what_to = f"Send results to {delivery.peer.name}"
                audit.record(db, audit.WORKER, audit.Act.EXPORTED, what_to, subject.study.as_subject)
            row.stored, row.patient_pk = sorted(stored), subject.study.as_sent.id
    if refusals:
        raise NoAnswer(f"It did not store {counted(refusals.total(), 'object')}. {'; '.join(refusals)}.")
