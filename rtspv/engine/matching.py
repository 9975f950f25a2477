"""The paper's idea: add the call's noise to the enrolment, and make the voice's model from that."""

import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Iterator, Sequence

import numpy as np

from rtspv.dsp.framing import LOOK_SAMPLES, RATE
from rtspv.dsp.front_end import FrontEnd, levelled
from rtspv.dsp.resample import resample_whole
from rtspv.engine.voice import Voice
from rtspv.errors import EnrollmentError
from rtspv.models.noise_grid import CLEAN, NoiseGrid
from rtspv.models.scorer import Evidence, Scorer, hear_whole

Prepared = Sequence[np.ndarray]  # a voice's vector for each scorer

_RUN_SAMPLES = 6 * LOOK_SAMPLES  # an excerpt is made of runs, each long beside the network's context
_MAX_RUNS = 40  # two minutes

_sources: weakref.WeakKeyDictionary[Voice, np.ndarray] = weakref.WeakKeyDictionary()


def source_of(voice: Voice) -> np.ndarray:
    """All of a voice's recordings at 8 kHz and at speech level 1. It is kept as long as the voice is."""
    if (source := _sources.get(voice)) is None:
        parts = [levelled(resample_whole(each.floats(), each.rate, RATE)) for each in voice.recordings]
        source = np.concatenate([np.empty(0, np.float32), *parts])
        if not len(source):
            raise EnrollmentError("the voice's recordings hold no speech", "silent")
        _sources[voice] = source
    return source


class Match:
    """A matched voice in the making, so that no one packet has to pay for it."""

    def __init__(self, cell: int, steps: Iterator[Prepared | None]) -> None:
        self.cell = cell
        self._steps = steps
        self._prepared: Prepared | None = None

    def work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self._prepared is None and time.perf_counter() < deadline:
            self._prepared = next(self._steps)

    def finish(self) -> Prepared:
        while self._prepared is None:
            self._prepared = next(self._steps)
        return self._prepared


class Matcher:
    """Prepares voices for one model, enhancer and set of scorers. Threads share it."""

    cached_matches = 1024  # of 50 kB each

    def __init__(self, model: str, enhancer: str, scorers: Sequence[Scorer], grid: NoiseGrid) -> None:
        self.enhancer, self.scorers, self.grid = enhancer, scorers, grid
        self.profile_keys = [f"{model} {enhancer} {scorer.name}" for scorer in scorers]
        self._cache: OrderedDict[tuple[str | None, str, int], Prepared] = OrderedDict()
        self._lock = threading.Lock()

    def clean(self, voice: Voice) -> Prepared:
        """The voice without added noise. It goes into `voice.profiles`, for a store to keep."""
        if not all(key in voice.profiles for key in self.profile_keys):
            sums = hear_whole([scorer.listen() for scorer in self.scorers], FrontEnd(self.enhancer), source_of(voice))
            for key, scorer, each in zip(self.profile_keys, self.scorers, sums, strict=True):
                voice.profiles[key] = scorer.prepare(each, CLEAN, None)
        return [voice.profiles[key] for key in self.profile_keys]

    def ready(self, voice: Voice, match_noise: bool) -> Prepared:
        """The clean voice, and all else done that would hold up a packet."""
        if match_noise:
            source_of(voice)
            _ = voice.digest
        return self.clean(voice)

    def cached_voices(self) -> set[tuple[str | None, str]]:
        """Names and digests."""
        with self._lock:
            return {key[:2] for key in self._cache}

    def forget(self, voices: set[tuple[str | None, str]]) -> None:
        with self._lock:
            for key in [key for key in self._cache if key[:2] in voices]:
                del self._cache[key]

    def start(self, voice: Voice, cell: int) -> Match:
        return Match(cell, self._steps(voice, cell))

    def matched(self, voice: Voice, cell: int) -> Prepared:
        return self.start(voice, cell).finish()

    def _steps(self, voice: Voice, cell: int) -> Iterator[Prepared | None]:
        """None after each small piece of work, and at last the voice."""
        clean, key = self.clean(voice), (voice.name, voice.digest, cell)
        if cell == CLEAN:
            yield clean
            return
        if (prepared := self._cache.get(key)) is None:
            evidence = [scorer.listen() for scorer in self.scorers]
            yield from self._hear(voice, cell, evidence)
            vectors = []
            for scorer, each, vector in zip(self.scorers, evidence, clean, strict=True):
                vectors.append(scorer.prepare(each.sums(whole=True), cell, vector))
                yield None
            prepared = vectors
        with self._lock:
            self._cache[key] = prepared
            self._cache.move_to_end(key)
            if len(self._cache) > self.cached_matches:
                self._cache.popitem(last=False)
        yield prepared

    def _hear(self, voice: Voice, cell: int, evidence: list[Evidence]) -> Iterator[None]:
        """Run the noisy source through the front end. Each scorer takes runs from all over it, up to its share."""
        source = source_of(voice)
        noise = self.grid.synthesise(cell, np.random.default_rng([int(voice.digest[:16], 16), cell]))
        front, loop = FrontEnd(self.enhancer), np.concatenate([noise, noise[:LOOK_SAMPLES]])
        runs = -(-len(source) // _RUN_SAMPLES)
        chosen = np.arange(min(runs, _MAX_RUNS)) * runs // min(runs, _MAX_RUNS)
        heard = [0] * len(evidence)
        yield None
        for done, run in enumerate(chosen.tolist(), start=1):
            quotas = [scorer.match_frames(cell) * done / len(chosen) for scorer in self.scorers]
            listening = [number for number, quota in enumerate(quotas) if heard[number] < quota]
            for start in range(run * _RUN_SAMPLES, min((run + 1) * _RUN_SAMPLES, len(source)), LOOK_SAMPLES):
                speech = source[start : start + LOOK_SAMPLES]
                for frames in front.looks((speech + loop[start % len(noise) :][: len(speech)]).tobytes()):
                    for number in listening:
                        heard[number] += evidence[number].accumulate(frames, front.samples())
                yield None
