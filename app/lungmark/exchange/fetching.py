"""Bringing a study from a PACS, when asked or because it came before a new one."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core.database import find, lock, now
from lungmark.core.site import Site
from lungmark.core.site_key import site_key
from lungmark.exchange import errands, inbox, peers
from lungmark.exchange.rules import mentions
from lungmark.exchange.schemas import FetchOut, FoundStudy, Search
from lungmark.exchange.searching import ct_series, find_studies
from lungmark.exchange.tables import Arrival, Fetch, Peer, State
from lungmark.imaging import dicom
from lungmark.imaging.deidentification import Pseudonyms
from lungmark.pacs.nodes import Node
from lungmark.problems import Conflict, NoAnswer
from lungmark.studies import service as studies


def searchable(db: Session, peer_id: int) -> Peer:
    if not peers.settings_of(peer := find(db, Peer, peer_id)).searchable:
        raise Conflict(f"An admin has not set {peer.name} up for searching.")
    return peer


def ask_for(
    db: Session, peer: Peer, study_uid: str, *, user_id: int | None = None, prior_of_id: int | None = None
) -> Fetch:
    lock(db, Peer, peer.id)
    same = {"peer_id": peer.id, "study_uid": study_uid, "prior_of_id": prior_of_id}
    return db.scalar(sa.select(Fetch).filter_by(**same, state=State.WAITING)) or errands.start(
        db, Fetch(**same, user_id=user_id)
    )


def uids_here(db: Session, uid: str) -> tuple[str, str]:
    """As it is, and as it would be after de-identification."""
    return uid, Pseudonyms(site_key(db), who="").uid(uid)


def stored_study(db: Session, study_uid: str) -> studies.Study | None:
    return next(filter(None, (studies.study_named(db, uid) for uid in uids_here(db, study_uid))), None)


def note_arrival(db: Session, study: studies.Study) -> None:
    """Only now can the audit log say whose study a reader fetched."""
    lately = Fetch.due_at > now() - timedelta(days=1)
    asked = sa.select(Fetch).where(Fetch.user_id.is_not(None), Fetch.patient_pk.is_(None), lately)
    for errand in db.scalars(asked).all():
        if errand.study_uid and study.study_uid in uids_here(db, errand.study_uid):
            errand.patient_pk, actor = study.as_sent.id, replace(audit.WORKER, user_id=errand.user_id)
            audit.record(db, actor, audit.Act.CHANGED, f"Fetch from {errand.peer.name}", study.as_subject)


def describe(db: Session, errand: Fetch) -> FetchOut:
    described = FetchOut.model_validate(errand)
    if errand.study_uid:
        study = stored_study(db, errand.study_uid)
        described.study_id = study.id if study else None
        described.arriving = any(inbox.is_arriving(db, uid) for uid in uids_here(db, errand.study_uid))
    return described


def fetch(site: Site, fetch_id: int) -> None:
    errands.attempt(site, Fetch, fetch_id, _run)


def _run(site: Site, errand: Fetch) -> None:
    with site.transaction() as db:
        node = peers.node_of(db, errand.peer)
    if errand.study_uid is None:
        _look_for_priors(site, errand, node)
        return
    if not (series_uids := ct_series(node, errand.study_uid)):
        raise Conflict("The PACS has no CT series in this study.")
    faults = []
    for series_uid in [each for each in series_uids if each not in errand.fetched_series]:
        try:
            node.fetch(errand.study_uid, series_uid, site.scratch, partial(inbox.receive, site))
        except NoAnswer as fault:
            faults.append(fault)
            continue
        with site.transaction() as db:
            row = lock(db, Fetch, errand.id)
            row.fetched_series = [*row.fetched_series, series_uid]
            if arrival := inbox.held(db, Arrival.series_uid.in_(uids_here(db, series_uid))):
                inbox.schedule(db, arrival, 0)
    if faults:
        raise faults[0]
    with site.transaction() as db:
        is_here = db.scalar(
            sa.select(sa.exists().where(Arrival.study_uid.in_(uids_here(db, errand.study_uid))))
        )
        if not is_here and not stored_study(db, errand.study_uid):
            raise errands.Superfluous("The site's rules keep none of its series.")


def _look_for_priors(site: Site, errand: Fetch, node: Node) -> None:
    assert errand.prior_of_id
    settings = peers.settings_of(errand.peer)
    with site.transaction() as db:
        study = find(db, studies.Study, errand.prior_of_id)
    found, _ = find_studies(node, Search.model_construct(patient_id=study.as_sent.patient_id))

    def is_chest(other: FoundStudy) -> bool:
        series = ct_series(node, other.study_uid)
        said = [other.description, *series.values()]
        return bool(series) and (not any(said) or mentions(settings.chest_words, *said))

    earlier = (other for other in found if _is_earlier_exam(other, study) and is_chest(other))
    for prior in islice(earlier, settings.priors):
        with site.transaction() as db:
            if not (here := stored_study(db, prior.study_uid)) or here.primary.pixels_dropped_at:
                ask_for(db, errand.peer, prior.study_uid, prior_of_id=study.id)


def _is_earlier_exam(other: FoundStudy, study: studies.Study) -> bool:
    """Of the same person. An issuer is often in the images or in the PACS's answers alone."""
    who, known = dicom.PatientInfo(**dict(other.patient)), study.as_sent
    who = replace(
        who,
        issuer=known.issuer and (who.issuer or known.issuer),
        birth_date=who.birth_date or known.birth_date,
    )
    is_earlier = bool(other.acquired_at and study.acquired_at and other.acquired_at < study.acquired_at)
    return is_earlier and studies.identity_of(who, other.study_uid) == study.as_sent.identity
