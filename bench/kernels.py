"""Kernels beside the libraries that do the same, on one thread: `pytest bench/kernels.py`."""

import numpy as np
import pytest
import soxr
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from rtspv.dsp.jit import aligned
from rtspv.dsp.matmul import multiply_add
from rtspv.dsp.resample import resample_whole
from rtspv.models.architecture import LAYERS
from rtspv.models.bundle import Bundle

pytestmark = pytest.mark.benchmark(max_time=0.2, warmup=True, warmup_iterations=3)
RNG = np.random.default_rng(0)
LOOK_STEPS = 16


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize("who", ["rtspv", "numpy"])
def test_the_networks_products_for_one_look(who, benchmark):
    benchmark.group, products = "matrix products", []
    for layer in LAYERS:
        rows, depth = LOOK_STEPS * layer.bands // layer.stride, layer.taps * layer.width * layer.channels
        products.append(
            [
                aligned(RNG.standard_normal(shape))
                for shape in [(rows, layer.outputs), (rows, depth), (depth, layer.outputs)]
            ]
        )
    multiply = multiply_add if who == "rtspv" else lambda out, a, b: np.matmul(a, b, out)
    benchmark(lambda: [multiply(*product) for product in products])


@pytest.mark.parametrize("who", ["rtspv", "scikit-learn"])
def test_the_mixture_for_one_look(who, benchmark):
    """Ours also makes the MFCCs, and sums the statistics."""
    benchmark.group, frames, part = ("mixture", RNG.standard_normal((32, 48), np.float32), Bundle().part("mixture"))
    peer = GaussianMixture(256, covariance_type="diag")
    peer.weights_, peer.means_, peer.precisions_cholesky_ = (
        part["weights"],
        part["means"],
        np.sqrt(part["precisions"] + 1e-9),
    )
    benchmark(Bundle().scorer("gmm", "none").listen().add if who == "rtspv" else peer.predict_proba, frames)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("who", ["rtspv", "soxr"])
def test_resampling_ten_seconds(who, rate, benchmark):
    benchmark.group = f"resampling from {rate} Hz"
    benchmark(
        resample_whole if who == "rtspv" else soxr.resample, RNG.standard_normal(10 * rate, np.float32), rate, 8000
    )
