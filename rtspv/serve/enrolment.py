"""A live call that enrols its caller."""

import asyncio

from rtspv.engine.enrollment import MAX_SECONDS
from rtspv.serve import settings
from rtspv.serve.call import Call, Host
from rtspv.serve.refusals import as_refusal
from rtspv.store.ledger import Fields, void


class Enrolment(Call):
    """Its verdict is always undecided. The reason `enrolled` says that the voice was stored."""

    def __init__(self, host: Host, call: str, request: Fields) -> None:
        super().__init__(host, call, request, settings.ENROL_SECONDS)
        self._told_seconds = 0.0

    def _open(self, rate: int, encoding: str) -> None:
        self._enrollment = self._host.verifier.enrollment(rate, encoding)

    def _feed(self, data: bytes) -> None:
        progress = self._enrollment.push(data)
        complete = progress.fraction >= 1 or progress.seconds >= min(self._max_seconds, MAX_SECONDS - 1)
        if complete or progress.seconds >= self._told_seconds + 0.25:
            self._told_seconds, fields = progress.seconds, progress._asdict()
            self._progress(fields | {"reason": fields.pop("problem") or "listening"})
        if complete:
            self.finish()

    def _skip(self, seconds: float) -> None:
        """Silence has no place in a voice."""

    def hang_up(self, reason: str = "hung_up") -> None:
        """On most wires this is the only way to say that the caller has finished."""
        self.finish()

    def finish(self) -> None:
        if not self.is_open:
            self.end("silent")
        elif not self.ended:
            self.ended = True
            self._recording = asyncio.create_task(self._save())

    async def _save(self) -> None:
        def save() -> None:
            self._host.store.save(self.request["speaker"], self._enrollment.finish(), self.request["replace"])

        try:
            await self._host.at_length(save)
            outcome = void(self._latest, "enrolled") | {"advice": ""}
        except Exception as error:
            refusal = as_refusal(error)
            outcome = void(self._latest, refusal.reason) | {"advice": str(refusal)}
        await self._record(None, outcome)
