"""A server process of our own, and a sender for each wire."""

import base64
import hashlib
import hmac
import http.client
import json
import os
import socket
import struct
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

TOKEN, TWILIO_TOKEN, PUBLIC_URL = "a-test-token", "a test twilio token", "https://verify.example.org"


class Including:
    """Equal to any dict that has these items."""

    def __init__(self, items):
        self._items = items

    def __eq__(self, other):
        return {name: other.get(name) for name in self._items} == self._items

    def __repr__(self):
        return f"Including({self._items})"


class Client:
    def __init__(self, port):
        self.port = port

    def ask(self, line, body=None, token=TOKEN, **headers):
        """The status and the decoded answer."""
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(*line.split(), json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            content = response.read()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.loads(content) if is_json else content.decode()

    def announce(self, wire="websocket", speaker="alice", **options):
        status, call = self.ask("POST /v1/calls", {"speaker": speaker, "wire": wire, **options})
        assert status == 201, call
        return call

    def result(self, call, wait=30):
        return self.ask(f"GET /v1/calls/{call['id']}?wait={wait}")[1]

    def socket(self, path="/v1/stream", **options):
        return connect(f"ws://127.0.0.1:{self.port}{path}", proxy=None, max_queue=None, **options)

    def stream(self, hello, data, size=160, **options):
        """Send it all, say so, and give every message that came back."""
        with self.socket(**options) as websocket:
            with suppress(ConnectionClosed):
                websocket.send(json.dumps(hello))
                for packet in packets(data, size):
                    websocket.send(packet)
                websocket.send('{"event": "stop"}')
            return received(websocket)

    def twilio(self, call, inbound, outbound=b"", extra=(), signed="wss://verify.example.org/v1/twilio"):
        signature = base64.b64encode(hmac.new(TWILIO_TOKEN.encode(), signed.encode(), hashlib.sha1).digest())
        audio = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        events = [
            {"event": "connected", "protocol": "Call", "version": "1.0.0"},
            {"event": "start", "start": {"customParameters": {"call": call["id"]}, "mediaFormat": audio}},
            {"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "1"}},
        ]
        for start in range(0, max(len(inbound), len(outbound)), 160):
            for track, data in (("outbound", outbound), ("inbound", inbound)):
                payload = base64.b64encode(data[start : start + 160]).decode()
                events.append(
                    {"event": "media", "media": {"track": track, "timestamp": str(start // 8), "payload": payload}}
                )
        with self.socket("/v1/twilio", additional_headers={"X-Twilio-Signature": signature.decode()}) as websocket:
            with suppress(ConnectionClosed):
                for event in [*events, *extra, {"event": "stop"}]:
                    websocket.send(json.dumps(event))
            return received(websocket)


class Server(Client):
    def __init__(self, store, *options, **environment):
        secrets = {"RTSPV_TOKEN": TOKEN, "TWILIO_AUTH_TOKEN": TWILIO_TOKEN, **environment}
        command = [sys.executable, "-m", "rtspv", "serve", "--port", 0, "--store", store, "--json", *options]
        self.process = subprocess.Popen(
            list(map(str, command)), cwd=Path(__file__).parents[2], env=os.environ | secrets, stdout=subprocess.PIPE
        )
        self.greeting = json.loads(self.process.stdout.readline())
        super().__init__(int(self.greeting["url"].rpartition(":")[2]))

    def descriptors(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def workers(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        return [int(child) for child in children if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()]

    def close(self):
        with self.process:
            if self.process.poll() is None:
                for worker in self.workers():
                    os.kill(worker, 9)
                self.process.kill()


def packets(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def received(websocket):
    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(json.loads(websocket.recv(30)))
    return messages


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def audiosocket_frame(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def audiosocket(call, frames, size=1000):
    """Send in pieces that ignore the frames' edges, and give all that came back."""
    data = audiosocket_frame(1, uuid.UUID(call["id"]).bytes) + b"".join(frames)
    with socket.create_connection(("127.0.0.1", call["audiosocket_port"]), 30) as connection:
        for piece in packets(data, size):
            connection.sendall(piece)
        return b"".join(iter(lambda: connection.recv(4096), b""))


def rtp_packets(data, kind=0, sequence=0, timestamp=0, ssrc=1):
    return [
        struct.pack(">BBHII", 0x80, kind, (sequence + number) % 2**16, (timestamp + 160 * number) % 2**32, ssrc)
        + payload
        for number, payload in enumerate(packets(data, 160))
    ]


def send_rtp(call, *sources):
    """The sources take turns, each from its own port, slowly enough for the receiver's buffer."""
    senders = [socket.socket(type=socket.SOCK_DGRAM) for _ in sources]
    for number in range(max(map(len, sources))):
        for sender, datagrams in zip(senders, sources, strict=True):
            for datagram in datagrams[number : number + 1]:
                sender.sendto(datagram, ("127.0.0.1", call["rtp_port"]))
        time.sleep(0.002)
    for sender in senders:
        sender.close()


HANG_UP = audiosocket_frame(0)


def send(server, wire, audio, clip, **options):
    call = server.announce(wire, **options)
    if wire == "websocket":
        server.stream({"call": call["id"], "encoding": "mulaw"}, audio(clip))
    elif wire == "twilio":
        assert server.twilio(call, audio(clip)) == []
    elif wire == "audiosocket":
        frames = [audiosocket_frame(0x10, packet) for packet in packets(audio(clip, "s16le"), 320)]
        assert audiosocket(call, [audiosocket_frame(3, b"5"), *frames]).endswith(HANG_UP)
    else:
        send_rtp(call, rtp_packets(audio(clip)))
    return server.result(call)
