"""What a training run is made from."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtspv.dsp.framing import RATE
from rtspv.errors import OptionError
from rtspv.files import files_at
from rtspv.lab.conditions import NoiseSource, recorded, white
from rtspv.lab.corpus import Clip, Corpus, load_clips
from rtspv.lab.degrade import Surroundings

HELD_OUT_SECONDS = 20  # enough to enrol and to test
_HELD_OUT_ONE_IN = 6
_LEAST_VOICES = 10


@dataclass
class Material:
    """`held_out` has voices that training never hears, so that they can calibrate its result."""

    voices: list[np.ndarray]
    held_out: Corpus
    surroundings: Surroundings

    def longest(self, count: int) -> list[np.ndarray]:
        return sorted(self.voices, key=len, reverse=True)[:count]


def held_out(corpus: Corpus) -> Corpus:
    """Chosen by name, so that every run on a corpus holds out the same voices."""
    audio: dict[Clip, np.ndarray] = {}
    for speaker, clips in corpus.by_speaker().items():
        is_long = sum(len(corpus.audio[clip]) for clip in clips) >= HELD_OUT_SECONDS * RATE
        if is_long and zlib.crc32(os.fsencode(speaker)) % _HELD_OUT_ONE_IN == 0:
            audio |= {clip: corpus.audio[clip] for clip in clips}
    return Corpus(audio)


def gather(corpus: Corpus, noises: list[np.ndarray], rooms: list[np.ndarray], seed: int) -> Material:
    held = held_out(corpus)
    joined = (corpus.joined(clips) for clips in corpus.by_speaker().values() if clips[0] not in held.audio)
    voices = [samples for samples in joined if samples.any()]
    if len(voices) < _LEAST_VOICES:
        raise OptionError(f"{len(voices)} voices are too few to train on: at least {_LEAST_VOICES} are needed")
    return Material(voices, held, Surroundings(voices, noises, rooms, seed))


def read_noise(name: str) -> NoiseSource:
    """`white`, or a file."""
    if name == "white":
        return white
    sounds = load_clips([Clip(Path(name), "")])
    if not any(samples.any() for samples in sounds.audio.values()):
        raise OptionError(sounds.left_out[0] if sounds.left_out else f"{name!r} is silent")
    return recorded(*sounds.audio.values())


def read_sounds(folder: Path | None) -> list[np.ndarray]:
    """The noises or room responses in a folder."""
    if folder is None:
        return []
    sounds = load_clips(Clip(file, "") for file in files_at(folder))
    if not sounds.audio:
        raise OptionError(f"{str(folder)!r} holds no audio")
    return list(sounds.audio.values())
