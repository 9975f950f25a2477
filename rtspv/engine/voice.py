"""A voice is its enrolment recordings, which outlive every change of model."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rtspv.dsp.decode import INT16_STEP


@dataclass(frozen=True, eq=False)
class Recording:
    """Mono audio as it was given: int16, or float32 with full scale at 1."""

    samples: np.ndarray = field(repr=False)
    rate: int

    @classmethod
    def of(cls, samples: np.ndarray, rate: int) -> "Recording":
        """From float32, kept as int16 where that loses nothing."""
        integers = np.clip(samples / INT16_STEP, -32768, 32767).astype(np.int16)
        return cls(integers if np.array_equal(integers * INT16_STEP, samples) else samples, rate)

    def floats(self) -> np.ndarray:
        return self.samples * (INT16_STEP if self.samples.dtype == np.int16 else np.float32(1))

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True, eq=False)
class Voice:
    """An enrolled speaker.

    `revision` counts the sittings. `name` is set by the store that loaded the voice. `profiles` holds
    float32 vectors derived from the recordings, each under a key that names the model that made it.
    """

    recordings: tuple[Recording, ...]
    revision: int = 1
    name: str | None = None
    profiles: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def seconds(self) -> float:
        return sum(recording.seconds for recording in self.recordings)

    @cached_property
    def digest(self) -> str:
        """Equal for equal audio, whatever the name."""
        digest = hashlib.sha256()
        for recording in self.recordings:
            samples = np.ascontiguousarray(recording.samples)
            digest.update(f"{recording.rate} {samples.dtype.name} {len(samples)}".encode())
            digest.update(samples.data)
        return digest.hexdigest()
