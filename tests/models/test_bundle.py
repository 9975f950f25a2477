import itertools
import json
import shutil

import numpy as np
import pytest

import rtspv
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.models.bundle import DEFAULT_FOLDER, Bundle, Choice
from rtspv.models.noise_grid import SNRS_DB, NoiseGrid, zone_powers
from tests import reference


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")


def edit_manifest(folder, **changes):
    (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | changes))


def test_the_default_model_is_small_and_calibrated_for_every_enhancer_and_scorer():
    assert sum(file.stat().st_size for file in DEFAULT_FOLDER.iterdir()) < 10e6
    scorers = [("gmm",), ("network",), ("gmm", "network")]
    choices = [*itertools.product(ENHANCERS, scorers, [True]), *itertools.product(["none"], scorers, [False])]
    with_campplus = [("campplus", *others) for others in [(), *scorers]]
    choices += itertools.product(["none"], with_campplus, [True, False])
    assert set(Bundle().calibrations) == {str(Choice(*choice)) for choice in choices}


def test_a_stricter_rate_needs_more_evidence_and_an_unsupported_one_is_refused():
    accepts = [rtspv.Verifier(false_accept=rate).thresholds[1] for rate in (0.1, 0.03, 0.01, 0.002)]
    assert accepts == sorted(set(accepts))
    for rate in (0.0001, 0.2, 0, float("nan")):
        with pytest.raises(rtspv.OptionError, match=r"from 0\.002, the lowest"):
            rtspv.Verifier(false_accept=rate)


def test_without_a_calibration_there_are_scores_and_no_verdict(copy, demo_voice, speech):
    edit_manifest(copy, calibrations={})
    verifier = rtspv.Verifier(model=copy)
    same, other = (verifier.verify(demo_voice, speech[clip], 8000) for clip in ("same", "other"))
    assert (same.verdict, same.reason) == (rtspv.Verdict.UNDECIDED, "uncalibrated")
    assert same.llr > other.llr
    assert same.model != Bundle().hash


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "model.json").unlink(), "cannot be read"),
        (lambda folder: (folder / "model.json").write_text("[]"), "cannot be read"),
        (lambda folder: edit_manifest(folder, format=2), "its format is 2"),
        (lambda folder: (folder / "network.npz").unlink(), "has no network.npz"),
        (lambda folder: (folder / "mixture.npz").write_bytes(b"PK\3\4"), "damaged mixture.npz"),
        (lambda folder: shutil.copy(folder / "noise.npz", folder / "channels.npz"), "damaged"),
        (lambda folder: shutil.copy(folder / "channels.npz", folder / "projection.npz"), "damaged"),
    ],
)
def test_a_damaged_model_is_refused_by_name(damage, cause, copy):
    damage(copy)
    with pytest.raises(rtspv.ModelError, match=cause):
        rtspv.Verifier(model=copy)


def test_each_cells_noise_has_the_spectrum_that_it_is_picked_by():
    grid = NoiseGrid(Bundle().part("noise"))
    for cell in range(1, len(grid), len(SNRS_DB) + 1):
        power = reference.power_spectra(grid.synthesise(cell, np.random.default_rng(cell))).mean(axis=0)
        heard = 10 * np.log10(zone_powers(power) + grid.floor)
        assert np.abs(heard - grid.signatures[cell])[1:14].max() < 1.5
