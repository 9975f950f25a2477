"""The corpus's two protocols, and what the benchmarks share."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

import rtspv
from rtspv.dsp.framing import RATE
from rtspv.lab.conditions import Condition, Treatment, noisy, untouched
from rtspv.lab.corpus import read_corpus
from rtspv.lab.material import read_noise
from rtspv.lab.metrics import Ranking
from rtspv.lab.traces import LAB_CACHED_MATCHES
from rtspv.lab.trials import Trials, corpus_trials
from rtspv.lab.workers import in_parallel

NOISES = ("white", "babble", "cockpit", "factory")
CALL_PROTOCOL = 30, 5, 15  # seconds: to enrol, to test, and from one test of a file to the next

Scoring = Callable[[Iterable[str], np.ndarray], np.ndarray]  # a score for each named voice, from samples at 8 kHz


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--corpus", type=Path, default=Path("../shared/corpus"))
    return parser


def read_eval(corpus: Path) -> Trials:
    """Uncut, these are the paper protocol's trials."""
    return corpus_trials(read_corpus(corpus / "eval"))


def noise_conditions(corpus: Path, snrs_db: Sequence[int] = (-5, 5), noises: Sequence[str] = NOISES) -> list[Condition]:
    sources = {
        name: read_noise(name if name == "white" else str(corpus / "noise/test" / f"{name}.flac")) for name in noises
    }
    return [
        Condition(f"{name} {snr_db} dB", noisy(source, snr_db))
        for name, source in sources.items()
        for snr_db in snrs_db
    ]


def voices_of(trials: Trials, treatment: Treatment = untouched) -> dict[str, rtspv.Voice]:
    """Without the checks of `enroll`, so that every trial counts."""
    rng = np.random.default_rng(0)
    return {
        name: rtspv.Voice(tuple(rtspv.Recording.of(treatment(samples, rng), RATE) for samples in each.recordings))
        for name, each in trials.enrolments.items()
    }


def scoring(verifier: rtspv.Verifier, voices: dict[str, rtspv.Voice]) -> Scoring:
    verifier.setup.matcher.cached_matches = LAB_CACHED_MATCHES
    return lambda names, samples: verifier.score([voices[name] for name in names], samples, RATE)


def eer_of(scores_of: Scoring, trials: Trials, condition: Condition) -> float:
    """In percent."""

    def score(number: int) -> np.ndarray:
        test = trials.tests[number]
        return scores_of(test.claims, condition.test(test.samples, np.random.default_rng(number)))

    # Tests from far apart run together, as neighbours would wait for the same matches.
    order = np.random.default_rng(0).permutation(len(trials.tests))
    scores = np.concatenate(list(in_parallel(score, order)))
    true = np.concatenate([list(trials.tests[number].claims.values()) for number in order])
    return 100 * Ranking(scores, true).curve().eer()


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(heading)} |\n{'| --- ' * len(heading)}|", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float | np.floating) else str(cell) for cell in row)} |",
            flush=True,
        )


def print_eers(title: str, conditions: Sequence[Condition], rows: Iterable[tuple[str, list[float]]]) -> None:
    """The first condition is the one without noise."""
    heading = ["", *(each.name for each in conditions), "noisy mean"]
    print_table(f"{title}. EER in %.", heading, ([name, *rates, np.mean(rates[1:])] for name, rates in rows))


def run_parts(description: str | None, parts: dict[str, Callable[[Path, Trials], None]]) -> None:
    parser = parser_for(description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    trials = read_eval(arguments.corpus)
    for name in arguments.parts or parts:
        parts[name](arguments.corpus, trials)
