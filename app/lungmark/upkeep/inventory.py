"""Which blobs the rows call for, and how to tell that each is sound."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import safetensors.numpy
import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core.blobs import unsealed
from lungmark.exchange import inbox
from lungmark.exchange.tables import ArrivedFile
from lungmark.reporting import registrations
from lungmark.reporting.tables import Registration, Stage
from lungmark.studies import originals, pixels
from lungmark.studies.service import Correction, Series, Study
from lungmark.studies.tables import Original


@dataclass(frozen=True)
class Wanted:
    """`is_sound` takes the blob's bytes. It returns something false, or raises, if they are damaged."""

    key: str
    what: str
    is_sound: Callable[[bytes], object]

    @property
    def missing(self) -> str:
        return f"{self.what} is missing: {self.key}"

    def fault_in(self, data: bytes) -> str | None:
        with suppress(Exception):
            if self.is_sound(data):
                return None
        return f"{self.what} is damaged: {self.key}"


def folders(db: Session) -> dict[str, int | None]:
    """With the study whose each is. The inbox is first, since its files are the soonest gone."""
    studies = db.execute(sa.select(Study.study_uid, Study.id).order_by(Study.id.desc()))
    return {inbox.FOLDER: None, analyses.MODEL_FOLDER: None} | {
        originals.study_folder(uid): pk for uid, pk in studies
    }


def wanted_in(db: Session, folder: str, study_id: int | None) -> list[Wanted]:
    if study_id:
        return list(_of_study(db, study)) if (study := db.get(Study, study_id)) else []
    if folder == inbox.FOLDER:
        arrived = db.scalars(sa.select(ArrivedFile))
        return [Wanted(each.key, "A received file", partial(_hashes_to, each.sha256)) for each in arrived]
    return [
        Wanted(analyses.model_key(sha256), f"A file of model {model.id}", partial(_hashes_to, sha256))
        for model in db.scalars(sa.select(analyses.Model))
        for sha256 in model.files
    ]


def _of_study(db: Session, study: Study) -> Iterator[Wanted]:
    checksums = set(db.scalars(sa.select(Original.sha256).filter_by(study_id=study.id)))
    for held in db.scalars(sa.select(Correction.files).filter_by(study_id=study.id)):
        checksums.update(held.values())
    for sha256 in checksums:
        key = originals.key_of(study.study_uid, sha256)
        yield Wanted(key, f"An original file of study {study.id}", partial(_hashes_to, sha256))
    for series in db.scalars(sa.select(Series).filter_by(study_id=study.id)).all():
        yield from _of_series(db, series, f"of series {series.id} of study {study.id}")


def _of_series(db: Session, series: Series, whose: str) -> Iterator[Wanted]:
    if not series.pixels_dropped_at:
        is_sound = partial(_unpacks_to, series.hu_sha256, series.slice_offsets)
        yield Wanted(pixels.key_of(series.folder), f"The volume {whose}", is_sound)
    for analysis in db.scalars(sa.select(analyses.Analysis).filter_by(series_id=series.id)).all():
        yield Wanted(analyses.heat_map_key(series, analysis.model_id), f"A heat map {whose}", _holds_json)
        key = analyses.blocks_key(series, analysis.model.networks_sha256)
        yield Wanted(key, f"A file of features {whose}", _holds_arrays)
    for row in db.scalars(sa.select(Registration).filter_by(series_id=series.id, stage=Stage.DONE)).all():
        yield Wanted(registrations.key_of(db, row), f"An alignment {whose}", _holds_arrays)


def _holds_json(data: bytes) -> object:
    return json.loads(unsealed(data))


def _holds_arrays(data: bytes) -> object:
    return safetensors.numpy.load(unsealed(data))


def _hashes_to(sha256: str, data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == sha256


def _unpacks_to(hu_sha256: str, offsets: list[int], data: bytes) -> bool:
    digest = hashlib.sha256()
    for start, end in pairwise(offsets):
        digest.update(pixels.hu_bytes(data[start:end]))
    return len(data) == offsets[-1] and digest.hexdigest() == hu_sha256
