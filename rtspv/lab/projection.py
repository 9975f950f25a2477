"""Fits the projection from the network's pooled statistics to its embedding, and makes the cohort for it.

It serves new voices far better than the head that training used, which keeps little but what tells the
training voices apart, and lets a few directions, such as sex, outweigh the rest.
"""

import numpy as np

from rtspv.dsp.front_end import FrontEnd
from rtspv.lab.material import Material
from rtspv.lab.survey import hear_cohort, survey
from rtspv.lab.workers import Report
from rtspv.models.bundle import Part
from rtspv.models.network import VIEW, NetworkScorer, Pooler
from rtspv.models.quantised import no_rows, quantise
from rtspv.models.scorer import hear_whole

# For each view: how much channels and noise weigh beside the words, and how far whitening is held back.
# A channel's effect does not average out, and lifts the scores of all who share it. That of the words does neither.
_VIEWS = (10, 5, 10), (20, 0, 2)
_EVENED_DIRECTIONS = 40  # the strongest between voices are brought down to about this one's strength


def fit_projection(material: Material, network: Part, rng: np.random.Generator, report: Report) -> Part:
    pooler = Pooler(network)
    spread = survey(material, lambda samples: pooler.pooled(_sums(pooler, samples)), rng, report, in_noise=True)
    scale = np.sqrt(sum(np.mean(rows**2, axis=0) for rows in (spread.voices, spread.words, spread.channels))) + 1e-3
    voices, words, channels, noise = (_covariance(rows / scale) for rows in spread[1:])

    def view(channel_weight: float, noise_weight: float, restraint: float) -> np.ndarray:
        # Whitened fully, directions in which these few pieces happen not to vary would be magnified.
        variances, axes = _axes(words + channel_weight * channels + noise_weight * noise)
        whitening = axes / np.sqrt(variances + restraint * words.diagonal().mean())
        # With few voices, a little of the words' spread orders the axes that they leave open.
        variances, axes = _axes(whitening.T @ (voices + 0.1 * words) @ whitening)
        projection = (whitening @ axes / np.sqrt(1 + variances / variances[_EVENED_DIRECTIONS]))[:, :VIEW]
        return projection / projection.std()

    projection = np.hstack([view(*weights) for weights in _VIEWS]) / scale[:, None]
    projection[:, -1] = 0  # the cohort's place
    return {"mean": spread.mean, **quantise(projection)}


def make_cohort(material: Material, network: Part, projection: Part, rng: np.random.Generator, report: Report) -> Part:
    scorer = NetworkScorer(network, projection, no_rows(VIEW))
    return quantise(hear_cohort(material, lambda samples: scorer.views(_sums(scorer, samples))[1], rng, report))


def _sums(pooler: Pooler, samples: np.ndarray) -> np.ndarray:
    return hear_whole([pooler.listen()], FrontEnd(gated=False), samples)[0]


def _covariance(rows: np.ndarray) -> np.ndarray:
    return (rows.T @ rows).astype(float) / len(rows)


def _axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Variances, largest first, and their axes."""
    variances, axes = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], 0), axes[:, ::-1]
