"""Quality of the enhancers, beside WebRTC's suppressor: `python -m bench.enhancers`."""

import csv
import functools
from pathlib import Path

import numpy as np
import soundfile
from pystoi import stoi
from scipy import signal

import rtspv
from bench.peers import WEBRTC_RATE, stream_webrtc
from bench.protocols import parser_for, print_table
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.dsp.framing import RATE

SECONDS = 10
LEVEL = 10 ** (-26 / 20)  # of the speech: the usual level of a call, which leaves room for the noise
PACKET_SAMPLES = WEBRTC_RATE // 100
WEBRTC_STRENGTHS = (1, 2, 3, 4)


def read_speech(folder: Path) -> list[np.ndarray]:
    """The start of each speaker's first test."""
    with (folder / "index.tsv").open() as index:
        tests = [row for row in csv.DictReader(index, delimiter="\t") if row["role"] == "test"]
    paths = {row["speaker"]: folder / row["path"] for row in reversed(tests)}
    recordings = [soundfile.read(path, SECONDS * RATE)[0] for path in sorted(paths.values())]
    return [speech * LEVEL / speech.std() for speech in recordings]


def si_sdr(clean: np.ndarray, heard: np.ndarray) -> float:
    """The scale-invariant signal-to-distortion ratio in dB."""
    clean, heard = clean - clean.mean(), heard - heard.mean()
    target = clean * (clean @ heard) / (clean @ clean)
    return 10 * np.log10(np.sum(target**2) / np.sum((heard - target) ** 2))


def as_packets(samples: np.ndarray) -> list[np.ndarray]:
    wide = signal.resample_poly(samples, WEBRTC_RATE, RATE)
    return list(np.clip(np.rint(wide * 32768), -32768, 32767).astype(np.int16).reshape(-1, PACKET_SAMPLES))


def denoise_webrtc(noisy: np.ndarray, strength: int) -> np.ndarray:
    """Its output is late, so it is moved to where it fits its input best."""
    packets = [packet.tobytes() for packet in as_packets(np.pad(noisy, (0, RATE // 10)))]
    heard = np.frombuffer(b"".join(packets), np.int16) / 32768
    cleaned = np.frombuffer(b"".join(stream_webrtc(packets, strength)), np.int16) / 32768
    delay = signal.correlate(cleaned, heard[: -WEBRTC_RATE // 10], "valid").argmax()
    return signal.resample_poly(cleaned[delay:], RATE, WEBRTC_RATE)[: len(noisy)]


def quality(speech: list[np.ndarray], heard: list[np.ndarray]) -> list[str]:
    pairs = [(si_sdr(*pair), stoi(*pair, RATE)) for pair in zip(speech, heard, strict=True)]
    return [f"{mean:.3f}" for mean in np.mean(pairs, axis=0)]


def main() -> None:
    speech, random = read_speech(parser_for(__doc__).parse_args().corpus / "eval"), np.random.default_rng(0)
    noisy = [(clean + random.normal(0, LEVEL, len(clean))).astype(np.float32) for clean in speech]
    cleaners = {name: functools.partial(rtspv.denoise, rate=RATE, enhancer=name) for name in ENHANCERS}
    cleaners |= {
        f"WebRTC, strength {each}": functools.partial(denoise_webrtc, strength=each) for each in WEBRTC_STRENGTHS
    }
    rows = ([name, *quality(speech, list(map(clean, noisy)))] for name, clean in cleaners.items())
    print_table(f"{len(speech)} speakers, {SECONDS} s each, in white noise at 0 dB.", ["", "SI-SDR, dB", "STOI"], rows)


if __name__ == "__main__":
    main()
