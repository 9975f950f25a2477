"""One worker, offered more live calls than it can carry.

Each call is a different voice in noise, sent in 20 ms packets in real time, and watched for a takeover, so that
it is scored to its end. Ten new calls arrive a second, with nothing cached. The sender needs a core of its own.
"""

import asyncio
import base64
import hmac
import io
import json
import math
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import numpy as np
import soundfile
import uvloop

import rtspv
from bench.protocols import print_table, voices_of
from bench.speed.timing import CAMPPLUS, DEFAULT, as_mulaw, calls_of, cut, scorers_of, seconds_of
from rtspv.dsp.decode import G711, MULAW
from rtspv.lab.conditions import noisy, untouched, white
from rtspv.lab.trials import Trials
from rtspv.serve.wires import twilio

TOKEN, PUBLIC_URL = "benchmark", "http://127.0.0.1"
NEW_PER_SECOND, RAMP_PER_SECOND, MEASURED_SECONDS = 10, 25, 15
PACKET_SECONDS, SLOTS = 0.02, 4  # calls are spread over this many moments of each 20 ms


def websocket_frame(kind: int, payload: bytes) -> bytes:
    """With a mask of zeros, so that it can be made ahead."""
    return struct.pack(">BBHI", 0x80 | kind, 0x80 | 126, len(payload), 0) + payload


def framed(wire: str, packets: list[bytes]) -> list[bytes]:
    if wire == "websocket":
        return [websocket_frame(2, packet) for packet in packets]
    if wire == "twilio":
        events = (
            {"event": "media", "media": {"track": "inbound", "payload": base64.b64encode(each).decode()}}
            for each in packets
        )
        return [websocket_frame(1, json.dumps(event).encode()) for event in events]
    if wire == "audiosocket":
        return [b"\x10\x01\x40" + (G711[MULAW][list(packet)] * 32768).astype("<i2").tobytes() for packet in packets]
    return [struct.pack(">BBHII", 0x80, 0, number, 160 * number, 1) + packet for number, packet in enumerate(packets)]


class Caller(asyncio.Protocol):
    """A WebSocket's results name the second that they are for, which tells the packet that caused them."""

    def __init__(self, load: "Load", frames: list[bytes]) -> None:
        self.load, self.frames, self.sent_at, self.unread, self.open = load, frames, [], b"", True

    def connection_lost(self, exc: Exception | None) -> None:
        self.open = False

    def data_received(self, data: bytes) -> None:
        if self.load.wire == "websocket" and (start := data.rfind(b'"seconds": ')) > 0:
            packet = math.ceil(float(data[start + 11 :].partition(b",")[0]) / PACKET_SECONDS - 1e-6) - 1
            self.load.delays.append(time.perf_counter() - self.sent_at[packet])


