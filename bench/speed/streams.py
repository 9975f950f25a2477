"""Live audio through the Python API."""

import asyncio
import functools
import gc
import os
import subprocess
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kaldi_native_fbank as knf
import numpy as np
from scipy import signal

import rtspv
from bench.peers import WEBRTC_RATE, stream_webrtc
from bench.protocols import print_table
from bench.speed.timing import (
    DEFAULT,
    GMM,
    as_mulaw,
    as_stored,
    calls_of,
    cut,
    least_in_turns,
    least_seconds,
    seconds_of,
    steady,
    undeciding,
)
from rtspv.audio.microphone import open_microphone
from rtspv.dsp.decode import G711, MULAW
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.dsp.framing import HOP_SECONDS, RATE
from rtspv.lab.conditions import noisy, untouched
from rtspv.lab.material import read_noise
from rtspv.lab.trials import Trials
from tools.sound_server import sound_server

Job = tuple[rtspv.Voice, list[bytes]]


def push_all(verifier: rtspv.Verifier, rate: int, encoding: str, job: Job) -> None:
    push = verifier.stream(job[0], rate, encoding).push
    for packet in job[1]:
        push(packet)


def as_s16le(samples: np.ndarray, rate: int) -> bytes:
    return (signal.resample_poly(samples, rate, RATE) * 16000).astype("<i2").tobytes()


def packets(corpus: Path, trials: Trials) -> None:
    calls = [(voice, cut(as_mulaw(samples), 160)) for voice, samples in calls_of(trials, steady(10))]
    # Given lists of floats, which it takes fastest, and with decoding left out.
    floats = [[G711[MULAW][list(packet)].tolist() for packet in call] for _, call in calls]
    options, count = knf.MfccOptions(), sum(len(call) for call in floats)
    options.frame_opts.samp_freq, options.frame_opts.dither = RATE, 0
    options.frame_opts.frame_length_ms, options.frame_opts.frame_shift_ms = 32, 16

    def kaldi() -> None:
        for call in floats:
            mfcc, read = knf.OnlineMfcc(options), 0
            for packet in call:
                mfcc.accept_waveform(RATE, packet)
                while read < mfcc.num_frames_ready:
                    mfcc.get_frame(read)
                    read += 1

    def ours(verifier: rtspv.Verifier) -> None:
        for call in calls:
            push_all(verifier, RATE, "mulaw", call)

    jobs = {engine: functools.partial(ours, undeciding(engine)) for engine in (GMM, DEFAULT)}
    seconds = least_in_turns(jobs | {"kaldi-native-fbank, MFCCs alone": kaldi})
    rows = ([name, f"{1e6 * each / count:.2f}", f"{5e4 * each / count:.3f}"] for name, each in seconds.items())
    print_table("A 20 ms packet at 10 dB SNR, once matched.", ["", "µs a packet", "ms for a second"], rows)


