"""One new site, played once: it marks some patients, trains, compares, and meets unseen lungs."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.retraining.exams import PATIENTS, read_exams
from benchmarks.retraining.patients import Patient
from benchmarks.retraining.reporting import FINE_TUNED
from lungmark.core.assets import MODELS
from lungmark.detect import froc
from lungmark.detect.adapting import adapted
from lungmark.detect.comparison import compare
from lungmark.detect.context.describing import Describer
from lungmark.detect.evaluation import Tally, evaluate
from lungmark.detect.examples import MAX_UNREAD_TO_TUNE, draw_examples
from lungmark.detect.fitting import Start, fit_detector
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.detect.starter import Starter
from lungmark.progress import unwatched

SEEDS = range(len(PATIENTS["test"]))
NODULES_A_PATIENT = 2
RATES = (1, 2, 4)

_HELD_OUT_LUNGS = 2
# With fewer, hardly any model could pass, and the comparison would go untested.
_HELD_OUT_NODULES = 4
_STARTER = Starter.read(MODELS)
_START = Start.from_bytes(_STARTER.head, _STARTER.examples)

_exams = cache(read_exams)


class NewSite:
    """The seed chooses the lungs to report on. They, the hold-out and training share no lung or nodule."""

    def __init__(self, folder, seed, wrong):
        exams, random = _exams(folder), np.random.default_rng(seed)
        unseen, *others = np.roll(PATIENTS["test"], -seed)
        training = [*others[_HELD_OUT_LUNGS:], *PATIENTS["validation"]]

        def patients(lungs, nodules):
            made = [
                (owner, Patient.of(exam, nodules, random, wrong))
                for owner, name in enumerate(lungs)
                for exam in exams[name]
            ]
            return [made[row] for row in random.permutation(len(made))]

        self.seed, self.archive = seed, patients(training, NODULES_A_PATIENT)
        self.held_out = [patient for _, patient in patients(others[:_HELD_OUT_LUNGS], _HELD_OUT_NODULES)]
        self.unseen = [Patient.of(exam, len(exam.nodules), random) for exam in exams[unseen]]

    def mark_next_first(self):
        self.archive.sort(key=lambda each: -_START.detector.disagreement(each[1].blocks().features))

    def trained(self, method, marked):
        """Patients who share lungs count as one in cross-validation. HD-PAN gets no signed read."""
        learner = Learner.PL_TRI_TRAINING if method == FINE_TUNED else Learner(method)
        cases = [
            patient.case(owner, marked=place < marked, signed=learner.needs_negatives)
            for place, (owner, patient) in enumerate(self.archive)
        ]
        start, describer = _START, None
        if method == FINE_TUNED:
            cases = cases[: marked + MAX_UNREAD_TO_TUNE]
            start = replace(_START, as_it_sees=draw_examples(cases, self.seed))
            planes = [patient.planes() for _, patient in self.archive[: len(cases)]]
            networks, cases = adapted(
                Describer.from_bytes(_STARTER.networks), cases, planes, self.seed, unwatched
            )
            describer = Describer.from_bytes(networks)
        examples = draw_examples(cases, self.seed)
        detector = fit_detector(examples, Profile.CONTEXT, self.seed, learner=learner, start=start).detector
        return lambda number, patient: Tally.of(detector, patient.case(number, describer=describer))

    def measured(self, judge):
        verdict = compare(
            *([each(*one) for one in enumerate(self.held_out)] for each in (judge, _starter))
        ).verdict
        new, old = ([each(*one) for one in enumerate(self.unseen)] for each in (judge, _starter))
        wanted = np.interp(RATES, *froc.curve([tally.outcome for tally in old]))
        return {"verdict": verdict, "new": _figures(new, wanted), "starter": _figures(old, wanted)}


def play(wanted):
    folder, seed, method, marked, variant = wanted
    site = NewSite(folder, seed, wrong=0.1 if variant == "wrong" else 0)
    if variant == "next":
        site.mark_next_first()
    setting = {"site": folder.name, "seed": seed, "method": method, "marked": marked, "variant": variant}
    return setting | site.measured(site.trained(method, marked))


def _starter(number, patient):
    return Tally.of(_START.detector, patient.case(number))


def _figures(tallies, sensitivities):
    """`false` is what it takes, in false findings a scan, to reach each of those sensitivities."""
    outcomes = [tally.outcome for tally in tallies]
    rates, found = froc.curve(outcomes)
    reached = np.searchsorted(found, sensitivities - 1e-9).clip(max=len(found) - 1)
    at_threshold = evaluate(tallies)
    return {
        "cpm": at_threshold.cpm,
        "false": rates[reached].tolist(),
        "found": at_threshold.nodules_found / at_threshold.nodules,
        "shown_false": at_threshold.false_findings_per_scan,
    }
