"""The seam between the engine and whatever compares voices.

A scorer keeps statistics, not a score. So a matched voice that is ready late still applies to all that was
heard, old evidence can fade, and a search is a matrix product.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from rtspv.dsp.front_end import FrontEnd
from rtspv.dsp.jit import boxed, kernel, new_state
from rtspv.dsp.vectors import dot


class Evidence(Protocol):
    """What a scorer has heard. The sums of two stretches of speech add up."""

    def accumulate(self, frames: np.ndarray, samples: np.ndarray) -> int:
        """Hear one look of the front end, and say how many frames' worth of it counted."""

    def sums(self, whole: bool = False) -> np.ndarray:
        """They may lag behind what was heard, unless `whole`. They are not to be changed."""

    def take(self) -> np.ndarray:
        """The sums since the last `take`."""


class Scorer(Protocol):
    """A score is the dot product of a call's `embed` and a voice's `prepare`. `cell` names the noise."""

    name: str
    dimensions: int
    is_heavy: bool  # a look takes longer than an event loop can wait

    def match_frames(self, cell: int) -> int:
        """How much of the noisy enrolment is worth its time."""

    def listen(self) -> Evidence: ...

    def embed(self, sums: np.ndarray, cell: int) -> np.ndarray:
        """The vector of a call."""

    def prepare(self, sums: np.ndarray, cell: int, clean: np.ndarray | None) -> np.ndarray:
        """The vector of an enrolment heard in that noise. `clean` is the one from no noise, if known."""


class FrameSums:
    """The evidence of a scorer whose kernel, `add`, adds frames to `sums` as they come."""

    def __init__(self, sums: np.ndarray, add: Callable[[np.ndarray], None]) -> None:
        self._sums, self.add = sums, add

    def accumulate(self, frames: np.ndarray, samples: np.ndarray) -> int:
        if count := len(frames):
            self.add(frames)
        return count

    def sums(self, whole: bool = False) -> np.ndarray:
        return self._sums

    def take(self) -> np.ndarray:
        taken = self._sums.copy()
        self._sums.fill(0)
        return taken


def hear_whole(evidence: Sequence[Evidence], front: FrontEnd, samples: np.ndarray) -> list[np.ndarray]:
    """Each one's sums over a whole recording, given as float32."""
    for frames in front.all_frames(samples.tobytes()):
        for each in evidence:
            each.accumulate(frames, front.samples())
    return [each.sums(whole=True) for each in evidence]


class Workspace(threading.local):
    """Scratch memory for each thread, so that streams need not carry any."""

    def __init__(self, state_layout: np.dtype) -> None:
        self.boxed = boxed(new_state(state_layout))


def shaped(parameters: np.ndarray, *shape: int) -> np.ndarray:
    """Kernels check no bounds, so all that a model's files give them is checked here."""
    if parameters.shape != shape:
        raise ValueError(f"an array has the shape {parameters.shape}, not {shape}")
    return parameters


@kernel
def normalise(vector: np.ndarray) -> None:
    scale = np.float32(1) / np.sqrt(dot(vector, vector) + np.float32(1e-20))
    for i in range(len(vector)):
        vector[i] *= scale
