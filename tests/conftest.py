"""Fixtures for all tests. What needs a program or the corpus skips without it, except in CI."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import soundfile

import rtspv
import tools.sound_server
from rtspv.lab.corpus import read_corpus
from rtspv.lab.trials import corpus_trials
from tests import tiny_onnx
from tests.postgres import Postgres

REPOSITORY = Path(__file__).parents[1]
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Pipecat and sherpa-onnx start onnxruntime too


@pytest.fixture(scope="session", autouse=True)
def _keep_out_of_the_users_store(tmp_path_factory):
    """Covers fixtures of a wider scope than one test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RTSPV_STORE", str(tmp_path_factory.mktemp("session") / "store"))
        yield


@pytest.fixture(autouse=True)
def store_folder(tmp_path, monkeypatch):
    """The default store of this test and its subprocesses."""
    monkeypatch.setenv("RTSPV_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("RTSPV_CORPUS") or REPOSITORY.parent / "shared" / "corpus")
    if not folder.is_dir():
        pytest.skip("no speech corpus: set RTSPV_CORPUS")
    return folder


@pytest.fixture(scope="session")
def clips():
    """The folder of enrol.flac, same.flac and other.flac: synthetic speech at 8 kHz."""
    return REPOSITORY / "rtspv" / "cli" / "demo_clips"


@pytest.fixture(scope="session")
def program():
    """Find a program by name, or skip."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def run(program):
    """Run a program that must succeed, and give its standard output."""

    def run_program(name, *arguments, **options):
        command = [program(name), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, **{"input": b""} | options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    return run_program


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory() as folder:  # its user cannot enter tmp_path
        server = Postgres(folder)
        yield server
        server.stop()


@pytest.fixture
def sound_server(program):
    program("pulseaudio")
    with tools.sound_server.sound_server() as server:
        yield server


@pytest.fixture
def play(sound_server, program):
    """Start playing a file into the microphone."""
    players = []

    def start(path):
        players.append(subprocess.Popen([program("paplay"), "--latency-msec=200", path]))
        return players[-1]

    yield start
    for player in players:
        player.kill()
        player.wait()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, and this one skipped: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def speech(clips):
    """The demo's clips by name, as float32."""
    return {name: soundfile.read(clips / f"{name}.flac", dtype="float32")[0] for name in ("enrol", "same", "other")}


@pytest.fixture(scope="session")
def verifier():
    return rtspv.Verifier()


@pytest.fixture(scope="session")
def demo_voice(verifier, clips):
    voice = verifier.enroll(clips / "enrol.flac")
    verifier.verify(voice, clips / "same.flac")  # compiles here, not in a process that is being waited for
    return voice


@pytest.fixture(scope="session")
def dev(corpus):
    return corpus_trials(read_corpus(corpus / "dev"))


@pytest.fixture(scope="session")
def onnx_file(tmp_path_factory):
    return tiny_onnx.build(tmp_path_factory.mktemp("onnx") / "tiny.onnx")


@pytest.fixture(scope="session")
def fused_model(onnx_file, tmp_path_factory):
    """A model's folder whose own choice has an ONNX scorer, and gives verdicts."""
    return tiny_onnx.fused_model(tmp_path_factory.mktemp("fused") / "model", onnx_file)
