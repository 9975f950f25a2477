"""What the engine needs of a store."""

from contextlib import suppress
from typing import Protocol

import numpy as np

from rtspv.engine.setup import Setup
from rtspv.engine.voice import Voice
from rtspv.errors import StoreError


class Voices(Protocol):
    def names(self) -> list[str]: ...

    def load(self, name: str) -> Voice: ...

    def profiles(self, key: str) -> dict[str, np.ndarray]: ...

    def add_profiles(self, name: str, voice: Voice) -> object: ...


def keep_profiles(setup: Setup, store: Voices, voice: Voice) -> None:
    """Give a voice from `store` its vectors for this setup, and keep them there, as they may take seconds to make."""
    stored = len(voice.profiles)
    setup.matcher.clean(voice)
    if voice.name and len(voice.profiles) > stored:
        with suppress(StoreError):  # one that is read-only still serves
            store.add_profiles(voice.name, voice)
