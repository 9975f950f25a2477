"""The GMM scorer: the log-likelihood ratio of a MAP-adapted mixture to the background, to first order.

With frames aligned to one mixture, that ratio is the dot product of the voice's offsets from the background
and the call's. Both are divided by their lengths, and the score is then set against a cohort.
"""

import functools
from collections.abc import Mapping

import numpy as np

from rtspv.dsp.jit import aligned, aligned_zeros, boxed, new_state
from rtspv.dsp.mel import BANDS
from rtspv.dsp.mfcc import FEATURES, MFCC
from rtspv.models.cohort import Cohort
from rtspv.models.mixture import MIXTURES, WORKSPACE, accumulate, density_weights, offsets
from rtspv.models.noise_grid import snr_of
from rtspv.models.quantised import combine, remove, rows_of
from rtspv.models.scorer import FrameSums, Workspace, normalise, shaped

# How much of the channel directions is taken out, by SNR in dB. In heavy noise little else of a voice is left.
_REMOVED_SHARES = (-5, 5, 25), (0.4, 0.7, 1.0)

_workspace = Workspace(WORKSPACE)


class Aligner:
    """The mixture that frames are aligned to, which never changes in a call."""

    def __init__(self, mixture: Mapping[str, np.ndarray]) -> None:
        self._transform = aligned(shaped(mixture["transform"], 2 * BANDS, FEATURES))
        precisions = shaped(mixture["precisions"], MIXTURES, FEATURES)
        self._densities = aligned(density_weights(mixture["weights"], mixture["means"], precisions))
        self._scales = aligned(np.sqrt(precisions))

    def listen(self) -> FrameSums:
        history, sums = boxed(new_state(MFCC)), aligned_zeros((MIXTURES, FEATURES))
        return FrameSums(
            sums, lambda frames: accumulate(history, _workspace.boxed, self._transform, self._densities, frames, sums)
        )


class GmmScorer(Aligner):
    name = "gmm"
    dimensions = MIXTURES * FEATURES
    is_heavy = False

    def __init__(
        self,
        mixture: Mapping[str, np.ndarray],
        backgrounds: Mapping[str, np.ndarray],
        channels: Mapping[str, np.ndarray],
        cohort: Mapping[str, np.ndarray],
    ) -> None:
        super().__init__(mixture)
        self._channels = rows_of(channels, self.dimensions)
        self._cohort = Cohort(cohort, self.dimensions, neighbours=1, weight=2.0)  # of centres of clusters
        shifts, mean = rows_of(backgrounds, self.dimensions), shaped(backgrounds["mean"], MIXTURES, FEATURES)
        codes = shaped(backgrounds["codes"], len(backgrounds["codes"]), len(shifts[0]))

        @functools.cache
        def background(cell: int) -> np.ndarray:
            """The background's means in that noise, which are stored as a few shared directions."""
            means = aligned(mean).reshape(-1)
            combine(*shifts, codes[cell], means)
            return means

        self.background = background

    def match_frames(self, cell: int) -> int:
        return 7500

    def embed(self, sums: np.ndarray, cell: int) -> np.ndarray:
        vector = np.empty(self.dimensions, np.float32)
        offsets(sums, self.background(cell), self._scales, vector)
        normalise(vector)
        vector[-1] = 1  # the cohort's place, which no feature uses
        return vector

    def prepare(self, sums: np.ndarray, cell: int, clean: np.ndarray | None) -> np.ndarray:
        """Directions in which one voice varies are taken out here, so that no look has to."""
        vector = self.embed(sums, cell)
        self.remove_channels(vector, cell)
        return self._cohort.as_voice(vector)

    def remove_channels(self, vector: np.ndarray, cell: int) -> None:
        remove(*self._channels, np.float32(np.interp(snr_of(cell), *_REMOVED_SHARES)), vector)