def latency(corpus: Path, trials: Trials) -> None:
    noises = [untouched, noisy(read_noise(str(corpus / "noise/test/factory.flac")), 5), steady(0)]

    def changing(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        parts = zip(noises, np.array_split(samples, len(noises)), strict=True)
        return np.concatenate([noise(part, rng) for noise, part in parts])

    def rows():
        for engine in (GMM, DEFAULT):
            for name, noise in {"clean": untouched, "steady": steady(5), "changing": changing}.items():
                verifier, times = undeciding(engine), []
                for voice, samples in calls_of(trials, noise):
                    push = verifier.stream(as_stored(verifier, voice), RATE, "mulaw").push
                    times += [seconds_of(functools.partial(push, each)) for each in cut(as_mulaw(samples), 160)]
                yield [f"{engine}, {name}", 1e6 * np.mean(times), *(1e6 * np.percentile(times, [50, 99, 99.9, 100]))]

    print_table(
        "µs for each push of 20 ms, with nothing cached.", ["", "mean", "median", "99%", "99.9%", "worst"], rows()
    )


def forms(corpus: Path, trials: Trials) -> None:
    verifier, calls = undeciding(), calls_of(trials, steady(10))[:4]

    def row(rate: int) -> list[str]:
        data, cells = [(voice, as_s16le(samples, rate)) for voice, samples in calls], [f"{rate} Hz"]
        for packet_seconds in (0.01, 0.02, 0.1, 1):
            jobs = [(voice, cut(each, 2 * round(rate * packet_seconds))) for voice, each in data]
            seconds = least_seconds(lambda jobs=jobs: [push_all(verifier, rate, "s16le", job) for job in jobs])
            cells.append(f"{1e3 * seconds / sum(len(samples) / RATE for _, samples in calls):.2f}")
        return cells

    rows = map(row, (8000, 16000, 44100, 48000))
    print_table("ms for a second of 16-bit audio, by packet length.", ["", "10 ms", "20 ms", "100 ms", "1 s"], rows)


def threads(corpus: Path, trials: Trials) -> None:
    jobs = [(voice, cut(as_s16le(samples, RATE), 2 * RATE)) for voice, samples in calls_of(trials, steady(10))]
    work = functools.partial(push_all, undeciding(), RATE, "s16le")
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        seconds = least_in_turns({pool: lambda pool=pool: list(pool.map(work, jobs)) for pool in (one, two)}, 9)
    print(f"\nTwo threads, with packets of 1 s, do {seconds[one] / seconds[two]:.2f} times the work of one.")


def denoisers(corpus: Path, trials: Trials) -> None:
    samples = np.concatenate([samples for _, samples in calls_of(trials, steady(0))[:2]])
    payloads = cut(as_s16le(samples, WEBRTC_RATE), 2 * WEBRTC_RATE // 100)
    arrays = [np.frombuffer(payload, np.int16) for payload in payloads]
    jobs = {("WebRTC's suppressor", "packets"): functools.partial(stream_webrtc, payloads, 2)}
    for name in ENHANCERS:
        jobs[name, "packets"] = lambda name=name: list(map(rtspv.Denoiser(WEBRTC_RATE, name).push, arrays))
        jobs[name, "whole"] = functools.partial(rtspv.denoise, samples, RATE, name)
    hops = len(samples) / RATE / HOP_SECONDS
    times = {job: 1e6 * seconds / hops for job, seconds in least_in_turns(jobs).items()}
    rows = ([name, times[name, way], times.get((name, "whole"), "")] for name, way in jobs if way == "packets")
    print_table("µs to denoise 16 ms.", ["", "10 ms packets at 16 kHz", "one array at 8 kHz"], rows)


def memory(corpus: Path, trials: Trials) -> None:
    def row(engine: str) -> list[object]:
        verifier, (voice, samples) = undeciding(engine), calls_of(trials, steady(10))[0]
        verifier.verify(voice, samples, RATE)
        tracemalloc.start()
        streams = [verifier.stream(voice) for _ in range(50)]
        for stream in streams:
            stream.push(samples[: 5 * RATE])
        gc.collect()
        kilobytes = tracemalloc.get_traced_memory()[0] / len(streams) / 1000
        tracemalloc.stop()
        return [engine, kilobytes]

    print_table("Memory for each further stream.", ["", "kB"], map(row, (GMM, DEFAULT)))


def pipecat(corpus: Path, trials: Trials) -> None:
    from loguru import logger
    from pipecat.frames.frames import InputAudioRawFrame
    from pipecat.processors.filters.identity_filter import IdentityFilter
    from pipecat.tests.utils import run_test

    from rtspv.integrations.pipecat import SpeakerVerifier

    logger.disable("pipecat")
    verifier, (voice, samples) = undeciding(), calls_of(trials, steady(10))[0]
    payloads = cut(as_s16le(np.tile(samples, 2), 16000), 640)

    def run(make) -> None:
        frames = [InputAudioRawFrame(payload, 16000, 1) for payload in payloads]
        asyncio.run(run_test(make(), frames_to_send=frames, expected_down_frames=None))

    makers = {"ours": lambda: SpeakerVerifier(verifier, voice), "idle": IdentityFilter}
    seconds = least_in_turns({name: functools.partial(run, make) for name, make in makers.items()})
    added = 1e6 * (seconds["ours"] - seconds["idle"]) / len(payloads)
    print(
        f"\nPipecat: a frame of 20 ms at 16 kHz takes {added:.0f} µs more than through a processor that does nothing."
    )


def microphone(corpus: Path, trials: Trials) -> None:
    """From handing a click to the player, whose own buffer counts too, to the result of the push that has it."""
    play = ["pacat", "--raw", f"--rate={RATE}", "--channels=1", "--format=s16le", "--latency-msec=10"]
    verifier, clicks, delays = undeciding(), [], []
    voice = calls_of(trials, untouched)[0][0]
    verifier.stream(voice)

    def click(player: subprocess.Popen) -> None:
        for _ in range(20):
            time.sleep(0.3)
            clicks.append(time.perf_counter())
            os.write(player.stdin.fileno(), np.repeat([20000, 0], [40, 360]).astype("<i2").tobytes())
        time.sleep(0.3)

    with sound_server(), subprocess.Popen(play, stdin=subprocess.PIPE) as player, open_microphone() as source:
        stream, clicking = verifier.stream(voice, source.rate), threading.Thread(target=click, args=[player])
        clicking.start()
        for samples, _ in source.chunks():
            stream.push(samples)
            if samples.max() > 0.3 and len(delays) < len(clicks):
                delays.append(time.perf_counter() - clicks[-1])
            if not clicking.is_alive():
                break
        player.kill()
    print(f"\nMicrophone to result: a median of {1e3 * np.median(delays):.1f} ms, in {len(delays)} clicks.")
