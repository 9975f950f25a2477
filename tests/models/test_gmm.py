import numpy as np
import pytest
from scipy import special

from rtspv.dsp.front_end import speech_frames
from rtspv.models.bundle import Bundle
from rtspv.models.gmm import GmmScorer
from rtspv.models.mixture import COUNT
from rtspv.models.noise_grid import CLEAN
from rtspv.models.quantised import combine, quantise, remove
from tests import reference


@pytest.fixture(scope="module")
def scorer():
    return Bundle().scorer("gmm", "none")


@pytest.fixture(scope="module")
def mixture():
    part = Bundle().part("mixture")
    return part["weights"], part["means"][:, :COUNT], part["precisions"][:, :COUNT]


def heard(scorer, samples):
    """The kernel's sums, and the reference's features."""
    batches, evidence = np.split(speech_frames(samples)[:320], 10), scorer.listen()
    for batch in batches:
        evidence.add(batch)
    return evidence.sums(), reference.mfccs(batches, 23)


def test_the_sums_are_the_references(scorer, mixture, speech):
    sums, features = heard(scorer, speech["same"])
    shares = reference.posteriors(features, *mixture)
    assert sums[:, COUNT] == pytest.approx(shares.sum(axis=0), abs=2e-3)
    assert sums[:, :COUNT] == pytest.approx(shares.T @ features, abs=2e-2)


def test_an_embedding_is_the_direction_of_the_map_offsets(scorer, mixture, speech):
    sums, _ = heard(scorer, speech["same"])
    counts, background = sums[:, COUNT:], scorer.background(CLEAN).reshape(256, -1)[:, :COUNT]
    adapted = (sums[:, :COUNT] + 8 * background) / (counts + 8)
    offsets = (adapted - background) * np.sqrt(mixture[2])
    embedding = scorer.embed(sums, CLEAN).reshape(256, -1)[:, :COUNT]
    assert embedding == pytest.approx(offsets / np.linalg.norm(offsets), abs=1e-5)


def test_the_sums_give_the_slope_of_the_exact_likelihood_ratio(scorer, mixture, speech):
    (sums, features), (weights, means, precisions) = heard(scorer, speech["same"]), mixture
    shift = 1e-4 * np.random.default_rng(0).standard_normal(means.shape)
    exact = [
        special.logsumexp(reference.component_log_densities(features, weights, each, precisions), axis=1).sum()
        for each in (means + shift, means - shift)
    ]
    slope = np.sum(shift * precisions * (sums[:, :COUNT] - sums[:, COUNT:] * means))
    assert slope == pytest.approx((exact[0] - exact[1]) / 2, rel=0.01)


def test_quantised_rows_combine_and_project_as_floats_do():
    rng = np.random.default_rng(0)
    rows = np.linalg.qr(rng.standard_normal((GmmScorer.dimensions, 5)))[0].T
    stored, amounts = quantise(rows), rng.standard_normal(5, np.float32)
    vector = np.zeros(GmmScorer.dimensions, np.float32)
    combine(stored["directions"], stored["steps"], amounts, vector)
    assert vector == pytest.approx(amounts @ rows, abs=2e-3)
    remove(stored["directions"], stored["steps"], np.float32(0.75), vector)
    assert rows @ vector == pytest.approx(amounts / 4, abs=2e-3)
