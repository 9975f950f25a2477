"""One live call, whatever wire it is on: its limits, its result, and who is told."""

import abc
import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from rtspv.dsp.decode import ENCODINGS, SAMPLE_BYTES
from rtspv.engine.verifier import Verifier
from rtspv.serve import settings
from rtspv.serve.refusals import as_refusal
from rtspv.store import Store
from rtspv.store.ledger import Fields, void


class Host(Protocol):
    """What a call needs of its worker."""

    verifier: Verifier
    store: Store

    def at_length(self, work: Callable[[], Any]) -> Awaitable[Any]: ...

    def scoring(self, work: Callable[[], Any]) -> Awaitable[Any]: ...

    async def record(self, call: "Call", outcome: Fields) -> Fields: ...


def waiting(call: str, request: Fields) -> Fields:
    """A call's outcome before there is any audio."""
    about = {"id": call, "action": request["action"], "speaker": request.get("speaker")}
    return about | {"verdict": "undecided", "reason": "waiting", "final": False, "time": time.time()}


class Call(abc.ABC):
    """`outcome` is what may be told: a verdict gets there only once it has been recorded."""

    def __init__(self, host: Host, call: str, request: Fields, default_seconds: float) -> None:
        self.id, self.request, self.outcome = call, request, waiting(call, request)
        self.digest: str | None = None  # of the voice that it is judged by
        self.done: asyncio.Future[Fields] = asyncio.get_running_loop().create_future()
        self.on_change: Callable[[], object] = lambda: None
        self.ended = False
        self._host, self._max_seconds = host, request.get("max_seconds") or default_seconds
        self._began = self._heard_at = time.monotonic()
        self._bytes_per_second = 0
        self._charged_seconds = 0.0
        self._recording: asyncio.Task[None] | None = None
        self._latest = self.outcome

    def open(self, rate: int, encoding: str) -> None:
        """Say what form the audio has."""
        self._open(rate, encoding)
        self._bytes_per_second = rate * SAMPLE_BYTES[ENCODINGS[encoding]]

    @property
    def is_open(self) -> bool:
        return self._bytes_per_second > 0

    def feed(self, data: bytes) -> None:
        if self.count(len(data) / self._bytes_per_second):
            try:
                self._feed(data)
            except Exception as error:
                self.fail(error)

    def skip(self, seconds: float) -> None:
        """Account for audio that was lost, or not sent because it was silence."""
        if seconds > settings.MAX_GAP_SECONDS:
            self.cut_off("gap")
        elif self.count(seconds):
            self._skip(seconds)

    def count(self, seconds: float = 0.0) -> bool:
        """Count any message, and the audio in it, against the limits. Say whether the call goes on."""
        self._heard_at = now = time.monotonic()
        self._charged_seconds += seconds if seconds > settings.LEAST_PACKET_SECONDS else settings.LEAST_PACKET_SECONDS
        if self._charged_seconds > settings.BURST_SECONDS + settings.MOST_SPEED * (now - self._began):
            self.cut_off("too_fast")
        return not self.ended

    def check_time(self, now: float) -> None:
        patience = settings.IDLE_SECONDS if self.is_open else settings.FIRST_AUDIO_SECONDS
        if now - self._heard_at > patience:
            self.hang_up("idle")
        elif now - self._began > self._max_seconds + settings.OVERTIME_SECONDS:
            self.hang_up("out_of_time")

    def hang_up(self, reason: str = "hung_up") -> None:
        """The audio stopped, and nobody said that it was complete."""
        self.cut_off(reason)

    def cut_off(self, reason: str) -> None:
        """Take no more audio, and `end` unless that which came gives a verdict."""
        self.end(reason)

    @abc.abstractmethod
    def finish(self) -> None:
        """The audio is complete."""

    def fail(self, error: Exception) -> None:
        self.end(as_refusal(error).reason)

    def end(self, reason: str) -> None:
        """End with no verdict."""
        self.decide(void(self._latest, reason))

    def decide(self, fields: Fields) -> None:
        """Record a change of verdict or the call's end, in order, and only then tell of it."""
        if self.ended:
            return
        self._latest = self._latest | fields
        self.ended = self._latest["final"]
        if self.outcome["verdict"] == "accept" != self._latest["verdict"]:  # a withdrawal cannot wait
            self._tell(self._latest | {"final": False})
        self._recording = asyncio.create_task(self._record(self._recording, self._latest))

    async def _record(self, earlier: asyncio.Task[None] | None, outcome: Fields) -> None:
        if earlier:
            await earlier
        if not self.done.done():
            standing = await self._host.record(self, outcome)
            self.ended |= standing["final"]
            if standing["final"] or self._latest["verdict"] == standing["verdict"]:
                self._tell(standing)
            if standing["final"]:
                self.done.set_result(standing)

    def _progress(self, fields: Fields) -> None:
        self._latest = self._latest | fields
        if not self._recording or self._recording.done():
            self._tell(self.outcome | fields)

    def _tell(self, outcome: Fields) -> None:
        self.outcome = outcome
        self.on_change()

    @abc.abstractmethod
    def _open(self, rate: int, encoding: str) -> None: ...

    @abc.abstractmethod
    def _feed(self, data: bytes) -> None: ...

    @abc.abstractmethod
    def _skip(self, seconds: float) -> None: ...
