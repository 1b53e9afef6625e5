"""Keeping a reader's answers."""

from dataclasses import asdict

from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.core.database import find
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.sphere import Sphere
from lungmark.problems import Conflict, Invalid
from lungmark.reading import service as reading
from lungmark.reporting import exams
from lungmark.reporting.schemas import Answers, Present, Same, Unseen
from lungmark.reporting.sightings import sighting
from lungmark.reporting.tables import Worksheet
from lungmark.reports.contents import Sighting
from lungmark.studies.service import Series, StoredVolume, Study


def answers_of(db: Session, read: reading.Read) -> tuple[Answers, dict[str, Sighting]]:
    """An amendment starts from those of the read that it amends."""
    sheet = db.get(Worksheet, read.id)
    if sheet is None:
        return answers_of(db, find(db, reading.Read, read.amends_id)) if read.amends_id else (Answers(), {})
    return Answers.model_validate(sheet.answers), {
        key: Sighting.model_validate(each) for key, each in sheet.on_priors.items()
    }


def change(db: Session, blobs: Blobs, user_id: int, read_id: int, given: Answers) -> reading.Read:
    priors = exams.priors(db, find(db, Study, find(db, reading.Read, read_id).study_id))
    # Outlining takes a moment, for which other readers' saves need not wait.
    measured = {}
    for key, said in given.nodules.items():
        if isinstance(said.on_prior, Present | Unseen):
            series = find(db, Series, said.on_prior.series_id)
            if series.study not in priors:
                raise Conflict("That series is not of an earlier chest CT of this patient.")
            if isinstance(said.on_prior, Present):
                measured[key] = _measured(blobs, series, said.on_prior)

    read = reading.revise(db, user_id, read_id)
    if not given.nodules.keys() <= read.marks.keys():
        raise Conflict("That mark is not in this read. It may have been deleted in another window.")
    if given.override:
        given.override.marks_mm = sizes_of(read)
    answers, on_priors = answers_of(db, read)
    old, new = answers.model_dump(mode="json"), given.model_dump(mode="json", exclude_unset=True)
    linked = {said.on_prior.nodule_id for said in given.nodules.values() if isinstance(said.on_prior, Same)}
    for said in old["nodules"].values():
        if (said["on_prior"] or {}).get("nodule_id") in linked:
            said["on_prior"] = None
    nodules = old["nodules"] | {
        key: old["nodules"].get(key, {}) | said for key, said in new.get("nodules", {}).items()
    }
    unmatched = {
        name: said
        for name, said in (old["unmatched"] | new.get("unmatched", {})).items()
        if said and name not in linked
    }
    merged = Answers.model_validate(
        old | new | {"nodules": _latest(nodules), "unmatched": _latest(unmatched)}
    )
    sightings = {
        key: each.model_dump(mode="json")
        for key, each in (on_priors | measured).items()
        if key in merged.nodules
    }
    db.merge(Worksheet(read_id=read.id, answers=merged.model_dump(mode="json"), on_priors=sightings))
    return read


def sizes_of(read: reading.Read) -> dict[str, float]:
    return {key: round(mark.sphere.diameter_mm, 1) for key, mark in read.marks.items()}


def _latest(answers: dict[str, object]) -> dict[str, object]:
    """Those of a deleted mark are kept for an undo, but not without bound."""
    return dict(list(answers.items())[-reading.MAX_MARKS :])


def _measured(blobs: Blobs, series: Series, said: Present) -> Sighting:
    if not series.geometry.contains(said.point_mm):
        raise Invalid("That point lies outside the prior.")
    if said.diameter_mm:
        return sighting(series, Sphere(said.point_mm, said.diameter_mm), None)
    pixels = StoredVolume(blobs, series)
    if (outline := trace(pixels, said.point_mm)) is None:
        raise Invalid(
            "Nothing stands out from the lung there. Click on the nodule, or drag a circle round it."
        )
    size = measure(pixels, outline)
    return sighting(series, Sphere(size.centre_mm, max(1, size.mean_diameter_mm)), asdict(size))
