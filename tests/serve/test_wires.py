import json
import random
import socket
import struct
import subprocess
import uuid
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.serve.clients import (
    HANG_UP,
    TOKEN,
    Including,
    audiosocket,
    audiosocket_frame,
    eventually,
    packets,
    received,
    rtp_packets,
    send,
    send_rtp,
)


@pytest.mark.parametrize("wire", ["websocket", "twilio", "audiosocket", "rtp"])
def test_every_wire_gives_the_python_apis_result(wire, server, audio, expected):
    for clip, verdict in (("same", "accept"), ("other", "reject")):
        result = send(server, wire, audio, clip)
        assert result == Including(expected(audio(clip))) and result["verdict"] == verdict


@pytest.mark.parametrize("wire", ["websocket", "twilio", "audiosocket", "rtp"])
def test_every_wire_can_enrol_its_caller(wire, server, audio, clips):
    name, consent = f"by {wire}", "said yes to the prompt"
    result = send(server, wire, audio, "enrol", speaker=name, action="enroll", consent=consent, max_seconds=20)
    assert (result["verdict"], result["reason"]) == ("undecided", "enrolled")
    assert send(server, "websocket", audio, "same", speaker=name)["verdict"] == "accept"
    [entry] = [entry for entry in server.ask("GET /v1/audit?limit=10000")[1] if entry.get("id") == result["id"]]
    assert entry["consent"] == consent


def test_a_call_id_works_once_on_its_own_wire_and_hides_the_ratio(server, audio):
    call, for_asterisk = server.announce(), server.announce("audiosocket")
    hello = {"call": call["id"], "encoding": "mulaw"}
    messages = [*server.stream(hello, audio("same")), server.ask(f"GET /v1/calls/{call['id']}", token=None)[1]]
    assert (messages[-1]["verdict"], messages[-1]["speaker"], messages[-2]["verdict"]) == ("accept", "alice", "accept")
    assert not any("llr" in message for message in messages)
    for used in (call["id"], for_asterisk["id"], str(uuid.uuid4()), "nonsense", None):
        [refusal] = server.stream(hello | {"call": used}, audio("same"))
        assert (refusal["verdict"], refusal["reason"]) == ("undecided", "unknown_call")


def test_with_the_token_one_socket_does_it_all_and_shows_the_evidence_move(server, audio, expected):
    hello, data = {"token": TOKEN, "speaker": "alice", "rate": 16000}, audio("same", "s16le", 16000)
    assert server.stream(hello, data, 333)[-1] == Including(expected(data, "s16le", 16000))
    with server.socket() as websocket:
        websocket.send(json.dumps(hello))
        assert json.loads(websocket.recv(10))["reason"] == "waiting"
        websocket.send(data[:52000])
        assert eventually(lambda: json.loads(websocket.recv(10))["llr"])
    for token in ("wrong", None, 5):
        assert server.stream(hello | {"token": token}, data)[-1]["reason"] == "unauthorized"


def test_jambonz_is_understood_unless_it_mixes_both_parties(server, audio):
    for mix, reason in (("mono", "same_speaker"), ("mixed", "bad_request")):
        hello = {"callSid": "1", "sampleRate": 16000, "mixType": mix, "metadata": {"call": server.announce()["id"]}}
        messages = server.stream(hello, audio("same", "s16le", 16000), 640, subprotocols=["audio.jambonz.org"])
        assert messages[-1]["reason"] == reason


def test_twilio_needs_its_signature_and_only_the_caller_is_scored(server, audio):
    call = server.announce("twilio")
    with pytest.raises(InvalidStatus, match="403"):
        server.twilio(call, audio("same"), signed="wss://elsewhere.example.org/v1/twilio")
    server.twilio(call, audio("other"), outbound=audio("same"))
    assert server.result(call)["verdict"] == "reject"


def test_a_hang_up_is_never_an_accept_even_after_one(server, audio):
    call = server.announce("twilio", continuous=True)
    server.twilio(call, audio("same"))
    assert server.result(call) == Including({"verdict": "undecided", "reason": "hung_up", "final": True})
    entries = [entry for entry in server.ask("GET /v1/audit?limit=10000")[1] if entry.get("id") == call["id"]]
    assert [entry["verdict"] for entry in entries] == ["accept", "undecided"]


def test_audiosocket_takes_wide_audio_and_gives_the_channel_back_at_the_time_limit(server, audio, expected):
    data, call = audio("same", "s16le", 16000), server.announce("audiosocket")
    audiosocket(call, [audiosocket_frame(0x12, packet) for packet in packets(data, 640)], size=77)
    assert server.result(call) == Including(expected(data, "s16le", 16000))
    call = server.announce("audiosocket", max_seconds=1)
    assert audiosocket(call, [audiosocket_frame(0x10, bytes(320))] * 60).endswith(HANG_UP)
    assert server.result(call, 0) == Including({"reason": "no_speech", "seconds": 1, "final": True})
    assert audiosocket(call | {"id": str(uuid.uuid4())}, []) == HANG_UP


def test_audiosocket_keeps_asterisk_from_giving_up(server):
    call = server.announce("audiosocket")
    with socket.create_connection(("127.0.0.1", call["audiosocket_port"]), 10) as connection:
        connection.sendall(audiosocket_frame(1, uuid.UUID(call["id"]).bytes))
        assert connection.recv(1000) == audiosocket_frame(0x10, bytes(320))
    assert server.result(call)["reason"] == "hung_up"


