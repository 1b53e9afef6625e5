"""What a study sets off unasked, after each analysis, signature and arrival."""

from collections.abc import Iterator

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis.service import lacks_lungs
from lungmark.core.database import lock
from lungmark.core.site import Site
from lungmark.exchange import errands, inbox, peers, sending
from lungmark.exchange.tables import Delivery, Fetch, Peer, State
from lungmark.imaging.deidentification import is_pseudonym
from lungmark.imaging.dicom.research import CONVERTED
from lungmark.reading.service import Read, is_imported, signed_reads
from lungmark.studies.service import Series, Status, Study


def consider_exchange(site: Site, study_id: int) -> None:
    with site.transaction() as db:
        if not (all_peers := peers.all_peers(db)):
            return
        study = lock(db, Study, study_id)
        if _is_foreign(study):
            return
        for peer in all_peers:
            settings = peers.settings_of(peer)
            if settings.searchable and settings.priors and _wants_priors(study):
                _once(db, study, Fetch, peer_id=peer.id, prior_of_id=study.id, study_uid=None)
            for what in _due(db, peer, study):
                if not (sending.reason_to_drop(db, what) or sending.reason_to_wait(db, what)):
                    _once(db, study, Delivery, **sending.identifying(peer, what))


def will_look_for_priors(db: Session, study: Study) -> bool:
    """Once its analysis has shown whether it has lungs."""
    is_pending = study.primary.status in (Status.QUEUED, Status.ANALYSING)
    wanted = any(each.searchable and each.priors for each in map(peers.settings_of, peers.all_peers(db)))
    return is_pending and wanted and not (study.is_prior or _is_foreign(study))


def _is_foreign(study: Study) -> bool:
    """No PACS has such a patient, and results would make one up there."""
    who = study.as_sent
    return study.synthetic or study.primary.model == CONVERTED or is_pseudonym(who.name, who.patient_id)


def _due(db: Session, peer: Peer, study: Study) -> Iterator[Read | Series]:
    for read in signed_reads(db, study):
        if (
            peer.signed_since
            and read.signed_at
            and read.signed_at >= peer.signed_since
            and not is_imported(db, read)
        ):
            yield read
    # The best series is known only when all have come and been analysed.
    is_settled = not inbox.is_arriving(db, study.study_uid) and not any(
        series.status in (Status.QUEUED, Status.ANALYSING) for series in study.series
    )
    if (
        peer.unverified_since
        and study.primary.created_at >= peer.unverified_since
        and is_settled
        and not study.is_prior
    ):
        yield study.primary


def _wants_priors(study: Study) -> bool:
    shows_lungs = any(series.lung_volume_ml and not lacks_lungs(series) for series in study.series)
    return bool(shows_lungs and study.as_sent.patient_id and study.acquired_at and not study.is_prior)


def _once(db: Session, study: Study, table: type[errands.Some], **same: object) -> None:
    """For each identity that the study has had."""
    is_covered = (table.patient_pk == study.as_sent.id) | (table.state == State.WAITING)
    if not db.scalar(sa.select(table.id).filter_by(**same).where(is_covered)):
        errands.start(db, table(**same, patient_pk=study.as_sent.id))
