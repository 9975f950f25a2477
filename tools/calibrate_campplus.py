"""Add the calibrations for campplus to the built-in model: `python -m tools.calibrate_campplus CORPUS`."""

import argparse
from pathlib import Path

from rtspv.cli.progress import progress
from rtspv.engine.setup import Setup
from rtspv.lab.calibration import calibrate
from rtspv.lab.calibration_plan import plan
from rtspv.lab.corpus import read_corpus
from rtspv.lab.material import gather, read_sounds
from rtspv.lab.trials import corpus_trials, impostor_trials
from rtspv.models import campplus
from rtspv.models.bundle import SCORERS, Bundle, write_manifest

SEED = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--file", default=campplus.NAME, help="an export of CAM++, in place of the hub's")
    arguments, bundle = parser.parse_args(), Bundle()
    corpus, calibrations = arguments.corpus, dict(bundle.calibrations)
    sounds = read_sounds(corpus / "noise/train"), read_sounds(corpus / "rooms")
    material = gather(read_corpus(corpus / "background"), *sounds, SEED)
    groups = plan(corpus_trials(read_corpus(corpus / "dev")), material.surroundings, impostor_trials(material.held_out))
    with progress("Calibrating") as report:
        for match_noise in (True, False):
            setup = Setup(bundle, bundle.choose(scorers=[arguments.file, *SCORERS], match_noise=match_noise))
            if campplus.NAME not in setup.choice.scorers:
                parser.error("that file does not compute what CAM++ does")
            fitted = calibrate(setup, groups, SEED, report)
            calibrations |= {choice: each for choice, each in fitted.items() if campplus.NAME in choice}
            write_manifest(bundle.folder, bundle.enhancer, bundle.scorers, calibrations)


if __name__ == "__main__":
    main()
