"""The HTTP API."""

import functools
import math
from collections.abc import Callable
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import Field

from rtspv.engine.result import Result, Verdict
from rtspv.serve import metrics
from rtspv.serve.guards import BOARD, has_token
from rtspv.serve.messages import Announced, Announcement, Outcome, Speaker, public
from rtspv.serve.refusals import Refusal
from rtspv.serve.routes import AUDIO, Query, Routes
from rtspv.serve.settings import MAX_FILE_SECONDS, MAX_WAIT_SECONDS
from rtspv.serve.switchboard import Switchboard, canonical_id
from rtspv.serve.uploads import uploaded
from rtspv.serve.verification import Verification
from rtspv.serve.wires import rtp
from rtspv.store.ledger import Fields
from rtspv.store.names import canonical_name

AUDIOSOCKET_PORT = web.AppKey("audiosocket_port", int)
_LISTED_CALLS = 200

routes = Routes()


class FileQuery(Query):
    channel: int | None = Field(None, ge=0, description="The channel to read: 0 is left.")
    format: str = Field(
        "bin", pattern=r"^[a-z0-9]{1,8}$", description="Of headerless audio: ulaw, alaw, sln, sln16, gsm."
    )


class EnrolQuery(FileQuery):
    replace: bool = Field(False, description="Overwrite a voice of that name.")
    add: bool = Field(False, description="Add a sitting to the voice. The audio must match it.")


class WaitQuery(Query):
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for a final result.")


class AuditQuery(Query):
    after: float = Field(0, description="A time in seconds since 1970, such as the last entry's.")
    limit: int = Field(1000, ge=1, le=10_000)


def _name(request: web.Request) -> str:
    return canonical_name(request.match_info["name"])


@routes.add("GET /v1/speakers", answer=list[Speaker])
async def list_speakers(request: web.Request) -> list[Fields]:
    """List the stored voices."""
    entries = await request.app[BOARD].blocking(request.app[BOARD].store.entries)
    return [{"speaker": each.name, "seconds": each.seconds, "revision": each.revision} for each in entries]


@routes.add("PUT /v1/speakers/{name}", EnrolQuery, AUDIO, Speaker, 201)
async def enroll(request: web.Request, query: EnrolQuery) -> Fields:
    """Enrol a voice from an audio file."""
    board, name = request.app[BOARD], _name(request)
    if query.add and query.replace:
        raise Refusal("bad_request", "give either add or replace, not both")
    board.check_room()
    if not (query.add or query.replace) and await board.blocking(board.store.__contains__, name):
        raise Refusal("speaker_exists", f"{name!r} is already enrolled: give ?replace=true or ?add=true")
    async with uploaded(request, query.format) as path:
        if query.add:
            old = await board.at_length(board.ready, name)
            voice = await board.at_length(functools.partial(board.verifier.extend, old, path, channel=query.channel))
            await board.blocking(board.store.update, name, old, voice)
        else:
            voice = await board.at_length(functools.partial(board.verifier.enroll, path, channel=query.channel))
            await board.blocking(board.store.save, name, voice, query.replace)
    await board.blocking(board.ledger.note, "extend" if query.add else "enroll", name)
    return {"speaker": name, "seconds": voice.seconds, "revision": voice.revision}


@routes.add("DELETE /v1/speakers/{name}", status=204)
async def remove(request: web.Request) -> None:
    """Delete a voice. Its live calls end undecided."""
    board, name = request.app[BOARD], _name(request)
    await board.blocking(board.store.remove, name)
    await board.blocking(board.ledger.note, "remove", name)


@routes.add("POST /v1/speakers/{name}/verify", FileQuery, AUDIO, Outcome)
async def verify(request: web.Request, query: FileQuery) -> Fields:
    """Verify a speaker in an audio file. It counts as an attempt."""
    board, limits = request.app[BOARD], {"channel": query.channel, "max_seconds": MAX_FILE_SECONDS}
    async with uploaded(request, query.format) as path:
        asked = {"action": "verify", "speaker": _name(request)}
        return await _judge_file(board, asked, lambda call: board.verifier.verify(call.voice, path, **limits))  # type: ignore[arg-type]


