"""The inputs and the clocks that the speed benchmarks share."""

import dataclasses
import functools
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rtspv
from bench.peers import campplus_file
from bench.protocols import voices_of
from rtspv.dsp.decode import G711, MULAW
from rtspv.dsp.framing import RATE
from rtspv.lab.conditions import Treatment, noisy, white
from rtspv.lab.trials import Trials

CALLS = 20
GMM, DEFAULT, CAMPPLUS, FUSED = "GMM alone", "default", "campplus", "campplus, fused"


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def least_seconds(job: Callable[[], object], rounds: int = 5) -> float:
    return min(seconds_of(job) for _ in range(rounds))


def least_in_turns(jobs: dict[object, Callable[[], object]], rounds: int = 5) -> dict[object, float]:
    """The jobs take turns, so that a busy moment does not fall on one alone."""
    times = np.min([[seconds_of(job) for job in jobs.values()] for _ in range(rounds)], axis=0)
    return dict(zip(jobs, times.tolist(), strict=True))


def scorers_of(engine: str) -> list[str]:
    built_in = {GMM: ["gmm"], CAMPPLUS: []}.get(engine, ["gmm", "network"])
    return [*built_in, campplus_file()] if engine in (CAMPPLUS, FUSED) else built_in


def undeciding(engine: str = DEFAULT) -> rtspv.Verifier:
    """It does all its work at every look, and never stops."""
    verifier = rtspv.Verifier(scorers=scorers_of(engine))
    verifier.thresholds = -math.inf, math.inf
    verifier.warm_up()
    return verifier


def steady(snr_db: float) -> Treatment:
    return noisy(white, snr_db)


def calls_of(trials: Trials, noise: Treatment) -> list[tuple[rtspv.Voice, np.ndarray]]:
    """Different voices with 30 s enrolled, each with a call of 25 s."""
    voices, rng = voices_of(trials.cut(30, None)), np.random.default_rng(0)
    tests = {test.speaker: test for test in trials.tests if test.speaker in voices}
    return [(voices[name], noise(tests[name].samples, rng)) for name in list(tests)[:CALLS]]


def as_stored(verifier: rtspv.Verifier, voice: rtspv.Voice) -> rtspv.Voice:
    """As a store would give it: with its profiles, and nothing cached."""
    verifier.setup.matcher.clean(voice)
    verifier.setup.matcher.forget(verifier.setup.matcher.cached_voices())
    return dataclasses.replace(voice)


def as_mulaw(samples: np.ndarray) -> bytes:
    order = np.argsort(G711[MULAW])
    return order[np.searchsorted(G711[MULAW][order], samples).clip(max=255)].astype(np.uint8).tobytes()


def cut(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


@functools.cache
def scratch() -> tempfile.TemporaryDirectory:
    """Deleted when the run ends."""
    return tempfile.TemporaryDirectory()


def store_of(count: int, trials: Trials) -> Path:
    """Only their vectors differ, which is all that a search reads of most. Each has 2 s of audio."""
    folder = Path(scratch().name, f"{count} voices")
    if not folder.exists():
        matcher, rng, store = rtspv.Verifier().setup.matcher, np.random.default_rng(0), rtspv.Store(folder)
        voice, samples = calls_of(trials, steady(60))[0]
        short = rtspv.Voice((rtspv.Recording.of(np.round(samples[RATE : 3 * RATE] * 32768) / 32768, RATE),))
        key, vector = matcher.profile_keys[-1], matcher.clean(voice)[-1]
        for number in range(count):
            store.save(str(number), dataclasses.replace(short, profiles={key: rng.permutation(vector)}))
    return folder
