"""A live call that claims a voice."""

from typing import Any

from rtspv.engine.result import Result
from rtspv.engine.voice import Voice
from rtspv.limits import CALL_SECONDS
from rtspv.serve import settings
from rtspv.serve.call import Call, Host
from rtspv.store.ledger import Fields


class Verification(Call):
    """With no voice it only carries the result of a search."""

    def __init__(self, host: Host, call: str, request: Fields, voice: Voice | None) -> None:
        self._continuous = request.get("continuous", False)
        super().__init__(host, call, request, settings.MAX_CALL_SECONDS if self._continuous else CALL_SECONDS)
        self.voice, self.digest = voice, voice.digest if voice else None
        self._standing: tuple[Any, ...] = ()

    def _open(self, rate: int, encoding: str) -> None:
        assert self.voice
        self._stream = self._host.verifier.stream(
            self.voice, rate, encoding, max_seconds=self._max_seconds, continuous=self._continuous
        )

    def _feed(self, data: bytes) -> None:
        self._report_change(self._stream.push(data))

    def _skip(self, seconds: float) -> None:
        self._report(self._stream.skip(seconds))

    def finish(self) -> None:
        if self.is_open:
            self._report(self._stream.finish())
        self.end("no_speech")

    def _report_change(self, result: Result) -> None:
        if result[1:] != self._standing:  # all but the time, which every packet moves
            self._report(result)

    def _report(self, result: Result) -> None:
        self._standing, fields = result[1:], result.as_dict()
        if result.final or fields["verdict"] != self._latest["verdict"]:
            self.decide(fields)
        elif not self.ended:
            self._progress(fields)
