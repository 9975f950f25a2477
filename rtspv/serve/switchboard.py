"""A worker's calls: admitting them, recording their ends, and watching over them meanwhile."""

import asyncio
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from rtspv.engine.stored import keep_profiles
from rtspv.engine.verifier import Verifier
from rtspv.engine.voice import Voice
from rtspv.errors import StoreError
from rtspv.serve import metrics
from rtspv.serve.admission import TICK_SECONDS, Admission
from rtspv.serve.call import Call, waiting
from rtspv.serve.enrolment import Enrolment
from rtspv.serve.refusals import Refusal, as_refusal, log
from rtspv.serve.settings import Settings
from rtspv.serve.threaded import ThreadedVerification
from rtspv.serve.verification import Verification
from rtspv.serve.webhook import Webhook
from rtspv.store import Store
from rtspv.store.ledger import LEASE_SECONDS, Fields, Ledger, void

Value = TypeVar("Value")

_THREADS, _LIVE_THREADS, _MOST_QUEUED = 4, 32, 256
_RENEWAL_SECONDS, _RETRY_SECONDS, _POLL_SECONDS = 1, 0.25, 0.05


def canonical_id(call: object) -> str:
    try:
        return str(uuid.UUID(str(call)))
    except ValueError:
        raise _unknown_call() from None


def _unknown_call() -> Refusal:
    return Refusal("unknown_call", "no such call: it was never announced, has been used or has expired")


