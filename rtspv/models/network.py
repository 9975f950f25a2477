"""The network scorer: the cosine between projections of a small causal network's pooled statistics."""

import functools
from collections.abc import Mapping

import numpy as np

from rtspv.dsp.jit import aligned, aligned_zeros, kernel
from rtspv.models.architecture import LAYERS, VARIANCE_FLOOR
from rtspv.models.cohort import Cohort
from rtspv.models.convolution import HIDDEN, HISTORY_SIZE, PARAMETERS, WORKSPACE, accumulate
from rtspv.models.noise_grid import snr_of
from rtspv.models.quantised import combine, rows_of
from rtspv.models.scorer import FrameSums, Workspace, normalise, shaped

POOLED = 2 * HIDDEN  # means, then deviations
VIEW = 384
CLEAN_WEIGHT = 2.5  # beside the noisy excerpt, which is short
_SNRS_DB, _NOISE_VIEW_SHARES, _CROWDING_SHARES = (-5, 5, 21), (0.9, 0.75, 0.1), (0.4, 0.6, 1.0)

_workspace = Workspace(WORKSPACE)


class Pooler:
    """The network without its projection."""

    def __init__(self, network: Mapping[str, np.ndarray]) -> None:
        layers = [network[f"{part}{number}"] for number in range(len(LAYERS)) for part in ("weight", "bias")]
        self._parameters = aligned(shaped(np.concatenate([*layers, network["attention"]], axis=None), PARAMETERS))

    def listen(self) -> FrameSums:
        history, sums = aligned_zeros(HISTORY_SIZE), aligned_zeros(POOLED + 1)
        return FrameSums(sums, lambda frames: accumulate(history, _workspace.boxed, self._parameters, frames, sums))

    def pooled(self, sums: np.ndarray) -> np.ndarray:
        statistics = np.empty(POOLED, np.float32)
        _pool(sums, statistics)
        return statistics


class NetworkScorer(Pooler):
    """A vector is two views, one after the other: one that withstands noise, and one that withstands channels."""

    name = "network"
    dimensions = 2 * VIEW
    is_heavy = False

    def __init__(
        self, network: Mapping[str, np.ndarray], projection: Mapping[str, np.ndarray], cohort: Mapping[str, np.ndarray]
    ) -> None:
        super().__init__(network)
        self._rows, self._mean = rows_of(projection, self.dimensions), shaped(projection["mean"], POOLED)
        shaped(projection["steps"], POOLED)
        self._cohort = Cohort(cohort, VIEW, neighbours=10, weight=1.2)

    def match_frames(self, cell: int) -> int:
        return 384

    def views(self, sums: np.ndarray) -> np.ndarray:
        """A unit row for each view."""
        vector = np.zeros(self.dimensions, np.float32)
        _project(sums, self._mean, *self._rows, np.empty(POOLED, np.float32), vector)
        return vector.reshape(2, VIEW)

    def embed(self, sums: np.ndarray, cell: int) -> np.ndarray:
        weights, crowding_share = _weights(cell)
        vector = (self.views(sums) * weights).reshape(-1)
        vector[-1] = crowding_share
        return vector

    def prepare(self, sums: np.ndarray, cell: int, clean: np.ndarray | None) -> np.ndarray:
        views = self.views(sums)
        if clean is not None:
            views += np.float32(CLEAN_WEIGHT) * clean.reshape(2, VIEW)
            normalise(views[0])
        self._cohort.as_voice(views[1])
        return views.reshape(-1)


@functools.cache
def _weights(cell: int) -> tuple[np.ndarray, float]:
    noise_view = np.interp(snr_of(cell), _SNRS_DB, _NOISE_VIEW_SHARES)
    return np.array([[noise_view], [1 - noise_view]], np.float32), float(
        np.interp(snr_of(cell), _SNRS_DB, _CROWDING_SHARES)
    )


@kernel
def _project(
    sums: np.ndarray, mean: np.ndarray, directions: np.ndarray, steps: np.ndarray, work: np.ndarray, vector: np.ndarray
) -> None:
    """One call, as each is a chance for another thread to take the GIL."""
    _pool(sums, work)
    for i in range(POOLED):
        work[i] -= mean[i]
    combine(directions, steps, work, vector)
    for start in range(0, 2 * VIEW, VIEW):
        normalise(vector[start : start + VIEW])


@kernel
def _pool(sums: np.ndarray, statistics: np.ndarray) -> None:
    share = np.float32(1) / (sums[POOLED] + np.float32(1e-20))
    for i in range(HIDDEN):
        statistics[i] = mean = sums[i] * share
        variance = max(sums[HIDDEN + i] * share - mean * mean, np.float32(0))
        statistics[HIDDEN + i] = np.sqrt(variance + np.float32(VARIANCE_FLOOR))
