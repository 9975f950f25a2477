"""Searches, takeovers, enrolments and sounds that are not speech, on eval/: `python -m bench.scenarios [PART...]`."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import special

import rtspv
from bench.protocols import CALL_PROTOCOL, NOISES, eer_of, print_table, run_parts, scoring, voices_of
from rtspv import Verdict
from rtspv.dsp.framing import RATE
from rtspv.dsp.front_end import FrontEnd, speech_frames
from rtspv.files import files_at
from rtspv.lab.conditions import AS_RECORDED
from rtspv.lab.corpus import read_corpus
from rtspv.lab.degrade import stretch
from rtspv.lab.material import held_out, read_noise
from rtspv.lab.metrics import Ranking
from rtspv.lab.mixture import features_of
from rtspv.lab.traces import Tracer
from rtspv.lab.trials import Test, Trials, impostor_trials
from rtspv.lab.workers import silent
from rtspv.models.bundle import Bundle
from rtspv.models.mixture import COUNT, RELEVANCE_FRAMES, density_weights
from tools.sounds import tones


class Shelf:
    """Voices in memory, as a search takes them."""

    def __init__(self, voices: dict[str, rtspv.Voice]) -> None:
        self.names, self.load = lambda: list(voices), voices.__getitem__
        self.profiles = lambda key: {
            name: voice.profiles[key] for name, voice in voices.items() if key in voice.profiles
        }
        self.add_profiles = lambda name, voice: None


def another(trials: Trials, test: Test, rng: np.random.Generator) -> np.ndarray:
    """Someone else of the same sex, as loud."""
    others = [each for each in trials.tests if each.speaker != test.speaker and test.speaker in each.claims]
    samples = others[rng.integers(len(others))].samples
    return samples * (test.samples.std() / samples.std())


def identify(corpus: Path, trials: Trials, scorers: list[str] | None = None) -> None:
    verifier, trials, counts = rtspv.Verifier(scorers=scorers), trials.cut(30, 10), Counter[str]()
    voices = voices_of(trials)
    for test in trials.tests:
        without = verifier.identify(
            Shelf({name: voices[name] for name in voices if name != test.speaker}), test.samples, RATE
        )
        counts[f"not enrolled: {without.verdict.value}"] += 1
        if test.speaker in voices:
            result = verifier.identify(Shelf(voices), test.samples, RATE)
            named = {None: result.verdict.value, test.speaker: "named"}.get(result.speaker, "misnamed")
            counts[f"enrolled: {named}"] += 1
            counts["enrolled: first candidate"] += result.candidates[0].speaker == test.speaker
    print_table(f"identify among {len(voices)} voices, 10 s. Calls.", ["", "calls"], sorted(counts.items()))


def takeover(corpus: Path, trials: Trials, scorers: list[str] | None = None, one_in: int = 1) -> None:
    """A test of 25 s enrols, and the 120 s from another sitting are the call."""
    verifier, rng, calls = rtspv.Verifier(scorers=scorers), np.random.default_rng(0), {}
    tests = list({test.speaker: test for test in trials.tests if test.speaker in trials.enrolments}.values())
    for name, seconds, chosen in (
        ("after 20 s", 20, tests),
        ("after 2 minutes", 120, tests),
        ("after 10 minutes", 600, tests[::2]),
    ):
        calls[name] = [
            (
                test.samples,
                np.resize(trials.enrolments[test.speaker].recordings[0], seconds * RATE),
                another(trials, test, rng),
            )
            for test in chosen
        ]
    held = impostor_trials(held_out(read_corpus(corpus / "background")))
    calls["on one microphone"] = [
        (*np.array_split(test.samples, 2), held.enrolments[name].recordings[0])
        for test in held.tests
        for name in list(test.claims)[:3]
        if test.speaker.startswith(("an4", "cremad"))
    ]

    def row(name: str) -> list[object]:
        delays, alarms, watched = [], 0, 0.0
        for enrolment, honest, intruder in calls[name][::one_in]:
            stream = verifier.stream(rtspv.Voice((rtspv.Recording(enrolment, RATE),)), continuous=True)
            results = [stream.push(second) for second in np.array_split(honest, len(honest) // RATE)]
            watched += sum(result.verdict is Verdict.ACCEPT for result in results)
            alarms += results[-1].reason == "speaker_changed"
            if results[-1].verdict is Verdict.ACCEPT:
                result = stream.push(intruder[: 8 * RATE] * (honest.std() / intruder.std()))
                delays.append(result.seconds - results[-1].seconds if result.final else np.inf)
        noticed = (100 * np.mean(np.array(delays) <= limit) for limit in (4, 8))
        return [name, len(delays), *noticed, f"{alarms} in {watched / 60:.0f} minutes"]

    print_table("Takeovers of accepted calls.", ["", "calls", "% in 4 s", "% in 8 s", "false alarms"], map(row, calls))


def refusal(verifier: rtspv.Verifier, audio: np.ndarray | list[np.ndarray]) -> str:
    try:
        verifier.enroll(audio, RATE)
    except rtspv.EnrollmentError as error:
        return error.reason
    return "enrolled"


def enrolment(corpus: Path, trials: Trials, scorers: list[str] | None = None, one_in: int = 1) -> None:
    verifier, rng = rtspv.Verifier(scorers=scorers), np.random.default_rng(0)
    tests = [test for test in trials.tests if test.speaker in trials.enrolments]
    first = {name: each.recordings[0] for name, each in trials.enrolments.items()}
    later = {test.speaker: test for test in tests}

    def in_turns(test: Test) -> np.ndarray:
        both, ends = ((test.samples, another(trials, test, rng)), np.cumsum(rng.integers(2 * RATE, 5 * RATE, 4)))
        return np.concatenate(
            [turn for turns in zip(*(np.split(each, ends)[:-1] for each in both), strict=True) for turn in turns]
        )

    kinds = {
        "one person, 30 s": [piece for samples in first.values() for piece in np.array_split(samples, 4)],
        "one person, two sittings": [
            [first[name][: 15 * RATE], test.samples[: 15 * RATE]] for name, test in later.items()
        ],
        "two of one sex, in turns of 2 to 5 s": [in_turns(test) for test in tests],
    }
    print_table(
        "Enrolments.",
        ["", "outcomes"],
        ([name, dict(Counter(refusal(verifier, each) for each in kinds[name][::one_in]))] for name in kinds),
    )


def second_sitting(corpus: Path, trials: Trials) -> None:
    verifier, tests = rtspv.Verifier(), [test for test in trials.tests if test.speaker in trials.enrolments]
    first = {name: each.recordings[0] for name, each in trials.enrolments.items()}
    later = {test.speaker: test for test in tests}
    # The added sitting's chapter is not tested, or it would be the same sitting again.
    with (corpus / "eval" / "index.tsv").open() as index:
        chapters = {str(corpus / "eval" / row["path"]): row["chapter"] for row in csv.DictReader(index, delimiter="\t")}
    unheard = [test for test in tests if chapters[test.name] != chapters[later[test.speaker].name]]
    rest = Trials(trials.enrolments, unheard).cut(None, *CALL_PROTOCOL[1:])

    def eer(seconds: int, added_seconds: int) -> float:
        parts = {name: [first[name][: seconds * RATE]] for name in first}
        for name, test in later.items() if added_seconds else ():
            parts[name].append(test.samples[: added_seconds * RATE])
        voices = {name: rtspv.Voice(tuple(rtspv.Recording(each, RATE) for each in parts[name])) for name in parts}
        return eer_of(scoring(verifier, voices), rest, AS_RECORDED)

    heading = ["30 s", "55 s of one sitting", "30 s and 25 s of another"]
    print_table(
        f"EER in % by enrolment, on {len(rest.tests)} tests of 5 s.", heading, [[eer(30, 0), eer(55, 0), eer(30, 25)]]
    )


def not_speech(corpus: Path, trials: Trials, scorers: list[str] | None = None) -> None:
    verifier, rng, length = rtspv.Verifier(scorers=scorers), np.random.default_rng(0), 600 * RATE
    time = np.arange(length) / RATE
    sounds = {
        "silence": 0 * time,
        "hiss": rng.standard_normal(length),
        "hum": sum(np.sin(2 * np.pi * 50 * harmonic * time) / harmonic for harmonic in range(1, 9)),
        "tones": np.concatenate([tones(length // 20, rng) for _ in range(20)]),
        "ringback": (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time % 6 < 2),
    }
    files = [file for file in files_at(corpus / "noise") if file.suffix != ".tsv"]
    sounds |= {file.stem: read_noise(str(file))(length, rng) for file in files}
    claims = dict.fromkeys(trials.enrolments, False)
    tests = [
        Test(name, "", (sound / max(1, np.abs(sound).max())).astype(np.float32), claims)
        for name, sound in sounds.items()
    ]
    traces = Tracer(verifier.setup.matcher, True, Trials(trials.cut(30, None).enrolments, tests), 0, silent).traces(
        AS_RECORDED
    )

    def row(trace) -> list[object]:
        verdicts, _ = trace.ratios(verifier.setup.calibration).verdicts(verifier.thresholds)
        counts = (np.sum(verdicts == code) for code in (1, -1))
        return [trace.test.name, trace.looks[-1].speech_seconds, *counts, refusal(verifier, trace.test.samples)]

    print_table(
        f"Ten minutes against {len(claims)} voices.",
        ["", "s taken for speech", "accepts", "rejects", "enrolment"],
        map(row, traces),
    )


def noise_level(corpus: Path, trials: Trials) -> None:
    def error_db(speech: np.ndarray, noise: np.ndarray, snr_db: float, step: float) -> float:
        noise = noise * (speech.std() / noise.std() / 10 ** (snr_db / 20))
        front, heard = (FrontEnd(), speech + noise * np.where(np.arange(len(speech)) < len(speech) - 3 * RATE, step, 1))
        list(front.looks(heard.astype(np.float32).tobytes()))
        return abs(
            10
            * np.log10(
                front.tracker["noise"][2:].mean()
                / np.mean(np.abs(np.fft.rfft(noise)[len(noise) // 128 :]) ** 2)
                * len(noise)
            )
        )

    cases = {f"{snr_db} dB, after 2 s": (2, snr_db, 1) for snr_db in (-5, 0, 5, 10, 20)}
    cases |= {"3 s after a rise of 20 dB": (6, 5, 0.1), "3 s after a fall of 20 dB": (6, 15, 10)}

    def row(name: str) -> list[object]:
        source, rng = (
            read_noise(name if name == "white" else str(corpus / "noise/test" / f"{name}.flac")),
            np.random.default_rng(0),
        )
        return [name] + [
            np.median(
                [
                    error_db(stretch(test.samples, seconds * RATE, rng), source(seconds * RATE, rng), *case)
                    for test in trials.tests
                ]
            )
            for seconds, *case in cases.values()
        ]

    print_table("Median error of the noise level above 62 Hz, in dB.", ["", *cases], map(row, NOISES))


def exact_likelihood(corpus: Path, trials: Trials) -> None:
    """The textbook scorer: MAP-adapted means, and each frame's full mixture likelihood against the background's."""
    trials, mixture = trials.cut(*CALL_PROTOCOL), Bundle().part("mixture")
    weights, means, precisions = (mixture[name] for name in ("weights", "means", "precisions"))

    def powers(samples: np.ndarray) -> np.ndarray:
        features = features_of(speech_frames(samples), mixture["transform"])
        return np.hstack([features, features**2])

    def adapted(heard: np.ndarray) -> np.ndarray:
        sums = special.softmax(heard @ background, axis=1).T @ heard[:, : COUNT + 1]
        return density_weights(
            weights, (sums + RELEVANCE_FRAMES * means) / (sums[:, COUNT:] + RELEVANCE_FRAMES), precisions
        ).astype(np.float32)

    def likelihood(heard: np.ndarray, model: np.ndarray) -> float:
        logs = heard @ model
        peaks = logs.max(axis=1)
        return float(np.mean(peaks + np.log(np.exp(np.maximum(logs - peaks[:, None], -50)).sum(axis=1))))

    background, scores = density_weights(weights, means, precisions).astype(np.float32), []
    models = {name: adapted(powers(each.recordings[0])) for name, each in trials.enrolments.items()}
    for test in trials.tests:
        heard = powers(test.samples)
        base = likelihood(heard, background)
        scores += [likelihood(heard, models[name]) - base for name in test.claims]
    true = np.concatenate([list(test.claims.values()) for test in trials.tests])
    eer = Ranking(np.array(scores), true).curve().eer()
    print(f"\nThe exact mixture likelihood, call protocol, as recorded: EER {eer:.1%}")


if __name__ == "__main__":
    parts = identify, takeover, enrolment, second_sitting, not_speech, noise_level, exact_likelihood
    run_parts(__doc__, {part.__name__: part for part in parts})
