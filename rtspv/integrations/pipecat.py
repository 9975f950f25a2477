"""Verifies the user of a Pipecat pipeline while they talk. It needs the pipecat extra."""

import asyncio
from dataclasses import dataclass
from typing import Any

from pipecat.frames.frames import Frame, InputAudioRawFrame, SystemFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from rtspv.engine.result import Reason, Result, Verdict
from rtspv.engine.stream import Stream
from rtspv.engine.verifier import Verifier
from rtspv.engine.voice import Voice


@dataclass
class SpeakerVerdictFrame(SystemFrame):
    """Sent downstream when the verdict changes, and when the result is final."""

    result: Result


class SpeakerVerifier(FrameProcessor):
    """Put it right after the transport's input. All frames pass through unchanged.

    With `user_id`, only that participant's audio is heard. By default it keeps watching after an accept.
    """

    def __init__(
        self,
        verifier: Verifier,
        voice: Voice,
        *,
        continuous: bool = True,
        max_seconds: float | None = None,
        user_id: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._user_id, self._is_heavy = user_id, verifier.setup.is_heavy
        self._open = lambda rate: verifier.stream(voice, rate, "s16le", max_seconds=max_seconds, continuous=continuous)
        self._stream: Stream | None = None
        self._rate, self._told = 0, (Verdict.UNDECIDED, False)

    @property
    def verdict(self) -> Verdict:
        return self._told[0]

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        is_our_user = self._user_id in (None, getattr(frame, "user_id", None))
        if isinstance(frame, InputAudioRawFrame) and is_our_user and not self._told[1]:
            await self._hear(frame)

    async def _hear(self, frame: InputAudioRawFrame) -> None:
        if self._stream is None:
            self._stream, self._rate = (await asyncio.to_thread(self._open, frame.sample_rate), frame.sample_rate)
        if (frame.num_channels, frame.sample_rate) == (1, self._rate):
            push = self._stream.push
            result = await asyncio.to_thread(push, frame.audio) if self._is_heavy else push(frame.audio)
        else:  # it can no longer vouch for who is speaking
            result = self._stream.result._replace(verdict=Verdict.UNDECIDED, reason=Reason.NO_SPEECH, final=True)
            await self.push_error("rtspv takes mono audio at one rate")
        if (result.verdict, result.final) != self._told:
            self._told = result.verdict, result.final
            await self.push_frame(SpeakerVerdictFrame(result))
