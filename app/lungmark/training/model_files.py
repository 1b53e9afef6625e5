"""Models leaving a site, and arriving at one."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core.blobs import Blobs
from lungmark.detect.model_file import ModelFile, Origin

_COLUMNS = {"profile", "learner", "synthetic"}


def export_model(blobs: Blobs, model: analyses.Model) -> bytes:
    origin = Origin.model_validate(model.training | {name: getattr(model, name) for name in _COLUMNS})
    networks = analyses.model_file(blobs, model.networks_sha256) if model.networks_sha256 else b""
    return ModelFile(origin, analyses.model_file(blobs, model.weights_sha256), networks).to_bytes()


def import_model(db: Session, blobs: Blobs, data: bytes) -> analyses.Model:
    """The stored one, if the site has it already. It is not used until it is promoted."""
    file = ModelFile.from_bytes(
        data, analyses.model_file(blobs, str(analyses.newest_starter(db).networks_sha256))
    )
    identity = {
        "weights_sha256": analyses.store_model_file(blobs, file.head),
        "networks_sha256": analyses.store_model_file(blobs, file.networks) if file.networks else None,
        **file.origin.model_dump(include=_COLUMNS),
    }
    model = db.scalar(sa.select(analyses.Model).filter_by(**identity).limit(1))
    if model is None:
        training = file.origin.model_dump(exclude={"format", *_COLUMNS}) | {"imported": True, "history": []}
        db.add(model := analyses.Model(**identity, threshold=file.threshold, training=training))
        db.flush()
    return model