@routes.add("POST /v1/identify", FileQuery, AUDIO, Outcome)
async def identify(request: web.Request, query: FileQuery) -> Fields:
    """Find who of the stored voices speaks in an audio file."""
    board, limits = request.app[BOARD], {"channel": query.channel, "max_seconds": MAX_FILE_SECONDS}

    def search(call: Verification) -> Result:
        result = board.verifier.identify(board.store, path, **limits)  # type: ignore[arg-type]
        if result.verdict is Verdict.ACCEPT and result.speaker:
            call.digest = board.store.load(result.speaker).digest
        return result

    async with uploaded(request, query.format) as path:
        return await _judge_file(board, {"action": "identify"}, search)


async def _judge_file(board: Switchboard, asked: Fields, judge: Callable[[Verification], Result]) -> Fields:
    call = await board.begin(asked | {"wire": "file"})
    assert isinstance(call, Verification)
    try:
        call.decide((await board.at_length(judge, call)).as_dict())
    except Exception as error:
        call.fail(error)
        raise
    return await call.done


@routes.add("POST /v1/calls", body=Announcement, answer=Announced, status=201)
async def announce(request: web.Request, announcement: Announcement) -> Fields:
    """Announce a call and the speaker that it claims. It counts as an attempt."""
    board, asked = request.app[BOARD], announcement.model_dump(mode="json", exclude_none=True)
    if announcement.wire == "rtp":
        call, port = await rtp.open_port(board, asked)
        return {"id": call.id, "rtp_port": port, "rtp_host": board.settings.rtp_host}
    if announcement.wire == "twilio" and not board.settings.twilio_token:
        raise Refusal("bad_request", "Twilio needs a server with --public-url and TWILIO_AUTH_TOKEN")
    where = {"audiosocket_port": request.app[AUDIOSOCKET_PORT]} if announcement.wire == "audiosocket" else {}
    return {"id": await board.announce(asked), **where}


@routes.add("GET /v1/calls", answer=list[Outcome])
async def list_calls(request: web.Request) -> list[Fields]:
    """List up to 200 calls that are live or whose verdict still stands."""
    board = request.app[BOARD]
    outcomes = await board.blocking(board.ledger.current, _LISTED_CALLS)
    return [board.calls[each["id"]].outcome if each["id"] in board.calls else each for each in outcomes]


@routes.add("GET /v1/calls/{id}", WaitQuery, answer=Outcome, token=False)
async def read_call(request: web.Request, query: WaitQuery) -> Fields:
    """Read or wait for a call's result. Without the token it has only the verdict."""
    trusted = has_token(request)
    outcome = await request.app[BOARD].outcome(canonical_id(request.match_info["id"]), query.wait)
    return outcome if trusted else public(outcome)


@routes.add("GET /v1/audit", AuditQuery, answer=list[dict[str, Any]])
async def read_audit(request: web.Request, query: AuditQuery) -> list[Fields]:
    """Read the log of decisions, enrolments and deletions, oldest first."""
    return await request.app[BOARD].blocking(request.app[BOARD].ledger.audit, query.after, query.limit)


@routes.add("GET /v1/model", answer=dict[str, Any])
async def describe_model(request: web.Request) -> Fields:
    """Give the model's hash, and the ratios at which it rejects and accepts."""
    verifier = request.app[BOARD].verifier
    reject, accept = (each if math.isfinite(each) else None for each in verifier.thresholds)
    return {"model": verifier.setup.model, "reject": reject, "accept": accept}


@routes.add("GET /health", answer=dict[str, str], token=False)
async def health(request: web.Request) -> Fields:
    """Answer 200 unless the server is draining or has lost its store."""
    if request.app[BOARD].draining:
        raise Refusal("draining", "the server is shutting down")
    if not request.app[BOARD].store_is_up:
        raise Refusal("store_unavailable", "the store cannot be reached")
    return {"status": "ok"}


@routes.add("GET /metrics")
async def read_metrics(request: web.Request) -> web.Response:
    """Give Prometheus metrics."""
    return web.Response(body=metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})
