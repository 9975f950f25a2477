"""Error rates on the corpus's eval/ voices: `python -m bench.accuracy [PART...]`."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rtspv
from bench.protocols import (
    CALL_PROTOCOL,
    eer_of,
    noise_conditions,
    print_eers,
    print_table,
    run_parts,
    scoring,
    voices_of,
)
from rtspv import Verdict
from rtspv.lab.conditions import AS_RECORDED, Condition, Treatment, on_the_line
from rtspv.lab.corpus import list_clips
from rtspv.lab.degrade import telephone
from rtspv.lab.evaluation import Evaluation, Outcomes
from rtspv.lab.trials import Trials


def through_sox(*codec: str) -> Treatment:
    def sox(data: bytes, *arguments: str) -> bytes:
        return subprocess.run(["sox", "-R", *arguments], input=data, capture_output=True, check=True).stdout

    def treat(samples: np.ndarray, _: np.random.Generator) -> np.ndarray:
        coded = sox(telephone(samples).tobytes(), "-t", "f32", "-r", "8000", "-", *codec, "-")
        return np.frombuffer(sox(coded, *codec[-2:], "-", "-t", "f32", "-"), np.float32)

    return treat


GSM, AMR = through_sox("-t", "gsm"), through_sox("-C", "4", "-t", "amr-nb")  # AMR-NB at 7.4 kbit/s
LINES = [Condition("G.711", on_the_line), Condition("GSM", GSM), Condition("AMR-NB", AMR)]
SHARED_LINES = [Condition("G.711, both sides", on_the_line, on_the_line), Condition("AMR-NB, both sides", AMR, AMR)]


def eers(corpus: Path, trials: Trials, title: str, choices: dict[str, dict]) -> None:
    conditions = [AS_RECORDED, *noise_conditions(corpus)]

    def rates(name: str) -> list[float]:
        verifier, voices = rtspv.Verifier(**choices[name]), voices_of(trials)
        return [eer_of(scoring(verifier, voices), trials, condition) for condition in conditions]

    print_eers(title, conditions, ((name, rates(name)) for name in choices))


def call_protocol(corpus: Path, trials: Trials) -> None:
    choices = {
        "default": {},
        "not matched": {"match_noise": False},
        "network": {"scorers": ["network"]},
        "GMM": {"scorers": ["gmm"]},
    }
    eers(corpus, trials.cut(*CALL_PROTOCOL), "Call protocol", choices)


def paper_protocol(corpus: Path, trials: Trials) -> None:
    eers(corpus, trials, "Paper protocol", {"default": {}})


def percent(outcomes: Outcomes, true: bool, verdict: Verdict, seconds: float = np.inf) -> float:
    return 100 * outcomes.share(true, verdict, seconds)


def verdicts(corpus: Path, trials: Trials, scorers: list[str] | None = None) -> None:
    """30 s to enrol, and calls of 25 s."""
    setup = rtspv.Verifier(scorers=scorers).setup
    evaluation = Evaluation(setup, trials.cut(30, None))
    results = {
        each.name: evaluation.run(each) for each in [AS_RECORDED, *noise_conditions(corpus), *LINES, *SHARED_LINES]
    }
    clean = results[AS_RECORDED.name]
    results["all of these"] = pooled = Outcomes(
        *map(np.concatenate, zip(*(vars(each).values() for each in results.values()), strict=True))
    )
    sexes = {clip.speaker: clip.sex for clip in list_clips(corpus / "eval")}
    for sex, name in (("F", "women"), ("M", "men")):
        results[f"{name}, as recorded"] = clean.where(np.array([sexes[speaker] == sex for speaker in clean.claimed]))
    results["joined, to 60 s of speech"] = Evaluation(setup, trials.joined().cut(None, 90)).run(AS_RECORDED)

    def row(name: str, each: Outcomes) -> list[object]:
        accepted = (percent(each, True, Verdict.ACCEPT, seconds) for seconds in (5, 10, np.inf))
        errors = f"{percent(each, False, Verdict.ACCEPT):.2f}", percent(each, True, Verdict.REJECT)
        return [name, 100 * each.curve().eer(), *errors, *accepted, percent(each, False, Verdict.REJECT, 5)]

    heading = [
        "",
        "EER",
        "impostors accepted",
        "true rejected",
        "true accepted in 5 s",
        "in 10 s",
        "at all",
        "impostors rejected in 5 s",
    ]
    print_table(f"Verdicts of {setup.choice}, in %.", heading, (row(*each) for each in results.items()))
    times = (1, 2, 3, 5, 10, 25)
    kinds = [(true, verdict) for true in (True, False) for verdict in (Verdict.ACCEPT, Verdict.REJECT)]
    rows = (
        [
            f"{'true' if true else 'impostors'}: {verdict.value}",
            *(f"{percent(clean, true, verdict, t):.2f}" for t in times),
        ]
        for true, verdict in kinds
    )
    print_table("As recorded, by seconds of audio, in %.", ["", *map(str, times)], rows)

    print(f"\nmedian seconds to a true accept: {np.median(clean.seconds[clean.true & (clean.verdicts == 1)]):.1f}")
    for name, each in (("as recorded", clean), ("all conditions", pooled)):
        impostors = each.where(~each.true)
        worst = max(np.mean(impostors.verdicts[impostors.claimed == voice] == 1) for voice in set(impostors.claimed))
        per_hour = 3600 * np.sum(impostors.verdicts == 1) / impostors.seconds.sum()
        print(f"{name}: the worst voice lets in {worst:.1%}; in a loop, {per_hour:.2f} false accepts an hour")


def lines(corpus: Path, trials: Trials) -> None:
    trials, verifier = trials.cut(*CALL_PROTOCOL), rtspv.Verifier()
    voices, conditions = voices_of(trials), [AS_RECORDED, *LINES]
    rates = [eer_of(scoring(verifier, voices), trials, condition) for condition in conditions]
    print_table("Call protocol through a line. EER in %.", [each.name for each in conditions], [rates])


PARTS: dict[str, Callable[[Path, Trials], None]] = {
    "call": call_protocol,
    "paper": paper_protocol,
    "verdicts": verdicts,
    "lines": lines,
}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)
