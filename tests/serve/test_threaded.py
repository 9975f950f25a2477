"""Calls with a heavy scorer."""

import asyncio
import threading

import pytest

import rtspv
from rtspv.models.onnx_model import OnnxModel
from rtspv.serve import threaded
from rtspv.serve.settings import Settings
from rtspv.serve.switchboard import Switchboard
from tests.serve.clients import PUBLIC_URL, Including, send

ALICE = {"action": "verify", "speaker": "alice", "wire": "websocket"}


@pytest.fixture(scope="module")
def verifier_with_onnx(fused_model):
    return rtspv.Verifier(model=fused_model)


@pytest.fixture
def board(verifier_with_onnx, demo_voice):
    rtspv.Store().save("alice", demo_voice)
    return Switchboard(Settings("token"), verifier_with_onnx, rtspv.Store())


async def begin(board, **options):
    call = await board.begin(ALICE | options)
    call.open(8000, "mulaw")
    return call


def test_every_wire_gives_the_python_apis_result(serve, fused_model, verifier_with_onnx, demo_voice, audio):
    server = serve("--model", fused_model, "--attempts", 100, "--public-url", PUBLIC_URL)
    for clip, verdict in (("same", "accept"), ("other", "reject")):
        result = verifier_with_onnx.stream(demo_voice, 8000, "mulaw").push(audio(clip))
        for wire in ("websocket", "twilio", "audiosocket", "rtp"):
            expected = {"verdict": verdict, "llr": result.llr, "seconds": result.seconds}
            assert send(server, wire, audio, clip) == Including(expected)


def test_a_call_gets_its_verdict_while_anothers_inference_is_stuck(board, audio, monkeypatch):
    stuck, freed, embed = threading.Event(), threading.Event(), OnnxModel.embed

    def stick_once(model, samples):
        if not stuck.is_set():
            stuck.set()
            assert freed.wait(60)
        return embed(model, samples)

    async def scenario():
        first, second = await begin(board), await begin(board)
        monkeypatch.setattr(OnnxModel, "embed", stick_once)
        first.feed(audio("same"))
        first.hang_up()
        await asyncio.to_thread(stuck.wait)
        second.feed(audio("other"))
        assert ((await second.done)["verdict"], first.ended) == ("reject", False)
        freed.set()
        assert (await first.done)["verdict"] == "accept"

    asyncio.run(scenario())


def test_a_takeover_in_one_burst_records_the_accept_and_then_the_reject(board, audio):
    async def scenario():
        call = await begin(board, continuous=True)
        call.feed(audio("same") + audio("other"))
        await call.done

    asyncio.run(scenario())
    assert [entry["reason"] for entry in board.ledger.audit(0, 10)] == ["same_speaker", "speaker_changed"]


@pytest.mark.parametrize("reason", ["internal_error", "overloaded", "voice_removed", "no_speech"])
def test_what_goes_wrong_ends_undecided(reason, board, audio, monkeypatch):
    async def scenario():
        call = await begin(board)
        if reason == "internal_error":
            monkeypatch.setattr(OnnxModel, "embed", None)
        elif reason == "overloaded":
            monkeypatch.setattr(threaded, "MOST_BEHIND_SECONDS", 5)
        call.feed(b"\xff" * 8000 if reason == "no_speech" else audio("same"))
        if reason == "voice_removed":
            call.end(reason)
        call.finish()
        return await call.done

    assert asyncio.run(scenario()) == Including({"verdict": "undecided", "reason": reason})
