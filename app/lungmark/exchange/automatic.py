"""What a study sets off unasked, after each analysis, signature and arrival."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis.service import lacks_lungs
from lungmark.core.database import lock
from lungmark.core.site import Site
from lungmark.exchange import errands, inbox, peers, sending
from lungmark.exchange.tables import Delivery, Fetch, Peer
from lungmark.imaging.deidentification import is_pseudonym
from lungmark.imaging.dicom.research_formats import CONVERTED
from lungmark.reading.service import Read, signed_reads
from lungmark.studies.service import ReadState, Series, Status, Study


def consider_exchange(site: Site, study_id: int) -> None:
    with site.transaction() as db:
        if not (all_peers := peers.all_peers(db)):
            return
        study = lock(db, Study, study_id)
        # No PACS has such a patient, and results would make one up there.
        if (
            study.synthetic
            or study.primary.model == CONVERTED
            or is_pseudonym(study.as_sent.name, study.as_sent.patient_id)
        ):
            return
        for peer in all_peers:
            settings, due = peers.settings_of(peer), list[Read | Series]()
            if settings.searchable and settings.priors:
                _look_for_priors(db, peer, study)
            if settings.takes_results and settings.send_signed:
                due += signed_reads(db, study)
            if settings.takes_results and settings.send_unverified and _has_news(db, study):
                due.append(study.primary)
            for what in due:
                same = sending.identifying(peer, what)
                if not sending.reason_to_withhold(db, what) and not db.scalar(
                    sa.select(Delivery.id).filter_by(**same)
                ):
                    errands.start(db, Delivery(**same))


def _has_news(db: Session, study: Study) -> bool:
    """Its best series is known only when all have come and been analysed. A signed read says more."""
    is_settled = not inbox.is_arriving(db, study.study_uid) and not any(
        series.status in (Status.QUEUED, Status.ANALYSING) for series in study.series
    )
    return (
        is_settled and not study.is_prior and (study.read_state is not ReadState.SIGNED or study.primary.late)
    )


def _look_for_priors(db: Session, peer: Peer, study: Study) -> None:
    search = {"peer_id": peer.id, "prior_of_id": study.id, "study_uid": None}
    shows_lungs = any(series.lung_volume_ml and not lacks_lungs(series) for series in study.series)
    can_match = study.as_sent.patient_id and study.acquired_at
    if (
        shows_lungs
        and can_match
        and not study.is_prior
        and not db.scalar(sa.select(Fetch.id).filter_by(**search))
    ):
        errands.start(db, Fetch(**search))
