"""A patient's exams in their order, and the reads of them that stand."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.exchange.service import priors_are_coming
from lungmark.reading.service import Read, signed_reads
from lungmark.studies.service import Series, Status, Study, preferred

# Less is a corner of the lungs, in a scan of something else.
CHEST_ML = 800
# A scan that lacks a few slices still serves as a prior, whereas a cardiac one shows far less than this.
_NEARLY_ALL = 0.85


def of_patient(db: Session, patient_pk: int) -> Sequence[Study]:
    """Latest first, and last those without a date, which are compared with nothing."""
    order = Study.acquired_at.desc().nulls_last(), Study.id.desc()
    return db.scalars(sa.select(Study).filter_by(patient_pk=patient_pk).order_by(*order)).all()


def precedes(one: Study, other: Study) -> bool:
    return bool(one.acquired_at and other.acquired_at and one.acquired_at < other.acquired_at)


def earlier(db: Session, study: Study) -> list[Study]:
    return [each for each in of_patient(db, study.patient_pk) if precedes(each, study)]


def shows_chest(study: Study) -> bool:
    return _lung_ml(study) >= CHEST_ML


def _lung_ml(study: Study) -> float:
    return max((series.lung_volume_ml or 0 for series in study.series), default=0)


def shows_whole_lungs(study: Study) -> bool:
    return any(each.lung_volume_ml and not each.lacks_some_lung for each in study.series)


def priors(db: Session, study: Study) -> list[Study]:
    return [*filter(shows_chest, earlier(db, study))]


def preferred_prior(found: Sequence[Study]) -> Study | None:
    """The first of these that shows the whole lungs, or nearly as much of them as any other."""
    enough_ml = _NEARLY_ALL * max(map(_lung_ml, found), default=0)
    return next((each for each in found if shows_whole_lungs(each) or _lung_ml(each) >= enough_ml), None)


def prior_is_awaited(db: Session, study: Study) -> bool:
    unseen = (
        series.lung_volume_ml is None and series.status in (Status.QUEUED, Status.ANALYSING)
        for each in earlier(db, study)
        for series in each.series
    )
    return any(unseen) or priors_are_coming(db, study)


def standing_reads(db: Session, study: Study) -> list[Read]:
    """Latest first: the consensus and whatever was signed after it, or else each reader's."""
    reads = (
        [] if study.is_blinded else [read for read in signed_reads(db, study) if not read.superseded][::-1]
    )
    return reads[: next((rank + 1 for rank, read in enumerate(reads) if read.consensus), None)]


def reference(series: Series) -> Series:
    """The one that is aligned for all the reconstructions of its acquisition."""
    same = [each for each in series.study.series if each.acquisition == series.acquisition]
    return preferred(same) if same else series
