"""Trains what the GMM scorer needs: its mixture, its response to each noise, and the directions to ignore."""

from collections.abc import Mapping

import numpy as np
from scipy.cluster.vq import kmeans2

from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.framing import BINS, FRAME_SAMPLES, RATE
from rtspv.dsp.front_end import FrontEnd, levelled, speech_frames
from rtspv.dsp.lpc import ORDER, fit_lpc
from rtspv.dsp.spectrum import WINDOW
from rtspv.engine.listener import Listener
from rtspv.engine.matching import Matcher
from rtspv.lab.degrade import stretch
from rtspv.lab.material import Material
from rtspv.lab.mixture import Mixture, adapt_mixture, features_of, fit_mixture
from rtspv.lab.survey import Hear, hear_cohort, survey
from rtspv.lab.workers import Report, in_parallel
from rtspv.models.bundle import Part
from rtspv.models.gmm import Aligner, GmmScorer
from rtspv.models.mixture import COUNT
from rtspv.models.noise_grid import CLEAN, LINE_ZONES, NoiseGrid, zone_powers
from rtspv.models.quantised import quantise
from rtspv.models.scorer import hear_whole

SHAPES = 16
HARMLESS_DB = -18  # noise this far below the speech's spectrum changes little
BACKGROUND_RANK, CHANNEL_RANK, COHORT_CLUSTERS = 24, 192, 96
_MIXTURE_VOICES, _MIXTURE_SAMPLES = 3000, 4 * RATE
_CELL_VOICES, _CLEAN_VOICES, _CELL_SAMPLES = 150, 3000, 10 * RATE
_CHANNEL_EMPHASIS = 1.8  # over the words: all who share a channel score higher against each other
_BASE_CHANNEL_SPREAD = 2.0  # about what a thousand voices give


def fit_noise_grid(material: Material, rng: np.random.Generator) -> Part:
    """White noise, and the centres of the shapes that the training noises have."""
    spectra = np.array([_spectrum(noise) for noise in material.surroundings.noises])
    logs = np.log(spectra / zone_powers(spectra)[:, LINE_ZONES].mean(axis=1, keepdims=True) + 1e-3)
    _, shapes = kmeans2(zone_powers(logs)[:, LINE_ZONES], SHAPES - 1, 30, minit="++", seed=rng)
    predictors = [fit_lpc(np.exp(logs[shapes == shape].mean(axis=0))) for shape in np.unique(shapes)]
    voices = [levelled(voice) for voice in _some(material.voices, 300, rng)]
    speech = np.median([zone_powers(_spectrum(voice)) for voice in voices if len(voice)], axis=0)
    return {"predictors": np.array([np.zeros(ORDER), *predictors]), "floor": speech * 10 ** (HARMLESS_DB / 10)}


def fit_background_mixture(
    material: Material,
    rng: np.random.Generator,
    report: Report,
    transform: np.ndarray,
    base: Mapping[str, np.ndarray] | None = None,
) -> Part:
    transform = transform if base is None else base["transform"]

    def hear(rng: np.random.Generator) -> np.ndarray:
        piece = stretch(material.voices[rng.integers(len(material.voices))], _MIXTURE_SAMPLES, rng)
        return features_of(speech_frames(material.surroundings.degrade(piece, rng, 0.5)), transform)

    pieces = rng.spawn(min(_MIXTURE_VOICES, 10 * len(material.voices)))
    features = np.concatenate(list(in_parallel(hear, pieces, report, "fitting the mixture")))
    if base is None:
        return {"transform": transform, **fit_mixture(features, rng)._asdict()}
    prior = Mixture(*(base[field] for field in Mixture._fields))
    return {"transform": transform, **adapt_mixture(features, prior)._asdict()}