class Switchboard:
    def __init__(self, settings: Settings, verifier: Verifier, store: Store) -> None:
        self.settings, self.verifier, self.store = settings, verifier, store
        self.ledger = Ledger(store, settings.rules, uuid.uuid4().hex)
        self.calls: dict[str, Call] = {}
        self.admission, self.webhook = Admission(settings.max_calls, verifier.setup.is_heavy), Webhook(settings)
        self.draining, self.store_is_up = False, True
        # Apart, so that a verdict never waits to be recorded behind scoring, nor a live call behind a file.
        self._store_threads, self._file_threads = ThreadPoolExecutor(_THREADS), ThreadPoolExecutor(_THREADS)
        self._live_threads = ThreadPoolExecutor(_LIVE_THREADS)
        self._queued = self._claiming = 0
        self._waiters: dict[asyncio.Future[Fields], str] = {}

    async def blocking(self, work: Callable[..., Value], *arguments: Any) -> Value:
        """Short work on the store."""
        return await self._run(self._store_threads, work, *arguments)

    async def at_length(self, work: Callable[..., Value], *arguments: Any) -> Value:
        """Work on whole recordings."""
        return await self._run(self._file_threads, work, *arguments)

    async def scoring(self, work: Callable[..., Value], *arguments: Any) -> Value:
        """A heavy scorer's work for a live call."""
        return await self._run(self._live_threads, work, *arguments)

    async def _run(self, threads: ThreadPoolExecutor, work: Callable[..., Value], *arguments: Any) -> Value:
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(threads, work, *arguments)
        finally:
            self._queued -= 1

    def check_room(self) -> None:
        if self.draining:
            raise Refusal("draining", "the server is shutting down", 1)
        self._check_queue()
        if not self.admission.has_room(len(self.calls) + self._claiming):
            raise Refusal("overloaded", "the server has no room for another call", 1)

    async def announce(self, request: Fields) -> str:
        self.check_room()
        call = str(uuid.uuid4())
        await self.blocking(self.ledger.announce, request, waiting(call, request))
        return call

    async def begin(self, request: Fields) -> Call:
        """Announce a call and claim it at once. Room is asked for only once, before the attempt counts."""
        self.check_room()
        return await self._claim(str(uuid.uuid4()), request["wire"], request)

    async def claim(self, call_id: object, wire: str) -> Call:
        call_id = canonical_id(call_id)
        self.check_room()
        return await self._claim(call_id, wire, None)

    async def _claim(self, call_id: str, wire: str, unannounced: Fields | None) -> Call:
        is_heavy = self.verifier.setup.is_heavy
        self._claiming += 1
        try:
            request, voice = await (self.scoring if is_heavy else self.blocking)(
                self._prepare, call_id, wire, unannounced
            )
        finally:
            self._claiming -= 1
        enrolling, verification = request["action"] == "enroll", ThreadedVerification if is_heavy else Verification
        call = Enrolment(self, call_id, request) if enrolling else verification(self, call_id, request, voice)
        self.admission.admit()
        self.calls[call_id] = call
        call.done.add_done_callback(lambda _: self._release(call))
        return call

    def _prepare(self, call_id: str, wire: str, unannounced: Fields | None) -> tuple[Fields, Voice | None]:
        if unannounced:
            self.ledger.announce(unannounced, waiting(call_id, unannounced))
        if (request := self.ledger.claim(call_id, wire)) is None:
            raise _unknown_call()
        if request["action"] != "verify":
            return request, None
        try:
            return request, self.ready(request["speaker"])
        except Exception as error:
            self.ledger.record(request, void(waiting(call_id, request), as_refusal(error).reason), None)
            raise

    def ready(self, speaker: str) -> Voice:
        """Load a voice, and do all that would hold up its first packet."""
        voice, setup = self.store.load(speaker), self.verifier.setup
        keep_profiles(setup, self.store, voice)
        setup.matcher.ready(voice, setup.choice.match_noise)
        return voice

    async def record(self, call: Call, outcome: Fields) -> Fields:
        """A verdict that cannot be recorded is never given."""
        deadline = time.monotonic() + LEASE_SECONDS
        while True:
            try:
                outcome = await self.blocking(self.ledger.record, call.request, outcome, call.digest)
                break
            except Exception as error:
                if not isinstance(error, StoreError) or time.monotonic() > deadline:
                    outcome = void(outcome, as_refusal(error).reason)
                    break
                await asyncio.sleep(_RETRY_SECONDS)
        metrics.DECISIONS.labels(call.request["wire"], outcome["verdict"], outcome["reason"]).inc()
        self.webhook.send(outcome)
        return outcome

    async def outcome(self, call_id: str, wait_seconds: float) -> Fields:
        """The call's outcome, on whichever worker it is, once it is final or the time is up."""
        outcome = await self._read(call_id)
        if outcome["final"] or not wait_seconds:
            return outcome
        waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = call_id
        try:
            await asyncio.wait([waiter], timeout=wait_seconds)
        finally:
            del self._waiters[waiter]
        return waiter.result() if waiter.done() else await self._read(call_id)

    async def _read(self, call_id: str) -> Fields:
        if call_id in self.calls:
            return self.calls[call_id].outcome
        self._check_queue()
        if not (outcomes := await self.blocking(self.ledger.read, [call_id])):
            raise _unknown_call()
        return outcomes[call_id]

    def _check_queue(self) -> None:
        if self._queued > _MOST_QUEUED:
            raise Refusal("overloaded", "the server has too much work waiting", 1)

    def _release(self, call: Call) -> None:
        del self.calls[call.id]
        self._wake({call.id: call.outcome})

    def _wake(self, outcomes: dict[str, Fields]) -> None:
        for waiter, call_id in self._waiters.items():
            if call_id in outcomes and outcomes[call_id]["final"] and not waiter.done():
                waiter.set_result(outcomes[call_id])

    async def keep_watch(self) -> None:
        await asyncio.gather(self._watch_the_clock(), self._renew_leases(), self._poll_for_waiters())

    async def _watch_the_clock(self) -> None:
        while True:
            for _ in range(round(0.5 / TICK_SECONDS)):
                await asyncio.sleep(TICK_SECONDS)
                self.admission.tick()
            now = time.monotonic()
            for call in self.calls.values():
                call.check_time(now)
            metrics.LIVE_CALLS.set(len(self.calls))
            metrics.LOAD.set(self.admission.load)

    async def _renew_leases(self) -> None:
        matcher, renewed_at = self.verifier.setup.matcher, time.monotonic()
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            voices = {
                call: (call.outcome["speaker"], call.digest)
                for call in self.calls.values()
                if call.digest and "speaker" in call.request
            }
            started, removed = time.monotonic(), set()
            try:  # on a thread of its own, as a lease cannot wait in the queue
                removed = await asyncio.to_thread(
                    self.ledger.renew, list(self.calls), matcher.cached_voices() | set(voices.values())
                )
                self.store_is_up = True
            except StoreError as error:
                if self.store_is_up:
                    log.warning("%s", error)
                self.store_is_up = False
            lapsed = time.monotonic() - renewed_at > LEASE_SECONDS
            for call in self.calls.values():
                if lapsed or voices.get(call) in removed:
                    call.end("lost" if lapsed else "voice_removed")
            matcher.forget(removed)
            if self.store_is_up:
                renewed_at = started

    async def _poll_for_waiters(self) -> None:
        """One query serves all who wait for calls on other workers."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if elsewhere := set(self._waiters.values()) - self.calls.keys():
                try:
                    self._wake(await self.blocking(self.ledger.read, elsewhere))
                except StoreError:
                    await asyncio.sleep(_RETRY_SECONDS)

    async def drain(self, seconds: float) -> None:
        """Take no more calls, and give those that are live this long to end."""
        self.draining, deadline = True, time.monotonic() + seconds
        while self.calls or self._claiming:
            if time.monotonic() > deadline:
                for call in self.calls.values():
                    call.end("draining")
            await asyncio.sleep(_POLL_SECONDS)
        await self.webhook.close()
