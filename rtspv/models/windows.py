"""Which audio a pretrained model hears, and when, so that a call's cost is bounded."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from rtspv.dsp.framing import HOP_SAMPLES, LOOK_SAMPLES, RATE

WINDOW_SAMPLES = 10 * LOOK_SAMPLES  # 5 s: windows of half that make a quarter more errors in noise
_GROWTH = 1.45  # of all that was heard, before the open window is embedded again
_KEPT_LOOKS, _HELD_LOOKS = 2, 8  # of a pause
_OVER_QUIETEST, _OF_SPEECH = 1.08, 0.25
_LEAST_SAMPLES, _LEAST_TAKEN_SAMPLES = RATE // 4, 2 * LOOK_SAMPLES + 1


class Pause:
    """The looks since the last with speech in it. In heavy noise much of a voice is in them, undetected."""

    def __init__(self) -> None:
        self._looks: deque[np.ndarray] = deque(maxlen=_HELD_LOOKS)
        self._quietest_power, self._speech_power = math.inf, 0.0

    def hear(self, samples: np.ndarray, has_speech: bool) -> None:
        if len(samples) >= LOOK_SAMPLES // 2:
            self._quietest_power = min(self._quietest_power, samples.var())
        if not has_speech:
            self._looks.append(samples.copy())
        elif len(samples):
            self._speech_power = samples.var()

    def end(self) -> list[np.ndarray]:
        """Its last looks, and those that are louder than the noise alone and nearly as loud as the speech."""
        looks, least = list(self._looks), max(_OVER_QUIETEST * self._quietest_power, _OF_SPEECH * self._speech_power)
        self._looks.clear()
        return [look for look in looks[:-_KEPT_LOOKS] if len(look) and look.var() > least] + looks[-_KEPT_LOOKS:]


class Windows:
    """Full windows are embedded once. The open one is embedded again as it grows, ever more seldom.

    How much of it counts is set by the samples alone, so asking for `sums` less often only saves time.
    """

    def __init__(self, window_sums: Callable[[np.ndarray], np.ndarray], dimensions: int) -> None:
        self._window_sums = window_sums
        self._pause = Pause()
        self._full_sums, self._full_samples = np.zeros(dimensions, np.float32), 0
        self._open, self._counted_samples = np.empty(0, np.float32), 0
        self._open_sums, self._embedded_samples = np.zeros(dimensions, np.float32), 0
        self._taken = False

    def accumulate(self, frames: np.ndarray, samples: np.ndarray) -> int:
        self._pause.hear(samples, len(frames) > 0)
        if not len(frames):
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
        heard = np.concatenate([self._open, *self._pause.end(), samples])
        added, self._open = len(heard) - len(self._open), heard
        if len(heard) >= WINDOW_SAMPLES:
            self._full_sums = self._full_sums + self._window_sums(heard[:WINDOW_SAMPLES])
            self._full_samples += WINDOW_SAMPLES
            self._reopen(heard[WINDOW_SAMPLES:])
        return added

    def _reopen(self, samples: np.ndarray) -> None:
        self._open, self._counted_samples, self._embedded_samples = samples, 0, 0
