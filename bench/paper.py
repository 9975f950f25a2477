"""The paper's three tables, from a model trained here in its configuration: `python -m bench.paper`."""

import tempfile
import time
from pathlib import Path

import numpy as np

import rtspv
from bench.protocols import eer_of, noise_conditions, parser_for, print_table, read_eval, scoring, voices_of
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.lab.conditions import noisy, white
from rtspv.lab.corpus import read_corpus
from rtspv.lab.material import gather, read_sounds
from rtspv.lab.training import Recipe, Training
from rtspv.lab.workers import silent

SNRS_DB = (-5, 0, 5, 10)
TITLES = ("I: clean enrolment", "II: enrolment in white noise at 5 dB", "III: enrolment matched to the call's noise")


def column(corpus: Path, model: Path, enhancer: str) -> list[dict[str, float]]:
    """One enhancer's part of each table."""
    trials, conditions = read_eval(corpus), noise_conditions(corpus, SNRS_DB)
    clean, in_white = voices_of(trials), conditions[: len(SNRS_DB)]
    tables = [
        (False, clean, in_white),
        (False, voices_of(trials, noisy(white, 5)), in_white),
        (True, clean, conditions),
    ]
    columns = []
    for match_noise, voices, rows in tables:
        verifier = rtspv.Verifier(model=model, enhancer=enhancer, match_noise=match_noise)
        columns.append({condition.name: eer_of(scoring(verifier, voices), trials, condition) for condition in rows})
    return columns


def main() -> None:
    corpus, started = parser_for(__doc__).parse_args().corpus, time.monotonic()
    recipe = Recipe(0, enhancers=tuple(ENHANCERS), scorers=("gmm",), as_in_the_paper=True)
    sounds = read_sounds(corpus / "noise/train"), read_sounds(corpus / "rooms")
    with tempfile.TemporaryDirectory() as folder:
        material = gather(read_corpus(corpus / "background"), *sounds, recipe.seed)
        Training(Path(folder), recipe, material, silent).make_scorers()
        columns = [column(corpus, Path(folder), enhancer) for enhancer in ENHANCERS]
    for title, table in zip(TITLES, zip(*columns, strict=True), strict=True):
        rows = [[name, *(each[name] for each in table)] for name in table[0]]
        means = ["mean", *(np.mean(list(each.values())) for each in table)]
        print_table(f"Table {title}. EER in %.", ["test", *ENHANCERS], [*rows, means])
    print(f"\n{(time.monotonic() - started) / 60:.1f} minutes, and {time.process_time() / 60:.1f} of CPU")


if __name__ == "__main__":
    main()
