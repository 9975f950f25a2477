"""Hears a call once, and scores it at every look against many voices: what each one's stream would have seen."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.framing import LOOK_SECONDS, RATE
from rtspv.engine.listener import Listener, Segment
from rtspv.engine.matching import Matcher
from rtspv.engine.setup import Tally, ratio
from rtspv.engine.takeover import Watch
from rtspv.engine.turns import compare_parts, windows_of
from rtspv.engine.voice import Recording, Voice
from rtspv.errors import EnrollmentError
from rtspv.lab.conditions import Condition, Treatment
from rtspv.lab.trials import Test, Trials, claiming
from rtspv.lab.workers import Report, in_parallel
from rtspv.models.calibration import MAX_SPEECH_SECONDS, Calibration, Quality

LAB_CACHED_MATCHES = 8192
_BATCH_LOOKS = 128  # their vectors are scored together, then dropped


class Look(NamedTuple):
    """`scores` has a row for each scorer and a column for each voice. A `closed` segment is not judged alone."""

    seconds: float
    speech_seconds: float
    closed: bool
    quality: Quality
    scores: np.ndarray
    may_decide: bool


class Trace(NamedTuple):
    """The last two are only there if they were asked for."""

    test: Test
    looks: list[Look]
    watched: list[Look]  # by a continuous stream, for the first true claim
    parts: tuple[list[float], Quality] | None  # of the call, if it were an enrolment

    @property
    def true(self) -> np.ndarray:
        return np.array(list(self.test.claims.values()))

    def ratios(self, calibration: Calibration | None, scorers: list[int] | slice = slice(None)) -> "Course":
        tally, judged, llrs = Tally(), [], []
        for look in self.looks:
            llr = ratio(calibration, look.scores[scorers], look.quality)
            if look.closed:
                tally.add(llr, look.quality.speech_seconds)
            else:
                judged.append((look.seconds, look.speech_seconds, look.may_decide))
                llrs.append(tally.with_open(llr, look.quality.speech_seconds) + np.zeros(len(self.test.claims)))
        seconds, speech, may_decide = np.array(judged).T
        in_time = np.concatenate([[True], speech[:-1] < MAX_SPEECH_SECONDS])
        return Course(seconds, np.array(llrs), (may_decide > 0) & in_time)


class Course(NamedTuple):
    """A ratio for each look and claim, and which looks may give a verdict."""

    seconds: np.ndarray
    llrs: np.ndarray
    deciding: np.ndarray

    def verdicts(self, thresholds: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        """For each claim 1, -1 or 0 for accept, reject or undecided; and when."""
        (reject, accept), claims = thresholds, np.arange(self.llrs.shape[1])
        crossed = np.where(self.llrs >= accept, 1, np.where(self.llrs <= reject, -1, 0)) * self.deciding[:, None]
        first = np.where(crossed.any(axis=0), np.abs(crossed).argmax(axis=0), -1)
        return crossed[first, claims], self.seconds[first]


class Tracer:
    """Runs one set of trials under any number of conditions."""

    def __init__(self, matcher: Matcher, match_noise: bool, trials: Trials, seed: int, report: Report) -> None:
        matcher.cached_matches = LAB_CACHED_MATCHES
        self._matcher, self._match_noise, self._trials = matcher, match_noise, trials
        self._seed, self._report = seed, report
        self._voices: dict[Treatment, dict[str, Voice]] = {}

    def voices(self, treatment: Treatment) -> dict[str, Voice]:
        """The enrolments that hold any speech. They need not pass the checks of `enroll`."""

        def enrol(name: str) -> Voice | None:
            rng, recordings = self._rng("enrolment", name), self._trials.enrolments[name].recordings
            voice = Voice(tuple(Recording(treatment(samples, rng), RATE) for samples in recordings))
            try:
                self._matcher.clean(voice)
            except EnrollmentError:
                return None
            return voice

        if treatment not in self._voices:
            names = list(self._trials.enrolments)
            voices = zip(names, in_parallel(enrol, names, self._report, "enrolling"), strict=True)
            self._voices[treatment] = {name: voice for name, voice in voices if voice}
        return self._voices[treatment]

    def traces(self, condition: Condition, watch: bool = False) -> Iterator[Trace]:
        voices = self.voices(condition.enrolment)

        def trace(job: tuple[int, Test]) -> Trace:
            number, test = job
            rng = self._rng(condition.name, str(number))
            data = condition.test(test.samples, rng).tobytes()
            true = [voices[name] for name, true in test.claims.items() if true and watch]
            looks = self._score(self._hear(data), [voices[name] for name in test.claims], rng)
            parts = compare_parts(self._matcher, windows_of(self._matcher, data, RATE)) if watch else None
            return Trace(test, looks, list(self._watch(data, true[0])) if true else [], parts)

        tests = enumerate(claiming(self._trials.tests, set(voices)))
        return in_parallel(trace, tests, self._report, condition.name)

    def _rng(self, *names: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, *(zlib.crc32(ascii(name).encode()) for name in names)])

    def _hear(self, data: bytes) -> Iterator[tuple[Look, Segment]]:
        listener = Listener(self._matcher, self._match_noise, RATE, FLOAT32)
        for _ in listener.front.looks(data):
            if closed := listener.look():
                yield _unscored(listener, closed)._replace(closed=True), closed
            yield _unscored(listener, segment := listener.segment()), segment
        listener.look(last=True)
        yield _unscored(listener, segment := listener.segment())._replace(seconds=len(data) / 4 / RATE), segment

    def _score(
        self, heard: Iterator[tuple[Look, Segment]], voices: Sequence[Voice], rng: np.random.Generator
    ) -> list[Look]:
        scored: list[Look] = []
        for cell, run in itertools.groupby(heard, lambda each: each[1].cell):
            # In a random order, or two threads that need one cell would both make every match.
            matched = {
                int(number): self._matcher.matched(voices[number], cell) for number in rng.permutation(len(voices))
            }
            by_scorer = [
                np.array(vectors).T for vectors in zip(*map(matched.__getitem__, range(len(voices))), strict=True)
            ]
            while batch := list(itertools.islice(run, _BATCH_LOOKS)):
                calls = zip(*(segment.vectors for _, segment in batch), strict=True)
                scores = np.stack([np.array(call) @ each for call, each in zip(calls, by_scorer, strict=True)], axis=1)
                scored += [look._replace(scores=each) for (look, _), each in zip(batch, scores, strict=True)]
        return scored

    def _watch(self, data: bytes, voice: Voice) -> Iterator[Look]:
        """As if the call had been accepted at the first look that allows it."""
        listener, watch = Listener(self._matcher, self._match_noise, RATE, FLOAT32), None
        for _ in listener.front.looks(data):
            listener.look()
            if watch and (views := watch.look()):
                scores = np.array(views.scores(self._matcher.matched(voice, listener.cell)))
                yield _unscored(listener, views.recent)._replace(scores=scores)
            elif not watch and listener.may_decide:
                watch = Watch(listener)


def _unscored(listener: Listener, segment: Segment) -> Look:
    seconds = listener.looks * LOOK_SECONDS
    return Look(seconds, listener.speech_seconds, False, segment.quality, np.empty(0), listener.may_decide)
