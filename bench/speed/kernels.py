"""Kernels beside the libraries that do the same, and beside what this machine could do at best."""

import functools
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import pywt
import soxr
from sklearn.mixture import GaussianMixture

from bench.protocols import print_table
from bench.speed.timing import least_in_turns
from rtspv.dsp.framing import BINS, HOP_SAMPLES, LOOK_FRAMES, LOOK_SAMPLES, RATE
from rtspv.dsp.front_end import FrontEnd, speech_frames
from rtspv.dsp.jit import aligned, boxed, new_state
from rtspv.dsp.lanes import LANES, load, splat, total
from rtspv.dsp.lifting import LEVELS, LIFTING, decompose, reconstruct
from rtspv.dsp.matmul import multiply_add
from rtspv.dsp.mel import BANDS, FILTER_BANK
from rtspv.dsp.mfcc import FEATURES
from rtspv.dsp.resample import resample_whole
from rtspv.dsp.speech_gate import FIRST_SHAPE, SECOND_SHAPE
from rtspv.lab.trials import Trials
from rtspv.models.architecture import LAYERS, STEP_FRAMES
from rtspv.models.bundle import Bundle
from rtspv.models.convolution import PARAMETERS
from rtspv.models.mixture import MIXTURES

RNG = np.random.default_rng(0)
PRODUCTS = [  # rows, depth and columns, for one look
    (LOOK_FRAMES // STEP_FRAMES * each.bands // each.stride, each.taps * each.width * each.channels, each.outputs)
    for each in LAYERS
]


def microseconds(*jobs: Callable[[], object], repeats: int = 4) -> list[float]:
    repeated = {job: lambda job=job: [job() for _ in range(repeats)] for job in jobs}
    return [1e6 * seconds / repeats for seconds in least_in_turns(repeated, 75).values()]


@numba.njit
def _transform(states: np.ndarray, hops: np.ndarray, rebuilt: np.ndarray) -> None:
    for hop in range(len(hops)):
        decompose(states[0], hops[hop])
        reconstruct(states[0], rebuilt[hop])


def libraries(corpus: Path, trials: Trials) -> None:
    products = [[aligned(RNG.standard_normal(shape)) for shape in [(r, c), (r, d), (d, c)]] for r, d, c in PRODUCTS]
    frames, part = speech_frames(trials.tests[0].samples)[:LOOK_FRAMES], Bundle().part("mixture")
    mixture = GaussianMixture(MIXTURES, covariance_type="diag")
    mixture.weights_, mixture.means_ = part["weights"], part["means"]
    mixture.precisions_cholesky_ = np.sqrt(part["precisions"] + 1e-9)
    hops = trials.tests[0].samples[: 10 * RATE].reshape(-1, HOP_SAMPLES)
    pairs = {
        ("the network's matrix products for one look", "NumPy's BLAS"): (
            lambda: [multiply_add(*product) for product in products],
            lambda: [np.matmul(a, b, out) for out, a, b in products],
        ),
        ("the mixture for one look; ours with MFCCs and sums", "scikit-learn"): (
            functools.partial(Bundle().scorer("gmm", "none").listen().add, frames),
            functools.partial(mixture.predict_proba, frames),
        ),
        ("the wavelet transform of 10 s, and back", "PyWavelets"): (
            functools.partial(_transform, boxed(new_state(LIFTING)), hops, hops.copy()),
            lambda: pywt.waverec(pywt.wavedec(hops.ravel(), "sym5", level=LEVELS), "sym5"),
        ),
    }
    for rate in (16000, 44100, 48000):
        samples = resample_whole(hops.ravel(), RATE, rate)
        pairs[f"resampling 10 s from {rate} Hz", "soxr"] = [
            functools.partial(resample, samples, rate, RATE) for resample in (resample_whole, soxr.resample)
        ]
    rows = ([*names, *microseconds(*jobs)] for names, jobs in pairs.items())
    print_table("Kernels, in µs.", ["", "peer", "rtspv", "the peer"], rows)


@numba.njit
def _multiply_add_in_registers(count: int, factor: np.float32) -> np.float32:
    a, b, c, d, e, f, k = splat(1), splat(2), splat(3), splat(4), splat(5), splat(6), splat(factor)
    for _ in range(count // (6 * LANES)):
        a, b, c, d, e, f = a * k + k, b * k + k, c * k + k, d * k + k, e * k + k, f * k + k
    return total(a + b + c + d + e + f)


@numba.njit
def _read(values: np.ndarray, times: int) -> np.float32:
    a = b = c = d = splat(0)
    for _ in range(times):
        for i in range(0, len(values) - 4 * LANES + 1, 4 * LANES):
            a, b = a + load(values, i), b + load(values, i + LANES)
            c, d = c + load(values, i + 2 * LANES), d + load(values, i + 3 * LANES)
    return total(a + b + c + d)


def limits(corpus: Path, trials: Trials) -> None:
    """A limit is the longer of two measured times: for that many multiply-adds in registers, and to read the data."""
    samples, bundle = trials.tests[0].samples, Bundle()
    frames, audio = speech_frames(samples)[:LOOK_FRAMES], samples[: 40 * LOOK_SAMPLES].tobytes()
    front = FrontEnd()
    # For each bin: the window, seven stages of butterflies, the real split, the power and the noise's update.
    frame_operations = BINS * (4 + 5 * 7 + 12 + 2 + 5) + np.count_nonzero(FILTER_BANK) + 12 * BANDS
    gate_operations = LOOK_FRAMES // 4 * np.prod(FIRST_SHAPE) + LOOK_FRAMES // 8 * np.prod(SECOND_SHAPE)
    mixture_weights = 2 * BANDS * FEATURES + 3 * FEATURES * MIXTURES
    kernels = {  # a job, its looks, and for each look its operations and the floats that it reads
        "network": (
            functools.partial(bundle.scorer("network", "none").listen().add, frames),
            1,
            sum(map(np.prod, PRODUCTS)),
            PARAMETERS,
        ),
        "mixture": (
            functools.partial(bundle.scorer("gmm", "none").listen().add, frames),
            1,
            LOOK_FRAMES * (mixture_weights + 12 * MIXTURES),  # 12 for an exponential
            mixture_weights,
        ),
        "front end": (
            lambda: list(front.looks(audio)),
            40,
            LOOK_FRAMES * frame_operations + gate_operations,
            front.state.nbytes // 4 + np.prod(FIRST_SHAPE),
        ),
    }

    def row(name: str) -> list[object]:
        job, looks, operations, floats = kernels[name]
        values, half = aligned(np.ones(floats)), np.float32(0.5)
        arithmetic, reading = lambda: _multiply_add_in_registers(looks * operations, half), lambda: _read(values, looks)
        taken, arithmetic, reading = np.divide(microseconds(job, arithmetic, reading), looks)
        return [
            name,
            f"{operations / 1e6:.2f}",
            round(floats / 250),
            taken,
            arithmetic,
            reading,
            f"{max(arithmetic, reading) / taken:.0%}",
        ]

    heading = ["", "million operations", "kB", "µs", "arithmetic alone", "reading alone", "of the limit"]
    print_table("The costliest kernels, for one look of speech.", heading, map(row, kernels))
