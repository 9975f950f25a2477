"""The scorer for a large pretrained model: the cosine between its embeddings, pooled over windows."""

import functools

import numpy as np

from rtspv.dsp.framing import HOP_SAMPLES, RATE
from rtspv.dsp.line import LINE_POWERS, line_powers, line_share
from rtspv.dsp.resample import resample_whole
from rtspv.models.noise_grid import snr_of
from rtspv.models.onnx_model import OnnxModel
from rtspv.models.scorer import normalise
from rtspv.models.windows import WINDOW_SAMPLES, Windows

_LEVEL = 0.05
_HISS_DB = -30
_MATCHED_SNR_DB = 5  # in less noise the clean voice does as well
_MATCH_FRAMES = 9 * RATE // HOP_SAMPLES
CLEAN_WEIGHT = 1.5
_MARKS, _SHARED_LINE_MARK, _CALLS_LINE_MARK = 2, 0.05, 0.1


class PretrainedScorer:
    """Sums are an embedding and then the line's powers. A vector is a unit embedding and then two marks.

    All who share a telephone line sound more alike, so a voice that was enrolled on one is marked down. A line on the
    call's side alone makes even the true speaker sound less alike, so that is marked up.
    """

    is_heavy = True

    def __init__(self, model: OnnxModel) -> None:
        self.model, self.name, self.dimensions = model, model.name, model.dimensions + _MARKS

    def match_frames(self, cell: int) -> int:
        return _MATCH_FRAMES if snr_of(cell) <= _MATCHED_SNR_DB else 0

    def listen(self) -> Windows:
        return Windows(self._window_sums, self.model.dimensions + LINE_POWERS)

    def embed(self, sums: np.ndarray, cell: int) -> np.ndarray:
        return _marked(sums[:-LINE_POWERS], 1, line_share(sums[-LINE_POWERS:]))

    def prepare(self, sums: np.ndarray, cell: int, clean: np.ndarray | None) -> np.ndarray:
        line = line_share(sums[-LINE_POWERS:])
        vector = _marked(sums[:-LINE_POWERS], -_SHARED_LINE_MARK * line, _CALLS_LINE_MARK * (1 - line))
        if clean is None:
            return vector
        return _marked(vector[:-_MARKS] + CLEAN_WEIGHT * clean[:-_MARKS], *clean[-_MARKS:])  # noise hides a line

    def _window_sums(self, samples: np.ndarray) -> np.ndarray:
        """The model has never heard empty bands, as above 4 kHz or outside a line's. Faint hiss fills them."""
        levelled = samples * np.float32(_LEVEL / (samples.std() + 1e-20))
        wide = resample_whole(levelled, RATE, self.model.rate)
        normalise(embedding := self.model.embed(wide + _hiss(self.model.rate)[: len(wide)]))
        return np.concatenate([embedding * (len(samples) / RATE), line_powers(levelled)], dtype=np.float32)


def _marked(embedding: np.ndarray, *marks: float) -> np.ndarray:
    vector = np.concatenate([embedding, marks], dtype=np.float32)
    normalise(vector[:-_MARKS])
    return vector


@functools.cache
def _hiss(rate: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal(WINDOW_SAMPLES * rate // RATE, np.float32)
    return noise * np.float32(_LEVEL * 10 ** (_HISS_DB / 20))
