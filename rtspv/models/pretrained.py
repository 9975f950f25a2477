"""The scorer for a large pretrained model: the cosine between its embeddings, pooled over windows."""

import functools
from collections import deque
from collections.abc import Callable

import numpy as np

from rtspv.dsp.framing import HOP_SAMPLES, LOOK_SAMPLES, RATE
from rtspv.dsp.line import LINE_POWERS, line_powers, line_share
from rtspv.dsp.resample import resample_whole
from rtspv.models.noise_grid import snr_of
from rtspv.models.onnx_model import OnnxModel
from rtspv.models.scorer import normalise

WINDOW_SAMPLES = 10 * LOOK_SAMPLES  # 5 s: windows of half that make a quarter more errors in noise
_GROWTH = 1.45  # of all that was heard, before the open window is embedded again
_PAUSE_LOOKS = 2  # that are kept with the speech: in heavy noise most of a voice is not detected
_LEAST_SAMPLES, _LEAST_TAKEN_SAMPLES = RATE // 4, 2 * LOOK_SAMPLES + 1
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

    def listen(self) -> "Windows":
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


class Windows:
    """Full windows are embedded once. The open one is embedded again as it grows, ever more seldom.

    How much of it counts is set by the samples alone, so asking for `sums` less often only saves time.
    """

    def __init__(self, window_sums: Callable[[np.ndarray], np.ndarray], dimensions: int) -> None:
        self._window_sums = window_sums
        self._pause: deque[np.ndarray] = deque(maxlen=_PAUSE_LOOKS)
        self._full_sums, self._full_samples = np.zeros(dimensions, np.float32), 0
        self._open, self._counted_samples = np.empty(0, np.float32), 0
        self._open_sums, self._embedded_samples = np.zeros(dimensions, np.float32), 0
        self._taken = False

    def accumulate(self, frames: np.ndarray, samples: np.ndarray) -> int:
        if not len(frames):
            self._pause.append(samples.copy())
            return 0
        added = self._extend(samples)
        if self._full_samples + len(self._open) >= _GROWTH * (self._full_samples + self._counted_samples):
            self._counted_samples = len(self._open)
        return added // HOP_SAMPLES

    def sums(self, whole: bool = False) -> np.ndarray:
        if whole and (self._full_samples or len(self._open)):
            self._extend(self._open[:0])
            self._counted_samples = len(self._open)
        if self._counted_samples < _LEAST_SAMPLES:
            return self._full_sums
        if self._embedded_samples != self._counted_samples:
            self._open_sums = self._window_sums(self._open[: self._counted_samples])
            self._embedded_samples = self._counted_samples
        return self._full_sums + self._open_sums

    def take(self) -> np.ndarray:
        """A second or less makes a poor embedding, so it waits for the next time."""
        if self._taken and not self._full_samples and len(self._open) < _LEAST_TAKEN_SAMPLES:
            return np.zeros_like(self._full_sums)
        taken, self._taken = self.sums(whole=True), True
        self._full_sums, self._full_samples = np.zeros_like(taken), 0
        self._reopen(self._open[:0])
        return taken

    def _extend(self, samples: np.ndarray) -> int:
        """Add the pause and `samples` to the open window, and say how many they were."""
        heard = np.concatenate([self._open, *self._pause, samples])
        added, self._open = len(heard) - len(self._open), heard
        self._pause.clear()
        if len(heard) >= WINDOW_SAMPLES:
            self._full_sums = self._full_sums + self._window_sums(heard[:WINDOW_SAMPLES])
            self._full_samples += WINDOW_SAMPLES
            self._reopen(heard[WINDOW_SAMPLES:])
        return added

    def _reopen(self, samples: np.ndarray) -> None:
        self._open, self._counted_samples, self._embedded_samples = samples, 0, 0
