"""Kaldi's log mel filter banks, with the options that sherpa-onnx gives speaker models."""

import functools

import numpy as np

from rtspv.dsp.matmul import TILE_ROWS, multiply_add

KALDI_BANDS = 80
_FRAME_MS, _SHIFT_MS = 25, 10
_LOWEST_HZ, _BELOW_NYQUIST_HZ = 20, 400
_PRE_EMPHASIS = np.float32(0.97)
_POVEY_POWER = 0.85


def kaldi_bands(samples: np.ndarray, rate: int) -> np.ndarray:
    """A row for each 10 ms of float32 `samples`, whose ends are mirrored. There is no dither."""
    window, size, weights = _design(rate)
    length, shift = len(window), rate * _SHIFT_MS // 1000
    count = (len(samples) + shift // 2) // shift
    rows = -(-count // TILE_ROWS) * TILE_ROWS
    padded = np.pad(samples, (length // 2 - shift // 2, length + TILE_ROWS * shift), "symmetric")
    frames = np.lib.stride_tricks.sliding_window_view(padded, length)[::shift][:rows]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= _PRE_EMPHASIS * frames[:, :-1]  # the window hides the first sample
    spectra = np.fft.rfft(frames * window, size)
    bands = np.zeros((rows, KALDI_BANDS), np.float32)
    multiply_add(bands, spectra.real**2 + spectra.imag**2, weights)
    return np.log(np.maximum(bands[:count], np.finfo(np.float32).eps))


@functools.cache
def _design(rate: int) -> tuple[np.ndarray, int, np.ndarray]:
    """The window, the transform's size, and each bin's weight in each band."""
    length = rate * _FRAME_MS // 1000
    size = 1 << (length - 1).bit_length()
    mels = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    edges = np.linspace(np.log1p(_LOWEST_HZ / 700), np.log1p((rate / 2 - _BELOW_NYQUIST_HZ) / 700), KALDI_BANDS + 2)
    weights = np.transpose([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(KALDI_BANDS)])
    return (np.hanning(length) ** _POVEY_POWER).astype(np.float32), size, weights.astype(np.float32, order="C")
