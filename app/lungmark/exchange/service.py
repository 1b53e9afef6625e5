"""What other features may ask of the exchange."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.exchange import automatic, inbox
from lungmark.exchange.tables import Fetch, State
from lungmark.studies.service import Study


def priors_are_coming(db: Session, study: Study) -> bool:
    fetches = db.scalars(sa.select(Fetch).filter_by(prior_of_id=study.id)).all()
    if not fetches:
        return automatic.will_look_for_priors(db, study)
    return any(each.state is State.WAITING or inbox.is_arriving(db, each.study_uid or "") for each in fetches)
