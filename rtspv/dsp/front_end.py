"""The chain from bytes to normalised log mel frames, which training, enrolment and calls all share."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.enhancers import find_enhancer
from rtspv.dsp.enhancers.seam import STATELESS, SampleEnhancer, SpectralEnhancer
from rtspv.dsp.framing import BINS, HOP_SAMPLES, LOOK_FRAMES, RATE
from rtspv.dsp.inlet import EXHAUSTED, INLET, next_hop
from rtspv.dsp.jit import State, boxed, kernel, layout, new_state, specialise
from rtspv.dsp.mel import mel_bands
from rtspv.dsp.noise_tracker import LEVEL, SPEECH_SUMS, TRACKER, snr_db, track
from rtspv.dsp.normaliser import NORMALISER, release
from rtspv.dsp.resample import start_resampler
from rtspv.dsp.spectrum import SPECTRUM, analyse
from rtspv.dsp.speech_gate import GATE, weigh
from rtspv.dsp.vectors import copy

FRONT_END = layout(
    raw=SPECTRUM,
    cleaned=SPECTRUM,
    cleaned_hop=(np.float32, HOP_SAMPLES),
    gains=(np.float32, BINS),
    hops=(np.float32, (LOOK_FRAMES, HOP_SAMPLES)),  # the look's raw audio, for scorers with features of their own
    tracker=TRACKER,
    gate=GATE,
    normaliser=NORMALISER,
    inlet=INLET,
    frames=np.int64,
    hop_count=np.int64,
    released_hops=np.int64,
    speech_history=np.int64,  # one bit a frame, the newest lowest
    delay_hops=np.int64,  # of the enhancer
    kept_count=np.int64,  # frames that were waiting after the last look
    kept_speech=(np.float32, SPEECH_SUMS),  # and the tracker's sums then
    dropped_frames=np.int64,  # that stood out of the noise, but were not speech
    gated=np.bool_,
)

# `specialise` fills these in for each enhancer.
enhance: Any = None
compute_gains: Any = None
filter_hop: Any = None


def _advance(fronts: np.ndarray, enhancers: np.ndarray, taps: np.ndarray, data: bytes, start: int) -> int:
    """Run from sample `start` of `data` to the next look and return where to go on, or to EXHAUSTED."""
    front, enhancer = fronts[0], enhancers[0]
    while True:
        start = next_hop(front.inlet, taps, data, start)
        if start == EXHAUSTED:
            return start
        analyse(front.raw, front.inlet.hop[:])
        # Digital silence is neither speech nor noise.
        is_speech = front.raw.live_hops == 2 and track(front.tracker, front.raw.power[:])
        copy(front.hops[front.hop_count], front.inlet.hop[:])
        front.hop_count += front.raw.live_hops > 0
        front.speech_history = front.speech_history << 1 | is_speech
        mel_bands(front.raw.power[:], front.gate.bands[front.frames % LOOK_FRAMES])
        enhance(front, enhancer, front.normaliser.waiting[front.normaliser.waiting_count])
        front.normaliser.waiting_count += front.speech_history >> front.delay_hops & 1
        front.frames += 1
        if front.frames % LOOK_FRAMES == 0:
            if front.gated and front.normaliser.waiting_count > front.kept_count:
                weigh(front.gate)
            _end_look(fronts)
            return start


@kernel
def _end_look(fronts: np.ndarray) -> None:
    """Release the look's frames. If they were not speech, it is as if they had never stood out."""
    front = fronts[0]
    front.released_hops, front.hop_count = front.hop_count, 0
    if front.gate.belief < 0:
        front.released_hops = 0
        front.dropped_frames += front.normaliser.waiting_count - front.kept_count
        front.normaliser.waiting_count = front.kept_count
        copy(front.tracker.speech[:], front.kept_speech[:])
    release(front.normaliser)
    front.kept_count = front.normaliser.waiting_count
    copy(front.kept_speech[:], front.tracker.speech[:])


@kernel
def _leave_unchanged(front: State, enhancer: State, bands: np.ndarray) -> None:
    copy(bands, front.gate.bands[front.frames % LOOK_FRAMES])


def _enhance_spectrum(front: State, enhancer: State, bands: np.ndarray) -> None:
    compute_gains(enhancer, front.raw.power[:], front.tracker.noise[:], front.gains[:])
    for k in range(BINS):
        front.cleaned.power[k] = front.gains[k] * front.gains[k] * front.raw.power[k]
    mel_bands(front.cleaned.power[:], bands)


