"""A verification whose scorer is too slow for the event loop, so that its audio waits in line for a thread."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from rtspv.engine.result import Result
from rtspv.engine.voice import Voice
from rtspv.serve.call import Host
from rtspv.serve.settings import MOST_BEHIND_SECONDS
from rtspv.serve.verification import Verification
from rtspv.store.ledger import Fields

_TURN_SECONDS = 0.02  # then the thread goes to another call


class ThreadedVerification(Verification):
    """The audio's end waits in line too, so the result is the one that an instant scorer would give."""

    def __init__(self, host: Host, call: str, request: Fields, voice: Voice | None) -> None:
        super().__init__(host, call, request, voice)
        self._steps: deque[Callable[[], Result]] = deque()
        self._given_seconds = 0.0
        self._ending: str | None = None
        self._working: asyncio.Task[None] | None = None

    def _feed(self, data: bytes) -> None:
        for start in range(0, len(data), self._bytes_per_second):
            piece = data[start : start + self._bytes_per_second]
            self._line_up(partial(self._stream.push, piece), len(piece) / self._bytes_per_second)

    def _skip(self, seconds: float) -> None:
        self._line_up(partial(self._stream.skip, seconds), seconds)

    def finish(self) -> None:
        if self.is_open:
            self._line_up(self._stream.finish, 0)
        self.cut_off("no_speech")

    def cut_off(self, reason: str) -> None:
        self._ending = self._ending or reason
        if not self._working:
            self.end(self._ending)

    def _line_up(self, step: Callable[[], Result], seconds: float) -> None:
        if self.ended or self._ending:
            return
        self._given_seconds += seconds
        self._steps.append(step)
        self._working = self._working or asyncio.create_task(self._work())
        if self._given_seconds - self._stream.result.seconds > MOST_BEHIND_SECONDS:
            self.end("overloaded")

    async def _work(self) -> None:
        try:
            while self._steps and not self.ended:
                self._report_change(await self._host.scoring(self._take_turn))
        except Exception as error:
            self.fail(error)
        self._steps.clear()
        self._working = None
        if self._ending:
            self.end(self._ending)

    def _take_turn(self) -> Result:
        """It also ends at a change of verdict, as each is recorded."""
        deadline, verdict = time.monotonic() + _TURN_SECONDS, self._stream.result.verdict
        while True:
            result = self._steps.popleft()()
            if not self._steps or result.verdict is not verdict or time.monotonic() > deadline:
                return result
