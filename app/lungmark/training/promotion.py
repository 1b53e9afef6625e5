"""Putting a model into use, on the strength of its comparison, and taking that back."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core.database import find, newest, now, page_of
from lungmark.problems import Conflict
from lungmark.studies import service as studies
from lungmark.training.tables import Comparison, Promotion


def latest_comparison(db: Session, model_id: int) -> Comparison | None:
    return newest(db, Comparison, Comparison.model_id == model_id)


def obstacle(db: Session, comparison: Comparison | None) -> str | None:
    """Why a promotion would take an override."""
    synthetic = not studies.has_real_studies(db)
    in_use = analyses.model_in_use(db, synthetic=synthetic).id
    if comparison is None or (comparison.active_id, comparison.synthetic) != (in_use, synthetic):
        return f"It has not been compared with model {in_use}, which is in use, on this site's patients."
    if comparison.verdict.passes:
        return None
    return f'The verdict is "{comparison.verdict.in_words}". {comparison.reason}'


def promote(db: Session, user_id: int | None, model_id: int, override: str | None = None) -> Promotion:
    """With no user, it is the site's policy that promotes."""
    replaced = analyses.lock_active(db)
    model = find(db, analyses.Model, model_id)
    if model.active:
        raise Conflict(f"Model {model.id} is already the active one.")
    analyses.require_usable(db, model)
    comparison = latest_comparison(db, model.id)
    if (overridden := obstacle(db, comparison)) and not override:
        raise Conflict(f"{overridden} To promote model {model.id} all the same, give a reason as `override`.")
    analyses.activate(db, model.id)
    promotion = Promotion(
        model_id=model.id,
        replaced_id=replaced.id,
        user_id=user_id,
        comparison_id=comparison and comparison.id,
        override=override if overridden else None,
    )
    db.add(promotion)
    db.flush()
    return promotion


def roll_back(db: Session, user_id: int, model_id: int | None) -> Promotion:
    active = analyses.lock_active(db)
    if model_id not in (None, active.id):
        raise Conflict(f"Model {model_id} is not the active one. It may have been rolled back already.")
    promotion = newest(db, Promotion, Promotion.rolled_back_at.is_(None))
    if promotion is None or promotion.model_id != active.id:
        raise Conflict(f"There is nothing to roll back: no promotion made model {active.id} active.")
    replaced = find(db, analyses.Model, promotion.replaced_id)
    # While a model of synthetic chests was active, real ones were the starter's to judge.
    is_unusable = replaced.synthetic and studies.has_real_studies(db)
    analyses.activate(db, (analyses.newest_starter(db) if is_unusable else replaced).id)
    promotion.rolled_back_at, promotion.rolled_back_by = now(), user_id
    return promotion


def list_promotions(db: Session, limit: int, offset: int) -> tuple[Sequence[Promotion], int]:
    return page_of(db, sa.select(Promotion).order_by(Promotion.id.desc()), limit, offset)
