"""Real-time speaker verification for noisy 8 kHz speech."""

import importlib
from typing import TYPE_CHECKING

from rtspv.errors import (
    AudioError,
    DeviceError,
    EnrollmentError,
    Error,
    ModelError,
    OptionError,
    SpeakerExistsError,
    StoreError,
    UnknownSpeakerError,
)

__version__ = "0.2.0"

# Loaded on first use: NumPy and Numba take most of a second, which `rtspv --help` should not pay.
_MODULES = {
    "Candidate": "engine.result",
    "Denoiser": "engine.denoiser",
    "Enrollment": "engine.enrollment",
    "Progress": "engine.enrollment",
    "Reason": "engine.result",
    "Recording": "engine.voice",
    "Result": "engine.result",
    "Store": "store",
    "Stream": "engine.stream",
    "Verdict": "engine.result",
    "Verifier": "engine.verifier",
    "Voice": "engine.voice",
    "denoise": "engine.denoiser",
}

if TYPE_CHECKING:
    from rtspv.engine.denoiser import Denoiser, denoise
    from rtspv.engine.enrollment import Enrollment, Progress
    from rtspv.engine.result import Candidate, Reason, Result, Verdict
    from rtspv.engine.stream import Stream
    from rtspv.engine.verifier import Verifier
    from rtspv.engine.voice import Recording, Voice
    from rtspv.store import Store
else:  # hidden from type checkers, which would otherwise allow any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'rtspv' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"rtspv.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AudioError",
    "Candidate",
    "Denoiser",
    "DeviceError",
    "Enrollment",
    "EnrollmentError",
    "Error",
    "ModelError",
    "OptionError",
    "Progress",
    "Reason",
    "Recording",
    "Result",
    "SpeakerExistsError",
    "Store",
    "StoreError",
    "Stream",
    "UnknownSpeakerError",
    "Verdict",
    "Verifier",
    "Voice",
    "__version__",
    "denoise",
]
