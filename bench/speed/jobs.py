"""Whole jobs through the Python API, beside the other verifiers."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rtspv
from bench.peers import Resemblyzer, Sherpa
from bench.protocols import print_table
from bench.speed.plot import draw
from bench.speed.timing import (
    CAMPPLUS,
    DEFAULT,
    FUSED,
    GMM,
    as_stored,
    calls_of,
    least_in_turns,
    least_seconds,
    scratch,
    seconds_of,
    steady,
    store_of,
    undeciding,
)
from rtspv.dsp.framing import LOOK_SAMPLES, RATE
from rtspv.dsp.resample import resample_whole
from rtspv.lab.conditions import untouched
from rtspv.lab.trials import Trials

JOBS = ("enrolling 30 s", "a whole call of 5 s", "a live call of 10 s")
PEER_RATE, PEER_CALLS = 16000, 5
PLOT = Path(__file__).parents[2] / "docs" / "speed.svg"


def peers(corpus: Path, trials: Trials) -> None:
    """At 5 dB SNR, with nothing cached. Live, a peer embeds all that it has heard every 0.5 s.

    The peers are given audio at their own rate, and are not charged for resampling it.
    """
    calls = calls_of(trials, steady(5))

    def ours(verifier: rtspv.Verifier, voice: rtspv.Voice, samples: np.ndarray) -> list[float]:
        def live(stream: rtspv.Stream) -> None:
            for packet in packets:
                stream.push(packet)
            stream.finish()

        packets = samples[: 10 * RATE].reshape(-1, RATE // 50)
        times, stored = (
            [seconds_of(lambda: verifier.enroll(voice.recordings[0].samples, RATE))],
            as_stored(verifier, voice),
        )
        times.append(seconds_of(lambda: verifier.verify(stored, samples[: 5 * RATE], RATE)))
        stored = as_stored(verifier, voice)
        return [*times, seconds_of(lambda: live(verifier.stream(stored)))]

    def theirs(embed: Callable[[np.ndarray, int], object], voice: rtspv.Voice, samples: np.ndarray) -> list[float]:
        enrolment, call = (resample_whole(each, RATE, PEER_RATE) for each in (voice.recordings[0].floats(), samples))
        pieces = [enrolment], [call[: 5 * PEER_RATE]], [call[: looks * PEER_RATE // 2] for looks in range(1, 21)]
        return [seconds_of(lambda job=job: [embed(piece, PEER_RATE) for piece in job]) for job in pieces]

    def milliseconds(run: Callable[..., list[float]], count: int) -> np.ndarray:
        return 1e3 * np.mean([run(*call) for call in calls[: count + 1]][1:], axis=0)  # the first warms up

    times = {
        f"rtspv, {engine}": milliseconds(functools.partial(ours, undeciding(engine)), 2 * PEER_CALLS)
        for engine in (GMM, DEFAULT, CAMPPLUS, FUSED)
    }
    times |= {
        each.name: milliseconds(functools.partial(theirs, each().embed), PEER_CALLS) for each in (Resemblyzer, Sherpa)
    }
    print_table("Mean ms for each job.", ["", *JOBS], ([name, *row] for name, row in times.items()))
    draw(PLOT, JOBS, times)


def features(corpus: Path, trials: Trials) -> None:
    verifier, calls, folder = undeciding(), calls_of(trials, untouched), Path(scratch().name)
    (voice, samples), store = calls[0], rtspv.Store(folder / "features")
    enrolment, voices = voice.recordings[0].floats(), [voice for voice, _ in calls]
    jobs = {
        "Verifier()": rtspv.Verifier,
        "enroll, 30 s": lambda: verifier.enroll(enrolment, RATE),
        "enroll, 300 s": lambda: verifier.enroll(np.tile(enrolment, 10), RATE),
        "extend, 30 s by 30": lambda: rtspv.Verifier().extend(voice, enrolment, RATE),
        "match 30 s to a noise": lambda: verifier.setup.matcher.matched(as_stored(verifier, voice), 3),
        "score, 25 s against 1 voice": lambda: verifier.score(voices[:1], samples, RATE),
        f"score, 25 s against {len(voices)} voices": lambda: verifier.score(voices, samples, RATE),
        "Store.save, 30 s": lambda: store.save("a", voice, replace=True),
        "Store.load, 30 s": lambda: store.load("a"),
    }
    print_table("Least ms.", ["", "ms"], ([name, 1e3 * least_seconds(job)] for name, job in jobs.items()))


def search(corpus: Path, trials: Trials) -> None:
    verifier, (_, samples) = undeciding(), calls_of(trials, untouched)[0]

    def row(count: int) -> list[object]:
        folder = store_of(count, trials)
        loading, call = (
            least_seconds(lambda: verifier.search(rtspv.Store(folder))),
            verifier.search(rtspv.Store(folder)),
        )
        call.thresholds = verifier.thresholds
        looks = [seconds_of(functools.partial(call.push, look)) for look in np.split(samples[: 40 * LOOK_SAMPLES], 40)]
        return [count, 1e3 * loading, 1e3 * np.mean(looks), 1e3 * max(looks)]

    print_table("A search, in ms.", ["voices", "to load", "a look: mean", "worst"], map(row, (1, 1000, 10_000)))


def many_calls(corpus: Path, trials: Trials) -> None:
    verifier, calls = undeciding(), calls_of(trials, steady(10))

    def at_once(count: int) -> None:
        streams = [(verifier.stream(voice), samples) for voice, samples in calls * (count // len(calls))]
        for start in range(0, 5 * RATE, 160):
            for stream, samples in streams:
                stream.push(samples[start : start + 160])

    seconds = least_in_turns({count: functools.partial(at_once, count) for count in (40, 400)}, 3)
    print(f"\n400 calls at once take {seconds[400] / seconds[40]:.1f} times as long as 40.")
