"""Which of a read's marks is which earlier nodule, and what has become of each."""

from dataclasses import replace
from itertools import count

import numpy as np
from sqlalchemy.orm import Session

from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.guidelines.cases import Form
from lungmark.imaging.registration import Alignment, match
from lungmark.imaging.sphere import Point
from lungmark.reading.service import Mark, Read
from lungmark.reporting import exams, registrations, sightings
from lungmark.reporting.comparing import compared
from lungmark.reporting.schemas import Answers, NoduleAnswers, Place, Present, Question, Same, Unseen
from lungmark.reporting.tables import Stage
from lungmark.reports.contents import Course, Nodule, Sighting
from lungmark.reports.wording import day
from lungmark.studies.service import Series, Study


class Tracking:
    """The reader's word goes before the alignment's. "New" and "gone" are the reader's word alone."""

    def __init__(
        self, db: Session, site: Site, read: Read, answers: Answers, on_priors: dict[str, Sighting]
    ) -> None:
        self._db, self._site, self._answers, self._on_priors = db, site, answers, on_priors
        self._alignments: dict[int, Alignment | None] = {}
        self.study = find(db, Study, read.study_id)
        self.earlier = exams.earlier(db, self.study)
        self.priors = [*filter(exams.shows_chest, self.earlier)]
        self.last_reads = sightings.last_reads(db, self.earlier)
        self.prior = exams.preferred_prior(self.priors)
        self.places: dict[str, Place] = {}
        self.questions: list[Question] = []
        self.aligning = self.is_misaligned = False

        reported = sightings.known_nodules(db, self.earlier, self.last_reads)
        known = {each.id: each for each in reported if each.course is not Course.GONE}
        given = max([sightings.last_number(db, self.earlier), *(each.number for each in reported)])
        links, numbers = self._links(list(read.marks.values()), known), count(given + 1)
        nodules = [
            self._followed(mark, known.pop(links[key]))
            if key in links
            else self._unlinked(mark, next(numbers))
            for key, mark in read.marks.items()
        ]
        self.nodules = sorted([*nodules, *map(self._unmatched, known.values())], key=lambda each: each.number)
        self.last_number = max([given, *(each.number for each in nodules)])

    def _links(self, marks: list[Mark], known: dict[str, Nodule]) -> dict[str, str]:
        links: dict[str, str] = {}
        for mark in marks:
            said = self._said(mark)
            if isinstance(said, Same) and said.nodule_id in known and said.nodule_id not in links.values():
                links[mark.key] = said.nodule_id
        for series in {exams.reference(find(self._db, Series, mark.series_id)) for mark in marks}:
            free = [
                mark
                for mark in marks
                if mark.acquisition == series.acquisition and not self._is_answered(mark, links)
            ]
            expected = {
                name: replace(last.sphere, centre_mm=_point(alignment.to_current(last.point_mm)))
                for name, nodule in known.items()
                if name not in links.values()
                and not self._answers.unmatched.get(name)
                and (alignment := self._alignment(series.id, (last := nodule.sightings[0]).series_id))
                and alignment.is_trustworthy
            }
            for one, other in match([mark.sphere for mark in free], [*expected.values()]).items():
                links[free[one].key] = [*expected][other]
        return links

    def _followed(self, mark: Mark, before: Nodule) -> Nodule:
        nodule = sightings.as_first_seen(self._db, mark, before.number)
        assert nodule.now
        last = before.sightings[0]
        nodule.id, nodule.lobe = before.id, nodule.lobe or before.lobe
        # The type can change, so it is asked for again if the outline suggests another.
        if nodule.now.type is None and last.type == (mark.measurements or {}).get("suggested_type"):
            nodule.now.type = last.type
        self._place(nodule, last.point_mm, last.series_id)
        compared(self._site, nodule, before.sightings)
        # Secretions that are still there, or something benign that grows, must be looked at afresh.
        if before.form is Form.ORDINARY or not (
            before.form is Form.SECRETIONS or nodule.course is Course.GROWING
        ):
            nodule.form = before.form
        return nodule

    def _unlinked(self, mark: Mark, number: int) -> Nodule:
        nodule, said = sightings.as_first_seen(self._db, mark, number), self._said(mark)
        if (prior := self.prior) is None:
            return nodule
        if isinstance(said, Present) and self._holds(said):
            then = self._on_priors[mark.key]
            self._place(nodule, then.point_mm, then.series_id)
            return compared(self._site, nodule, [then])
        alignment = self._alignment(mark.series_id, prior.primary.id)
        self._place(
            nodule, _point(alignment.to_prior(mark.sphere.centre_mm)) if alignment else None, prior.primary.id
        )
        if isinstance(said, Unseen) and self._holds(said):
            nodule.course = Course.NEW if said.verdict == "absent" else Course.FIRST_SEEN
        else:
            nodule.course = Course.UNCONFIRMED
            self._ask(nodule, "on_prior", f"Is nodule {number} on the exam of {day(prior.acquired_at)}?")
        return nodule

    def _unmatched(self, before: Nodule) -> Nodule:
        last, series_id = before.sightings[0], self.study.primary.id
        course = Course(self._answers.unmatched.get(before.id) or Course.UNCONFIRMED)
        kept = before.model_dump(include={"id", "number", "lobe", "side", "form"})
        nodule, alignment = (
            Nodule(**kept, course=course, earlier=before.sightings),
            self._alignment(series_id, last.series_id),
        )
        expected_mm = _point(alignment.to_current(last.point_mm)) if alignment else None
        self.places[nodule.id] = Place(
            point_mm=expected_mm,
            series_id=series_id,
            prior_point_mm=last.point_mm,
            prior_series_id=last.series_id,
        )
        if course is Course.UNCONFIRMED:
            self._ask(
                nodule, "unmatched", f"Nodule {nodule.number} of {day(last.date)} has no mark. Is it gone?"
            )
        return nodule

    def _said(self, mark: Mark) -> object:
        return self._answers.nodules.get(mark.key, NoduleAnswers()).on_prior

    def _is_answered(self, mark: Mark, links: dict[str, str]) -> bool:
        said = self._said(mark)
        if isinstance(said, Present | Unseen):
            return self._holds(said)
        return mark.key in links or not (said is None or isinstance(said, Same))

    def _holds(self, said: Present | Unseen) -> bool:
        """That a nodule is not on one prior says nothing of another that has taken its place."""
        about = find(self._db, Series, said.series_id).study_id
        priors = self.priors if isinstance(said, Present) else filter(None, [self.prior])
        return about in (each.id for each in priors)

    def _alignment(self, series_id: int, prior_id: int) -> Alignment | None:
        row = registrations.asked_for(
            self._db, find(self._db, Series, series_id), find(self._db, Series, prior_id)
        )
        if row.id not in self._alignments:
            alignment = self._alignments[row.id] = registrations.alignment_of(self._db, self._site.blobs, row)
            self.aligning |= row.stage is Stage.WAITING
            self.is_misaligned |= row.stage is Stage.FAILED or bool(
                alignment and not alignment.is_trustworthy
            )
        return self._alignments[row.id]

    def _place(self, nodule: Nodule, prior_mm: Point | None, prior_id: int) -> None:
        assert nodule.now
        self.places[nodule.id] = Place(
            point_mm=nodule.now.point_mm,
            series_id=nodule.now.series_id,
            prior_point_mm=prior_mm,
            prior_series_id=prior_id,
        )

    def _ask(self, nodule: Nodule, name: str, text: str) -> None:
        self.questions.append(Question(name=name, text=text, nodule_id=nodule.id))


def _point(values: np.ndarray) -> Point:
    x, y, z = values.round(2).tolist()
    return x, y, z