class Load:
    def __init__(self, wire: str, port: int, audio: list[list[bytes]], session: aiohttp.ClientSession) -> None:
        self.wire, self.port, self.audio, self.session = wire, port, audio, session
        self.slots: list[dict[Caller, object]] = [{} for _ in range(SLOTS)]
        self.delays, self.refusal_delays, self.answers = [], [], Counter[str]()

    def live(self) -> int:
        return sum(map(len, self.slots))

    async def call(self, number: int, seconds: float) -> None:
        request, start = (
            {"speaker": str(number), "wire": self.wire, "continuous": True, "max_seconds": seconds},
            time.perf_counter(),
        )
        async with self.session.post("/v1/calls", json=request) as response:
            call = await response.json()
        self.answers[call.get("reason", "admitted")] += 1
        if "id" not in call:
            self.refusal_delays.append(time.perf_counter() - start)
            return
        caller, loop = (
            Caller(self, self.audio[number % len(self.audio)][: round(seconds / PACKET_SECONDS)]),
            asyncio.get_running_loop(),
        )
        if self.wire == "rtp":
            sender = socket.socket(type=socket.SOCK_DGRAM)
            sender.connect(("127.0.0.1", call["rtp_port"]))
            self.slots[number % SLOTS][caller] = sender.send
            return
        transport, _ = await loop.create_connection(
            lambda: caller, "127.0.0.1", call.get("audiosocket_port", self.port)
        )
        for opening in self.openings(call["id"]):
            transport.write(opening)
            await asyncio.sleep(0.1)
        self.slots[number % SLOTS][caller] = transport.write

    def openings(self, call: str) -> list[bytes]:
        if self.wire == "audiosocket":
            return [b"\x01\x00\x10" + uuid.UUID(call).bytes]
        signature = base64.b64encode(
            hmac.digest(TOKEN.encode(), f"ws://127.0.0.1{twilio.PATH}".encode(), "sha1")
        ).decode()
        upgrade = (
            f"GET {twilio.PATH if self.wire == 'twilio' else '/v1/stream'} HTTP/1.1\r\n"
            "Host: a\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
            f"Authorization: Bearer {TOKEN}\r\nX-Twilio-Signature: {signature}\r\n\r\n"
        )
        start = {"customParameters": {"call": call}, "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000}}
        hello = {"call": call, "encoding": "mulaw", "event": "start", "start": start}
        return [upgrade.encode(), websocket_frame(1, json.dumps(hello).encode())]

    async def send(self) -> None:
        due = time.perf_counter()
        while True:
            for slot in self.slots:
                due += PACKET_SECONDS / SLOTS
                await asyncio.sleep(max(due - time.perf_counter(), 0))
                for caller, write in list(slot.items()):
                    try:
                        write(caller.frames[len(caller.sent_at)])
                        caller.sent_at.append(time.perf_counter())
                    except (IndexError, OSError, RuntimeError):  # its audio is used up, or the server has ended it
                        del slot[caller]


def usage(process: int) -> tuple[float, float, int]:
    """CPU seconds, resident MB and descriptors."""
    fields = Path(f"/proc/{process}/stat").read_text().split()
    descriptors = len(list(Path(f"/proc/{process}/fd").iterdir()))
    return ((int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(fields[23]) * 4096 / 1e6, descriptors)


async def steady(load: Load, calls: int, server: int) -> None:
    """Calls first arrive faster, with their ends spread out, until there are enough."""
    sending, ramp_seconds = asyncio.create_task(load.send()), calls / RAMP_PER_SECOND
    arrivals = [
        (n / RAMP_PER_SECOND, ramp_seconds + 2 - n / RAMP_PER_SECOND + n / NEW_PER_SECOND) for n in range(calls)
    ]
    arrivals += [
        (ramp_seconds + 2 + n / NEW_PER_SECOND, calls / NEW_PER_SECOND)
        for n in range(MEASURED_SECONDS * NEW_PER_SECOND)
    ]
    start, tasks, live = time.perf_counter(), [], []
    for number, (moment, seconds) in enumerate(arrivals):
        await asyncio.sleep(max(start + moment - time.perf_counter(), 0))
        if number == calls:
            load.delays.clear()
            began, cpu_before = time.perf_counter(), usage(server)[0]
        live.append(load.live())
        tasks.append(asyncio.create_task(load.call(number, seconds)))
    await asyncio.gather(*tasks)
    cpu, megabytes, _ = usage(server)
    sending.cancel()
    print(f"{load.wire}: {calls} offered, {np.mean(live[calls:]):.0f} live; {dict(load.answers)}", end="; ")
    print(f"{(cpu - cpu_before) / (time.perf_counter() - began):.0%} of a core, {megabytes:.0f} MB")
    for name, delays in (("packet to result", load.delays), ("to a refusal", load.refusal_delays)):
        if delays:
            print("  ms {}: median {:.1f}, 99% {:.1f}".format(name, *1e3 * np.percentile(delays, [50, 99])))


async def short_calls(load: Load, calls: int, server: int) -> None:
    """Short calls one after another. Every tenth never reads or closes, and every tenth leaves a socket half open."""
    abandoned = []

    async def call(number: int) -> None:
        async with load.session.post("/v1/calls", json={"speaker": str(number % 20), "max_seconds": 0.2}) as response:
            announced = await response.json()
        load.answers[announced.get("reason", "admitted")] += 1
        reader, writer = await asyncio.open_connection("127.0.0.1", load.port)
        upgrade, hello = load.openings(announced.get("id", ""))
        writer.write(upgrade[:20] if number % 10 == 5 else upgrade)
        if number % 10 != 5:
            await reader.readuntil(b"\r\n\r\n")
            writer.write(hello + b"".join(load.audio[0][:10]))
        if number % 5 == 0:
            abandoned.append(writer)
        else:
            await reader.readuntil(b'"final": true')
            writer.close()

    for first in range(0, calls, 4):
        await asyncio.gather(*map(call, range(first, first + 4)))
        if (first + 4) % (calls // 5) == 0:
            print("after {} calls: {:.0f} MB, {} descriptors".format(first + 4, *usage(server)[1:]), flush=True)
    await asyncio.sleep(12)
    print("12 s later: {:.0f} MB, {} descriptors; {}".format(*usage(server)[1:], dict(load.answers)))


@contextmanager
def serving(trials: Trials, voices: int, engine: str = DEFAULT) -> Iterator[tuple[str, int]]:
    """A server on core 0 with that many voices, of twenty people, while we run on core 1. Gives its URL and id."""
    matcher, cores = rtspv.Verifier(scorers=scorers_of(engine)).setup.matcher, os.sched_getaffinity(0)
    people = list(voices_of(trials.cut(30, None).treated(lambda samples: np.round(samples * 16384) / 32768)).values())
    with tempfile.TemporaryDirectory() as folder:
        store = rtspv.Store(folder)
        for number in range(voices):
            matcher.clean(people[number % 20])
            store.save(str(number), people[number % 20])
        command = [sys.executable, "-m", "rtspv", "serve", "--port", "0", "--store", folder, "--json"]
        command += ["--attempts", "100000", "--public-url", PUBLIC_URL, "--scorers", ",".join(scorers_of(engine))]
        environment = os.environ | {"RTSPV_TOKEN": TOKEN, "TWILIO_AUTH_TOKEN": TOKEN}
        os.sched_setaffinity(0, {0})
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                os.sched_setaffinity(0, {1})
                yield json.loads(server.stdout.readline())["url"], server.pid
            finally:
                server.kill()
                os.sched_setaffinity(0, cores)


def offer(
    pattern: Callable[[Load, int, int], Awaitable[None]], trials: Trials, wire: str, calls: int, engine: str = DEFAULT
) -> None:
    # The rest of each enrolment's sitting, so that few calls end in a reject.
    rests, rng = (
        [each.recordings[0][30 * 8000 :] for each in list(trials.enrolments.values())[:20]],
        np.random.default_rng(0),
    )
    audio = [framed(wire, cut(as_mulaw(noisy(white, 15)(np.tile(rest, 2), rng)), 160)) for rest in rests]

    async def run(url: str, server: int) -> None:
        async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {TOKEN}"}) as session:
            await pattern(Load(wire, int(url.rpartition(":")[2]), audio, session), calls, server)

    with serving(trials, calls + MEASURED_SECONDS * NEW_PER_SECOND if pattern is steady else 20, engine) as server:
        print(f"\n{engine}, ", end="")
        uvloop.run(run(*server))


def wires(corpus: Path, trials: Trials) -> None:
    for wire in ("websocket", "twilio", "audiosocket", "rtp"):
        offer(steady, trials, wire, 500)


def heavy_wire(corpus: Path, trials: Trials) -> None:
    offer(steady, trials, "websocket", 200, CAMPPLUS)


def churn(corpus: Path, trials: Trials) -> None:
    offer(short_calls, trials, "websocket", 10_000)


def files(corpus: Path, trials: Trials) -> None:
    voice, samples = calls_of(trials, untouched)[0]

    def milliseconds(url: str, line: str, audio: np.ndarray) -> float:
        (method, path), file = line.split(), io.BytesIO()
        soundfile.write(file, audio, 8000, format="WAV")
        request = urllib.request.Request(
            url + path, file.getvalue(), {"Authorization": f"Bearer {TOKEN}"}, method=method
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return 1e3 * np.median([seconds_of(lambda: opener.open(request).read()) for _ in range(9)])

    requests = {
        "enrol, 30 s": ("PUT /v1/speakers/a?replace=true", voice.recordings[0].samples),
        "verify, 3 s": ("POST /v1/speakers/a/verify", samples[: 3 * 8000]),
        "verify, 600 s of noise": ("POST /v1/speakers/a/verify", np.random.default_rng(0).normal(0, 0.01, 600 * 8000)),
        "identify, 3 s, 21 voices": ("POST /v1/identify", samples[: 3 * 8000]),
    }
    with serving(trials, 20) as (url, _):
        print_table(
            "Files over HTTP.", ["", "median ms"], ([name, milliseconds(url, *each)] for name, each in requests.items())
        )
