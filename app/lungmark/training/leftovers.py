"""Removing what runs stored on their way to a model that they never made."""

from datetime import timedelta

import sqlalchemy as sa

from lungmark.analysis import service as analyses
from lungmark.core.database import now
from lungmark.core.site import Site
from lungmark.studies.service import Series
from lungmark.training.tables import RunSeries, TrainingRun


def remove_leftovers(site: Site) -> None:
    """Model files that no model names, and the features that they made of held-out scans."""
    settled = site.blobs.sizes(analyses.MODEL_FOLDER, now() - timedelta(hours=1))
    with site.transaction() as db:
        if db.scalar(sa.select(sa.exists().where(TrainingRun.finished_at.is_(None)))):
            return
        named = {sha256 for model in db.scalars(sa.select(analyses.Model)) for sha256 in model.files}
        left = set(map(analyses.sha256_in, settled)) - named
        tuned_on = sa.select(RunSeries.series_id).filter_by(held_out=True).join(TrainingRun)
        in_vain = Series.id.in_(tuned_on.filter_by(fine_tune=True, model_id=None))
        series = db.scalars(sa.select(Series).where(in_vain)).all()
    for sha256 in left:
        site.blobs.delete(
            [*(analyses.blocks_key(each, sha256) for each in series), analyses.model_key(sha256)]
        )
