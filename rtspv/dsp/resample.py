"""A streaming polyphase resampler. Its output is aligned with its input, and waits 4 ms for it."""

import functools
import math
from typing import Any

import numpy as np

from rtspv.dsp.jit import State, aligned, boxed, kernel, layout, new_state
from rtspv.dsp.lanes import LANES, load, splat, total
from rtspv.dsp.vectors import copy

LOOKAHEAD_SECONDS = 0.004
CUTOFF = 0.4975  # of the lower rate: flat to 3.7 kHz at 8 kHz, and no alias below that
KAISER_BETA = 6.8  # 70 dB
MAX_PHASES = 1024  # odd rates round to one of these, which errs by less than the filter does
_GROUP = 4

RESAMPLER = layout(
    history=(np.float32, 4096),  # holds the longest filter, that of the highest rate
    group=(np.float32, _GROUP),  # outputs that are made together
    starts=(np.int64, _GROUP),  # where each one's filter starts in `history`
    rows=(np.int64, _GROUP),  # and its row of the taps
    filled=np.int64,
    position=np.int64,  # where in `history` the next output's filter starts
    phase=np.int64,  # and how much further, in 1 / `up` of a sample
    up=np.int64,
    down=np.int64,
)


def start_resampler(resampler: State, rate_in: int, rate_out: int) -> np.ndarray:
    """Set up a zeroed state, and return the taps that `resample` needs with it."""
    common = math.gcd(rate_in, rate_out)
    taps = _design(rate_in, rate_out)
    resampler["up"], resampler["down"] = rate_out // common, rate_in // common
    resampler["filled"] = (taps.shape[1] - 1) // 2
    return taps


@functools.lru_cache(maxsize=16)
def _design(rate_in: int, rate_out: int) -> np.ndarray:
    """A Kaiser-windowed sinc, one row for each fraction of a sample."""
    if rate_in == rate_out:
        return np.ones((1, 1), np.float32)
    phases = min(rate_out // math.gcd(rate_in, rate_out), MAX_PHASES)
    half = 8 * math.ceil(LOOKAHEAD_SECONDS * rate_in / 8)
    offsets = np.arange(1 - half, half + 1) - np.arange(phases)[:, None] / phases
    window = np.i0(KAISER_BETA * np.sqrt(1 - (offsets / half) ** 2))
    taps = np.sinc(2 * CUTOFF * min(rate_in, rate_out) / rate_in * offsets) * window
    return aligned(taps / taps.sum(axis=1, keepdims=True))


@kernel
def resample(resampler: State, taps: np.ndarray, output: np.ndarray) -> int:
    """Fill `output` as far as the input in `history` reaches, and return the count."""
    phases, width = taps.shape
    history, position, phase, up = resampler.history, resampler.position, resampler.phase, resampler.up
    if width == 1:
        count = min(len(output), resampler.filled - position)
        copy(output, history[position : position + count])
        resampler.position += count
        return count
    whole, part = divmod(resampler.down, up)
    count = 0
    while count < len(output) and position + width <= resampler.filled:
        ready = 0
        while ready < min(_GROUP, len(output) - count) and position + width <= resampler.filled:
            resampler.starts[ready] = position
            resampler.rows[ready] = phase if phases == up else phase * phases // up
            ready += 1
            position += whole
            phase += part
            if phase >= up:
                position += 1
                phase -= up
        # A group that is not full keeps places from before, so that every output is rounded alike.
        if phases == 1:
            _filter_group(resampler, taps, (0, 0, 0, 0))
        else:
            _filter_group(resampler, taps, resampler.rows[:])
        copy(output[count:], resampler.group[:ready])
        count += ready
    resampler.position, resampler.phase = position, phase
    return count


@kernel
def _filter_group(resampler: State, taps: np.ndarray, rows: Any) -> None:
    """Four sums at once hide each other's latency, and share the loads of a row that they have in common."""
    history, starts, width = resampler.history[:], resampler.starts, taps.shape[1]
    a = b = c = d = splat(0)
    for i in range(0, width, LANES):
        a += load(taps, rows[0] * width + i) * load(history, starts[0] + i)
        b += load(taps, rows[1] * width + i) * load(history, starts[1] + i)
        c += load(taps, rows[2] * width + i) * load(history, starts[2] + i)
        d += load(taps, rows[3] * width + i) * load(history, starts[3] + i)
    group = resampler.group
    group[0], group[1], group[2], group[3] = total(a), total(b), total(c), total(d)


@kernel
def make_room(resampler: State) -> None:
    """Drop the input that is used up. New input goes to `history[filled:]`."""
    copy(resampler.history[:], resampler.history[resampler.position : resampler.filled])
    resampler.filled -= resampler.position
    resampler.position = 0


@kernel
def _resample_all(resamplers: np.ndarray, taps: np.ndarray, samples: np.ndarray, output: np.ndarray) -> None:
    resampler, read, written = resamplers[0], 0, 0
    while written < len(output):
        make_room(resampler)
        room = resampler.history[resampler.filled :]
        piece = samples[read : read + len(room)]
        copy(room, piece)
        for i in range(len(piece), len(room)):
            room[i] = 0
        read += len(piece)
        resampler.filled += len(room)
        written += resample(resampler, taps, output[written:])


def resample_whole(samples: np.ndarray, rate_in: int, rate_out: int) -> np.ndarray:
    """What a stream makes of float32 `samples` and the silence after them."""
    if rate_in == rate_out:
        return samples
    resampler, output = new_state(RESAMPLER), np.empty(len(samples) * rate_out // rate_in, np.float32)
    _resample_all(boxed(resampler), start_resampler(resampler, rate_in, rate_out), samples, output)
    return output
