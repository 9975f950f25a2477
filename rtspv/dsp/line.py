"""Tells whether speech has come through a telephone line, by how little is left at both edges of the band."""

import numpy as np

from rtspv.dsp.framing import FRAME_SAMPLES, RATE

_BANDS_HZ = (90, 200), (300, 800), (3680, 3800), (2800, 3300)  # each edge, then a band inside it
_EDGES_DB = -28, -18  # both edges together: a line is below the first, and a microphone above the second
LINE_POWERS = len(_BANDS_HZ)

_HERTZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)
_WINDOW = np.hanning(FRAME_SAMPLES).astype(np.float32)


def line_powers(samples: np.ndarray) -> np.ndarray:
    """What `line_share` needs to know of samples at 8 kHz. Those of two stretches add up."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = np.sum(np.abs(np.fft.rfft(frames * _WINDOW)) ** 2, axis=0)
    return np.array([power[slice(*np.searchsorted(_HERTZ, band))].mean() for band in _BANDS_HZ])


def line_share(powers: np.ndarray) -> float:
    """1 for a line, and 0 for a microphone or for no speech."""
    low, above_low, high, below_high = 10 * np.log10(np.maximum(powers, 1e-20))
    return float(np.interp(low - above_low + high - below_high, _EDGES_DB, (1, 0)))
