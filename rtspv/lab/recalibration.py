"""Fits a model's decision to a user's own calls, and measures the change on speakers that the fit never saw."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtspv.engine.setup import Setup
from rtspv.errors import OptionError
from rtspv.lab.calibration import calibrate
from rtspv.lab.calibration_plan import check_enough, plan
from rtspv.lab.conditions import AS_RECORDED
from rtspv.lab.degrade import Surroundings
from rtspv.lab.evaluation import Outcomes, judge
from rtspv.lab.traces import Tracer
from rtspv.lab.trials import Trials
from rtspv.lab.workers import Report
from rtspv.models.bundle import Bundle, Choice, keep_pretrained, write_manifest

_HELD_OUT_ONE_IN = 3


class Change(NamedTuple):
    fitted_speakers: int
    held_out_speakers: int
    before: Outcomes
    after: Outcomes
    lowest_false_accept: float


def recalibrate(
    bundle: Bundle, choice: Choice, trials: Trials, folder: Path, false_accept: float, seed: int, report: Report
) -> Change:
    """Write a copy of the model to `folder`, with `choice` as its own and calibrated anew."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OptionError(f"{str(folder)!r} exists and is not an empty folder: choose another")
    setup, speakers = Setup(bundle, choice), trials.speakers()
    thresholds = setup.thresholds(false_accept)
    held_out = set(np.random.default_rng(seed).permutation(speakers)[::_HELD_OUT_ONE_IN].tolist())
    fitted, tested = trials.among(set(speakers) - held_out), trials.among(held_out)
    check_enough(fitted)
    traces = list(Tracer(setup.matcher, choice.match_noise, tested, seed, report).traces(AS_RECORDED))
    before = judge(tested, traces, setup.calibration, thresholds)

    speech = [test.samples for test in fitted.tests if test.samples.std() > 0]
    calibrations = calibrate(setup, plan(fitted, Surroundings(speech, [], [], seed)), seed, report)
    calibration = calibrations[str(setup.choice)]
    after = judge(tested, traces, calibration, calibration.thresholds(false_accept))

    folder.mkdir(parents=True, exist_ok=True)
    for part in [*bundle.folder.glob("*.npz"), *bundle.folder.glob("*.onnx")]:
        shutil.copyfile(part, folder / part.name)
    keep_pretrained(folder, setup.matcher.scorers)
    write_manifest(folder, choice.enhancer, setup.choice.scorers, bundle.calibrations | calibrations)
    return Change(len(speakers) - len(held_out), len(held_out), before, after, calibration.lowest_false_accept)
