"""In the worker: from a run's frozen data to a model, and to its comparison with the one in use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from lungmark.analysis import service as analyses
from lungmark.analysis.jobs import detector_of
from lungmark.analysis.tiling import blocks_of, with_planes
from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.detect.comparison import compare
from lungmark.detect.detector import Detector
from lungmark.detect.evaluation import Tally, evaluate
from lungmark.detect.examples import Case, Examples, draw_examples
from lungmark.detect.fitting import Start, fit_detector
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.problems import Gone, NotFound
from lungmark.progress import Progress
from lungmark.studies.service import Series
from lungmark.training.cohort import OPINIONS
from lungmark.training.tables import Comparison, RunSeries, TrainingRun


@dataclass(frozen=True)
class Making:
    """`between` gives the report of progress for a stretch of the run, which goes from 0 to 1."""

    site: Site
    run: TrainingRun
    training: Sequence[RunSeries]
    held_out: Sequence[RunSeries]
    between: Callable[[float, float], Progress]

    def model(self) -> analyses.Model:
        run, blobs = self.run, self.site.blobs
        with self.site.transaction() as db:
            starter = analyses.newest_starter(db) if run.profile is Profile.CONTEXT else None
        start = networks_sha256 = None
        if starter:
            parts = starter.weights_sha256, str(starter.examples_sha256)
            start = Start.from_bytes(*(analyses.model_file(blobs, part) for part in parts))
            networks_sha256 = starter.networks_sha256
        if start and networks_sha256 and run.fine_tune:
            networks_sha256, before, examples = self._fine_tuned(networks_sha256)
            start, fitting = replace(start, as_it_sees=before), self.between(0.75, 0.8)
        else:
            cases = self._cases(self.training, networks_sha256, "Labelling blocks", self.between(0, 0.2))
            examples, fitting = draw_examples((case for _, case in cases), run.seed), self.between(0.2, 0.8)
        fit = fit_detector(examples, run.profile, run.seed, fitting, run.learner, start)
        tallies = self._tallies(fit.rounds, networks_sha256, self.between(0.8, 0.9))
        by_round = (evaluate(list(each.values())) for each in tallies)
        return analyses.Model(
            profile=run.profile,
            learner=run.learner,
            weights_sha256=analyses.store_model_file(blobs, fit.detector.to_bytes()),
            networks_sha256=networks_sha256,
            threshold=fit.detector.threshold,
            synthetic=run.synthetic,
            training={
                "run_id": run.id,
                "seed": run.seed,
                "fine_tune": run.fine_tune,
                "studies": run.studies,
                "learner_reason": run.learner_reason,
                "starter_id": starter.id if starter else None,
                "series_ids": [entry.series_id for entry in self.training],
                "held_out_series_ids": [entry.series_id for entry in self.held_out],
                "rounds": [
                    {
                        "false_negative_rate": each.false_negative_rate,
                        "false_positive_rate": each.false_positive_rate,
                    }
                    for each in by_round
                    if each
                ],
                **fit.summary(examples),
            },
        )

    def comparison(self, model: analyses.Model) -> Comparison:
        with self.site.transaction() as db:
            active, starter = (
                analyses.model_in_use(db, synthetic=self.run.synthetic),
                analyses.newest_starter(db),
            )
        models = [model, active] if starter.id in (model.id, active.id) else [model, active, starter]
        tallies = [
            self._tallies(
                [detector_of(self.site.blobs, each)], each.networks_sha256, self.between(at, at + 0.03)
            )[0]
            for each, at in zip(models, (0.9, 0.93, 0.96), strict=False)
        ]
        shared = [series_id for series_id in tallies[0] if all(series_id in each for each in tallies)]
        compared = compare(*([each[series_id] for series_id in shared] for each in tallies))
        return Comparison(
            run_id=self.run.id, active_id=active.id, synthetic=self.run.synthetic, **asdict(compared)
        )

    def _fine_tuned(self, starters_sha256: str) -> tuple[str, Examples, Examples]:
        """The hash of the new networks, and the same rows with the starter's features and with new ones."""
        # PyTorch takes a second and 200 MB to import.
        from lungmark.detect.adapting import adapted
        from lungmark.detect.context.describing import Describer

        starter = Describer.from_bytes(analyses.model_file(self.site.blobs, starters_sha256))
        before, planes, progress = [], [], self.between(0, 0.4)
        for done, entry in enumerate(self.training):
            progress("Reading the scans", done, len(self.training))
            with suppress(Gone, NotFound):
                if seen := with_planes(self.site, entry.series_id, starter):
                    before.append(self._case(entry, Profile.CONTEXT, seen[0]))
                    planes.append(seen[1])
        networks, after = adapted(starter, before, planes, self.run.seed, self.between(0.4, 0.75))
        sha256 = analyses.store_model_file(self.site.blobs, networks)
        return sha256, draw_examples(before, self.run.seed), draw_examples(after, self.run.seed)

    def _tallies(
        self, detectors: Sequence[Detector], networks_sha256: str | None, progress: Progress
    ) -> list[dict[int, Tally]]:
        """For each detector, those of the held-out scans by series."""
        tallies: list[dict[int, Tally]] = [{} for _ in detectors]
        for series_id, case in self._cases(
            self.held_out, networks_sha256, "Measuring on held-out patients", progress
        ):
            for detector, its_own in zip(detectors, tallies, strict=True):
                its_own[series_id] = Tally.of(detector, case)
        return tallies

    def _cases(
        self, entries: Sequence[RunSeries], networks_sha256: str | None, stage: str, progress: Progress
    ) -> Iterator[tuple[int, Case]]:
        """By series, those that show lungs and are still here. They are tiled now if need be."""
        profile = Profile.CONTEXT if networks_sha256 else Profile.PAPER
        for done, entry in enumerate(entries):
            progress(stage, done, len(entries))
            with suppress(Gone, NotFound):
                if (blocks := blocks_of(self.site, entry.series_id, networks_sha256)) is not None:
                    yield entry.series_id, self._case(entry, profile, blocks)

    def _case(self, entry: RunSeries, profile: Profile, blocks: LungBlocks) -> Case:
        with self.site.transaction() as db:
            series = find(db, Series, entry.series_id)
            patient = series.study.patient_pk
        return Case(patient, series.geometry, profile, blocks, OPINIONS.validate_python(entry.opinions))
