"""CAM++ inside rtspv, beside the same file in sherpa-onnx: `python -m bench.pretrained [PART...]`.

It takes about two hours of a core. $SPEAKER_ONNX may name the model's file.
"""

import hashlib
from pathlib import Path

import numpy as np

import rtspv
from bench import accuracy, scenarios
from bench.peers import Sherpa, campplus_file
from bench.protocols import CALL_PROTOCOL, eer_of, noise_conditions, print_eers, run_parts
from rtspv.dsp.framing import RATE
from rtspv.dsp.resample import resample_whole
from rtspv.lab.conditions import AS_RECORDED
from rtspv.lab.evaluation import Evaluation
from rtspv.lab.trials import Trials
from rtspv.models.onnx_model import OnnxModel


def choices() -> dict[str, dict]:
    return {
        "campplus": {"scorers": [campplus_file()]},
        "campplus, fused": {"scorers": [campplus_file(), "gmm", "network"]},
    }


def remember_embeddings() -> None:
    """All choices hear the same windows, and the verdicts the same calls as the paper protocol."""
    embed, known = OnnxModel.embed, {}

    def embed_once(model: OnnxModel, samples: np.ndarray) -> np.ndarray:
        if (key := hashlib.sha1(samples).digest()) not in known:
            known[key] = embed(model, samples)
        return known[key].copy()

    OnnxModel.embed = embed_once


def agreement(corpus: Path, trials: Trials) -> None:
    model, sherpa, rng, cosines = OnnxModel(campplus_file()), Sherpa(), np.random.default_rng(0), []
    for test in trials.tests[::10]:
        samples = resample_whole(test.samples, RATE, 16000)[: rng.integers(16000, 160000)]
        samples += rng.normal(0, 1e-3, len(samples))  # so that the upper bands are not empty
        ours = model.embed(samples)
        cosines.append(ours @ sherpa.embed(samples, 16000) / np.linalg.norm(ours))
    print(f"\nThe least cosine to sherpa-onnx's embedding, in {len(cosines)} pieces of 1 to 10 s: {min(cosines):.6f}")


def call(corpus: Path, trials: Trials) -> None:
    unmatched = {"campplus, not matched": choices()["campplus"] | {"match_noise": False}}
    accuracy.eers(corpus, trials.cut(*CALL_PROTOCOL), "Call protocol", choices() | unmatched)


def verdicts(corpus: Path, trials: Trials) -> None:
    for choice in choices().values():
        accuracy.verdicts(corpus, trials, **choice)


def paper(corpus: Path, trials: Trials) -> None:
    conditions = [AS_RECORDED, *noise_conditions(corpus)]

    def rates(choice: dict) -> list[float]:
        evaluation = Evaluation(rtspv.Verifier(**choice).setup, trials)
        return [100 * evaluation.run(condition).curve().eer() for condition in conditions]

    print_eers("Paper protocol", conditions, ((name, rates(choice)) for name, choice in choices().items()))


def tasks(corpus: Path, trials: Trials) -> None:
    """Fused, and on a third of the model card's takeovers and enrolments."""
    fused = choices()["campplus, fused"]
    scenarios.not_speech(corpus, trials, **fused)
    scenarios.enrolment(corpus, trials, **fused, one_in=3)
    scenarios.takeover(corpus, trials, **fused, one_in=3)
    scenarios.identify(corpus, trials, **fused)


def peer(corpus: Path, trials: Trials) -> None:
    sherpa, conditions = Sherpa(), [AS_RECORDED, *noise_conditions(corpus)]

    def rates(cut: Trials) -> list[float]:
        voices = {name: sherpa.embed(np.concatenate(each.recordings), RATE) for name, each in cut.enrolments.items()}

        def cosines(names, samples):
            return np.array([voices[name] for name in names]) @ sherpa.embed(samples, RATE)

        return [eer_of(cosines, cut, condition) for condition in conditions]

    protocols = {"call protocol": trials.cut(*CALL_PROTOCOL), "paper protocol": trials}
    print_eers(sherpa.name, conditions, ((name, rates(cut)) for name, cut in protocols.items()))


if __name__ == "__main__":
    remember_embeddings()
    run_parts(__doc__, {part.__name__: part for part in (agreement, call, verdicts, paper, tasks, peer)})
