"""Taking the model that ships with Lungmark into a site."""

import sqlalchemy as sa

from lungmark.analysis import service
from lungmark.analysis.tables import Model
from lungmark.core.assets import MODELS
from lungmark.core.database import take_turns
from lungmark.core.site import Site
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.detect.starter import Starter


def install_starter(site: Site) -> None:
    """Store it, once. It becomes active unless the site has a model of its own for real studies in use.

    The site keeps its own copy, so that its models still work when a later release ships other weights.
    """
    starter = Starter.read(MODELS)
    with site.transaction() as db:
        take_turns(db, "models")
        if db.scalar(sa.select(Model.id).filter_by(starter_sha256=starter.sha256())):
            return
        model = Model(
            profile=Profile.CONTEXT,
            learner=Learner.PL_TRI_TRAINING,
            weights_sha256=service.store_model_file(site.blobs, starter.head),
            networks_sha256=service.store_model_file(site.blobs, starter.networks),
            examples_sha256=service.store_model_file(site.blobs, starter.examples),
            starter_sha256=starter.sha256(),
            synthetic=False,
            **starter.record,
        )
        db.add(model)
        db.flush()
        active = service.active_model(db)
        if active is None or active.starter or active.synthetic:
            service.activate(db, model.id)
