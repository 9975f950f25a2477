"""The object that users hold: one model, shared by any number of calls and threads."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtspv.audio.files import open_audio
from rtspv.audio.source import Source
from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.framing import RATE
from rtspv.dsp.resample import resample_whole
from rtspv.engine.call import Call
from rtspv.engine.enrollment import Enrollment
from rtspv.engine.listener import Listener
from rtspv.engine.result import Result
from rtspv.engine.samples import as_float32, check_rate
from rtspv.engine.search import Search
from rtspv.engine.setup import load_setup
from rtspv.engine.stored import Voices
from rtspv.engine.stream import Stream
from rtspv.engine.voice import Voice
from rtspv.errors import OptionError
from rtspv.limits import CALL_SECONDS, FALSE_ACCEPT

FilePath = str | os.PathLike[str]
Audio = np.ndarray | FilePath


class Verifier:
    """`false_accept` is the share of impostors' calls that may be accepted. None is the model's own choice."""

    def __init__(
        self,
        *,
        false_accept: float = FALSE_ACCEPT,
        enhancer: str | None = None,
        scorers: Sequence[FilePath] | None = None,
        match_noise: bool = True,
        model: FilePath | None = None,
    ) -> None:
        self.setup = load_setup(model, enhancer=enhancer, scorers=scorers, match_noise=match_noise)
        self._false_accept = false_accept
        self.thresholds = self.setup.thresholds(false_accept)
        """The ratios at which a stream rejects and accepts."""

    def warm_up(self) -> None:
        """Load or compile every kernel now, so that the first call is as quick as the rest."""
        matcher, rng = self.setup.matcher, np.random.default_rng(0)
        bursts = np.tile(matcher.grid.synthesise(1, rng), 3) / 16
        bursts *= np.sin(np.arange(len(bursts)) / 1000) ** 8
        listener = Listener(matcher, True, RATE, FLOAT32)
        listener.front.state["gated"] = False
        segment = listener.hear_all([resample_whole(bursts, 2 * RATE, RATE).tobytes()])[-1]
        segment.scores(listener.as_voice([evidence.sums() for evidence in listener.evidence]))
        self.enrollment(RATE).push(bursts[:RATE])

    def enroll(self, audio: Audio | Sequence[Audio], rate: int | None = None, *, channel: int | None = None) -> Voice:
        """A voice from samples at `rate`, from a file, or from a list of either."""
        return _record(self.enrollment(RATE), audio, rate, channel).finish()

    def enrollment(self, rate: int = 16000, encoding: str | None = None) -> Enrollment:
        return Enrollment(self.setup, self.thresholds[1], check_rate(rate), encoding)

    def extend(
        self, voice: Voice, audio: Audio | Sequence[Audio], rate: int | None = None, *, channel: int | None = None
    ) -> Voice:
        """A new voice with one more sitting. Each added recording must be accepted as the same speaker."""
        return _record(self.enrollment(RATE), audio, rate, channel).extend(voice)

    def stream(
        self,
        voice: Voice,
        rate: int = RATE,
        encoding: str | None = None,
        *,
        max_seconds: float | None = None,
        continuous: bool = False,
    ) -> Stream:
        """A live call. It freezes as undecided after `max_seconds`: by default 60, or never if `continuous`."""
        if not isinstance(voice, Voice):
            raise OptionError(f"a Voice is needed, from `enroll` or a store, not {type(voice).__name__}")
        if max_seconds is None:
            max_seconds = math.inf if continuous else CALL_SECONDS
        return Stream(self.setup, voice, self.thresholds, check_rate(rate), encoding, max_seconds, continuous)

    def verify(
        self,
        voice: Voice,
        audio: Audio,
        rate: int | None = None,
        *,
        channel: int | None = None,
        max_seconds: float = math.inf,
    ) -> Result:
        """What a stream would have said of the whole recording."""
        with _open(audio, rate, channel) as source:
            return _play(self.stream(voice, source.rate, max_seconds=max_seconds), source)

    def search(
        self, store: Voices, rate: int = RATE, encoding: str | None = None, *, max_seconds: float | None = None
    ) -> Search:
        """A live `identify`."""
        limit = CALL_SECONDS if max_seconds is None else max_seconds
        return Search(self.setup, store, self._false_accept, check_rate(rate), encoding, limit)

    def identify(
        self,
        store: Voices,
        audio: Audio,
        rate: int | None = None,
        *,
        channel: int | None = None,
        max_seconds: float = math.inf,
    ) -> Result:
        """ACCEPT names the speaker, and REJECT means nobody. The false-accept rate is for the whole search."""
        with _open(audio, rate, channel) as source:
            return _play(self.search(store, source.rate, max_seconds=max_seconds), source)

    def score(
        self, voices: Iterable[Voice], audio: Audio, rate: int | None = None, *, channel: int | None = None
    ) -> np.ndarray:
        """One ratio for each voice, over all the audio, with no early stop."""
        with _open(audio, rate, channel) as source:
            chunks = (as_float32(block).tobytes() for block in source.blocks())
            return np.array(self.setup.score(voices, chunks, source.rate))


@contextmanager
def _open(audio: Audio, rate: int | None, channel: int | None) -> Iterator[Source]:
    if isinstance(audio, str | os.PathLike):
        with open_audio(audio, channel) as source:
            yield source
    else:
        yield Source(check_rate(rate), iter([as_float32(audio, channel)]))


def _play(call: Call, source: Source) -> Result:
    for block in source.blocks():
        if call.push(block).final:
            break
    return call.finish()


def _record(
    enrollment: Enrollment, audio: Audio | Sequence[Audio], rate: int | None, channel: int | None
) -> Enrollment:
    several = isinstance(audio, list | tuple) and not (audio and isinstance(audio[0], int | float))
    recordings: Any = audio if several else [audio]
    for recording in recordings:
        with _open(recording, rate, channel) as source:
            enrollment.next_recording(source.rate)
            for block in source.blocks():
                enrollment.push(block)
    return enrollment