def fit_backgrounds(
    material: Material, mixture: Part, grid: NoiseGrid, enhancer: str, rng: np.random.Generator, report: Report
) -> Part:
    """Where the mixture's means move in each cell. Each hears other voices, so that their quirks average out."""
    aligner = Aligner(mixture)
    voices = [voice for voice in map(levelled, _some(material.voices, _CLEAN_VOICES, rng)) if len(voice)]

    def hear(cell: int, rng: np.random.Generator) -> np.ndarray:
        noise, sums = grid.synthesise(cell, rng), aligner.listen().take()
        for voice in _some(voices, _CLEAN_VOICES if cell == CLEAN else _CELL_VOICES, rng):
            piece = stretch(voice, min(len(voice), _CELL_SAMPLES), rng)
            noisy = piece + stretch(noise, len(piece), rng)
            sums += hear_whole([aligner.listen()], FrontEnd(enhancer, gated=False), noisy)[0]
        return sums

    cells = list(enumerate(rng.spawn(len(grid))))
    sums = np.array(list(in_parallel(lambda job: hear(*job), cells, report, f"noise, for {enhancer}")))
    counts, scales = sums[:, :, COUNT:], np.sqrt(mixture["precisions"])
    clean = (sums[CLEAN] + mixture["means"]) / (counts[CLEAN] + 1)
    # A component that few frames reach in a cell matters little there, and its mean is rough.
    shifts = ((sums - counts * clean) / (counts + 4) * scales).reshape(len(grid), -1)
    shifts[CLEAN] = 0
    directions = _leading_directions(shifts.astype(np.float32), BACKGROUND_RANK, rng)
    deviations = np.divide(1, scales, np.zeros_like(scales), where=scales > 0).reshape(-1)
    codes = (shifts @ directions.T).astype(np.float32)
    return {"mean": clean.astype(np.float32), "codes": codes, **quantise(directions * deviations)}


def fit_channels(
    material: Material, scorer: GmmScorer, grid: NoiseGrid, rng: np.random.Generator, report: Report, base: Part | None
) -> Part:
    """The directions in which one voice varies with its words, room and line. `scorer` ignores none yet."""
    spread = survey(material, _hearing(scorer, grid), rng, report)
    rows = [spread.words, spread.channels * np.float32(_CHANNEL_EMPHASIS)]
    if base is not None:
        rows.append(base["directions"] * base["steps"][:, None] * np.float32(_BASE_CHANNEL_SPREAD))
    # Few voices give few sound directions, and removing unsound ones removes the voice.
    rank = CHANNEL_RANK if base else min(CHANNEL_RANK, len(material.voices))
    return quantise(_leading_directions(np.concatenate(rows), rank, rng))


def make_cohort(
    material: Material, scorer: GmmScorer, grid: NoiseGrid, rng: np.random.Generator, report: Report
) -> Part:
    """The centres of clusters of voices, as whole vectors would be too large to ship."""
    voices = hear_cohort(material, _hearing(scorer, grid), rng, report)
    for voice in voices:
        scorer.remove_channels(voice, CLEAN)
    centres = voices[rng.permutation(len(voices))[: min(COHORT_CLUSTERS, len(voices) // 20 + 1)]]
    for _ in range(8):
        likeness = voices @ centres.T / (np.linalg.norm(centres, axis=1) + 1e-9)
        members = np.eye(len(centres), dtype=np.float32)[likeness.argmax(axis=1)]
        centres = members.T @ voices / (members.sum(axis=0)[:, None] + 2)  # a small cluster is mostly chance
    return quantise(centres)


def _hearing(scorer: GmmScorer, grid: NoiseGrid) -> Hear:
    matcher = Matcher("", "none", [scorer], grid)
    return lambda samples: Listener(matcher, True, RATE, FLOAT32).hear_all([samples.tobytes()])[-1].vectors[0]


def _some(voices: list[np.ndarray], count: int, rng: np.random.Generator) -> list[np.ndarray]:
    return [voices[number] for number in rng.permutation(len(voices))[:count]]


def _spectrum(samples: np.ndarray) -> np.ndarray:
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return np.mean(np.abs(np.fft.rfft(frames * WINDOW)[:, :BINS]) ** 2, axis=0)


def _leading_directions(rows: np.ndarray, rank: int, rng: np.random.Generator) -> np.ndarray:
    """The first right singular vectors, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    basis = rng.standard_normal((len(rows), rank + rank // 2), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    return np.linalg.svd(basis.T @ rows, full_matrices=False)[2][:rank]