@pytest.mark.parametrize("clip", ["same", "other"])
def test_rtp_survives_reordering_duplicates_wrap_and_loss(clip, server, audio, expected):
    rng, datagrams = random.Random(0), rtp_packets(audio(clip), sequence=65500, timestamp=2**32 - 8000)
    shuffled = [datagrams[n] for n in sorted(range(len(datagrams)), key=lambda n: n and n + rng.uniform(0, 3))]
    repeated = [each for datagram in shuffled for each in [datagram] * rng.choice([1, 1, 2])]
    send_rtp(call := server.announce("rtp"), repeated)
    assert server.result(call) == Including(expected(audio(clip)))
    send_rtp(call := server.announce("rtp"), [datagram for datagram in shuffled if rng.random() > 0.05])
    assert server.result(call)["verdict"] == expected(audio(clip))["verdict"]


def test_rtp_reads_past_extras_and_skips_what_is_not_audio(server, audio, expected):
    datagrams = [struct.pack(">BBH", 0x80, 200, 6) + bytes(24)]  # a sender's report
    for number, payload in enumerate(packets(audio("same", "alaw"), 240)):
        extras = bytes(8) + struct.pack(">HH", 0xBEDE, 1) + bytes(4)  # two CSRCs and an extension
        datagrams.append(struct.pack(">BBHII", 0xB2, 8, 2 * number, 240 * number, 7) + extras + payload + b"\0\0\3")
        datagrams.append(struct.pack(">BBHII", 0x80, (101, 13)[number % 2], 2 * number + 1, 0, 7) + b"\1\x0a\0\xa0")
    send_rtp(call := server.announce("rtp"), datagrams)
    assert server.result(call) == Including(expected(audio("same", "alaw"), "alaw"))


def test_a_second_rtp_source_does_not_enter_the_call(server, audio, expected):
    impostor, second_stream = rtp_packets(audio("other")), rtp_packets(audio("same"), ssrc=2)
    interleaved = [each for pair in zip(impostor, second_stream, strict=False) for each in pair]
    send_rtp(call := server.announce("rtp"), interleaved, rtp_packets(audio("same")))
    assert server.result(call) == Including(expected(audio("other")))
    send_rtp(call := server.announce("rtp", rtp_source="127.0.0.2"), rtp_packets(audio("same"))[:200])
    assert server.result(call, 0)["reason"] == "waiting"


def test_rtp_follows_a_new_stream_from_its_sender_and_refuses_a_huge_gap(server, audio):
    silence = rtp_packets(b"\xff" * 1600)
    send_rtp(call := server.announce("rtp"), silence + rtp_packets(audio("same"), 0, 30000, 10**9, ssrc=2))
    assert server.result(call)["verdict"] == "accept"
    send_rtp(call := server.announce("rtp"), silence + rtp_packets(audio("same")[:1600], 0, 10, 10**9))
    assert server.result(call)["reason"] == "gap"


@pytest.mark.parametrize(
    "command",
    [
        "ffmpeg -v error -nostdin -readrate 4 -i {file} -c:a pcm_alaw -f rtp rtp://127.0.0.1:{port}?localaddr=127.0.0.1&rtcpport={port}",
        "gst-launch-1.0 -q filesrc location={file} ! flacparse ! flacdec ! audioconvert ! mulawenc"
        " ! rtppcmupay seqnum-offset=65500 max-ptime=20000000"
        " ! udpsink host=127.0.0.1 bind-address=127.0.0.1 port={port}",
    ],
    ids=["ffmpeg", "gstreamer"],
)
def test_real_rtp_senders(command, server, clips, program):
    call = server.announce("rtp")
    name, *arguments = (word.format(file=clips / "same.flac", port=call["rtp_port"]) for word in command.split())
    with subprocess.Popen([program(name), *arguments], stdout=subprocess.DEVNULL) as sender:
        result = server.result(call)
        sender.kill()
    assert result["verdict"] == "accept"


def mangled(rng, data):
    data = bytearray(data)
    for _ in range(rng.randrange(4)):
        data[rng.randrange(min(len(data), 24))] = rng.randrange(256)
    return bytes(data[: rng.choice([len(data), rng.randrange(len(data))])])


def test_seeded_fuzzing_breaks_no_parser_and_disturbs_no_other_call(server, audio, expected):
    rng, data = random.Random(1), audio("other")[:8000]
    values = [None, 1, -1, 1e400, "", "x", [], {}, True, {"call": []}, "\ud800", 10**30]
    with server.socket() as honest:
        honest.send(json.dumps({"token": TOKEN, "speaker": "alice", "encoding": "mulaw"}))
        for packet in packets(audio("same"), 8000):
            calls = [server.announce(wire) for wire in ("rtp", "audiosocket", "websocket", "twilio")]
            send_rtp(calls[0], [mangled(rng, datagram) for datagram in rtp_packets(data)])
            frames = [mangled(rng, audiosocket_frame(0x10, piece)) for piece in packets(data, 320)]
            assert audiosocket(calls[1], [*frames, bytes(70_000)], size=10**6).endswith(HANG_UP)
            for key in ("token", "speaker", "rate", "encoding", "metadata", "max_seconds", "action", "call"):
                hello = {"token": TOKEN, "speaker": "alice", key: rng.choice(values)}
                assert server.stream(hello, data[:320])[-1]["verdict"] == "undecided"
            with server.socket() as websocket:
                websocket.send(json.dumps({"call": calls[2]["id"]}))
                websocket.send(rng.choice(["[" * 9000, "{", "null", "x" * 20000]))
                assert received(websocket)[-1]["reason"] == "bad_request"
            server.twilio(
                calls[3],
                data[:480],
                extra=[{"event": "media", "media": {"track": "inbound", "payload": rng.choice(values)}}],
            )
            assert server.result(calls[3])["verdict"] == "undecided"
            with suppress(ConnectionClosed):
                honest.send(packet)
        assert received(honest)[-1] == Including(expected(audio("same")))
    assert "internal_error" not in server.ask("GET /metrics")[1]
