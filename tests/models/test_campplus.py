"""The download, from a local stand-in for the hub."""

import hashlib
import http.server
import os
import sys
import threading
from pathlib import Path

import pytest

from rtspv.models import campplus

pytest.importorskip("huggingface_hub")

CONTENT = b"the model"
DIGEST = hashlib.sha256(CONTENT).hexdigest()
FETCH = f"""
from rtspv import ModelError
from rtspv.models import campplus
campplus.SHA256 = {DIGEST!r}
try:
    print(campplus.fetch_campplus())
except ModelError as error:
    print(error)
"""


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        found = self.path == f"/{campplus.REPOSITORY}/resolve/{campplus.REVISION}/{campplus.FILE}"
        self.send_response(self.server.status if found else 404)
        for name, value in {"X-Repo-Commit": campplus.REVISION, "ETag": DIGEST, "Content-Length": len(CONTENT)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.content = 200, CONTENT
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, run, tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    return lambda **more: run(sys.executable, "-c", FETCH, env=environment | more).decode().strip()


def test_it_is_downloaded_once(fetch, hub):
    path = fetch()
    assert Path(path).read_bytes() == CONTENT
    hub.status = 403
    assert fetch() == path


def test_another_file_is_refused(fetch, hub):
    hub.content = b"a mistake"
    assert "its SHA-256 differs" in fetch()


@pytest.mark.parametrize("offline", ["0", "1"])
def test_without_the_hub_the_error_says_where_to_put_the_file(offline, fetch, hub):
    hub.status = 403
    [message] = fetch(HF_HUB_OFFLINE=offline).splitlines()
    assert campplus.REVISION in message
    place = Path(message.split("'")[-2])
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(CONTENT[:-1])
    assert "its SHA-256 differs" in fetch()
    place.write_bytes(CONTENT)
    assert fetch(HF_HUB_OFFLINE=offline) == str(place)