def _enhance_samples(front: State, enhancer: State, bands: np.ndarray) -> None:
    filter_hop(enhancer, front.inlet.hop[:], front.cleaned_hop[:])
    analyse(front.cleaned, front.cleaned_hop[:])
    mel_bands(front.cleaned.power[:], bands)


@functools.cache
def _advance_kernel(name: str) -> Callable[..., int]:
    match find_enhancer(name):
        case SpectralEnhancer() as enhancer:
            stage = specialise(_enhance_spectrum, name, compute_gains=enhancer.compute_gains)
        case SampleEnhancer() as enhancer:
            stage = specialise(_enhance_samples, name, filter_hop=enhancer.filter_hop)
        case _:
            stage = _leave_unchanged
    return specialise(_advance, name, enhance=stage)


class FrontEnd:
    """One stream's state, and the kernel that advances it. Audio known to be speech need not be `gated`."""

    def __init__(self, enhancer: str = "none", rate: int = RATE, encoding: int = FLOAT32, gated: bool = True) -> None:
        chosen = find_enhancer(enhancer)
        self.state = new_state(FRONT_END)
        self.state["gated"] = gated
        self.state["delay_hops"] = chosen.delay_hops if isinstance(chosen, SampleEnhancer) else 0
        self.inlet, self.tracker = self.state["inlet"], self.state["tracker"]
        self.inlet["encoding"] = encoding
        self._speech = self.tracker["speech"]
        self._normaliser = self.state["normaliser"]
        self._frames, self._samples = self._normaliser["frames"], self.state["hops"].reshape(-1)
        taps = start_resampler(self.inlet["resampler"], rate, RATE)
        enhancer_state = chosen.new_state() if chosen else new_state(STATELESS)
        self.advance = functools.partial(_advance_kernel(enhancer), boxed(self.state), boxed(enhancer_state), taps)

    def released(self) -> np.ndarray:
        """The speech frames of the last look. The next look overwrites them."""
        return self._frames[: self._normaliser["count"]]

    def samples(self) -> np.ndarray:
        """The last look's audio at 8 kHz, with its pauses, but without digital silence or what the gate dropped."""
        return self._samples[: HOP_SAMPLES * int(self.state["released_hops"])]

    def looks(self, data: bytes) -> Iterator[np.ndarray]:
        """Push all of `data`, and give the speech frames at each look on the way."""
        start = 0
        while (start := self.advance(data, start)) != EXHAUSTED:
            yield self.released()

    def flush(self) -> np.ndarray:
        """The speech frames since the last look."""
        _end_look(boxed(self.state))
        return self.released()

    def all_frames(self, data: bytes) -> Iterator[np.ndarray]:
        yield from self.looks(data)
        yield self.flush()

    @property
    def waiting_frames(self) -> int:
        return int(self._normaliser["waiting_count"])

    @property
    def dropped_frames(self) -> int:
        return int(self.state["dropped_frames"])

    @property
    def speech_level(self) -> float:
        return self._speech.item(LEVEL)

    @property
    def snr_db(self) -> float:
        return _snr_db(boxed(self.state))

    def forget_speech(self) -> None:
        """Start the speech level and the gain anew, because the room or the line has changed."""
        self._normaliser["remembered"] = 0
        self._speech[:LEVEL] *= 0.1


@kernel
def _snr_db(fronts: np.ndarray) -> float:
    return snr_db(fronts[0].tracker)


def speech_frames(samples: np.ndarray, enhancer: str = "none") -> np.ndarray:
    """All the frames that a stream releases from speech, given as float32 `samples` at 8 kHz."""
    front = FrontEnd(enhancer, gated=False)
    return np.concatenate([frames.copy() for frames in front.all_frames(samples.tobytes())])


def levelled(samples: np.ndarray) -> np.ndarray:
    """Float32 `samples` at 8 kHz, scaled so that their speech level is 1. Without speech, nothing is left."""
    front = FrontEnd()
    levels = np.array([front.speech_level for _ in front.all_frames(samples.tobytes())])
    if not levels[-1]:
        return samples[:0]
    return samples / np.float32(np.sqrt(np.median(levels[levels > 0])))
