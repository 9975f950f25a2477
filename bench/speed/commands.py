"""Each command, as a process of its own."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

import rtspv
from bench.peers import campplus_file
from bench.protocols import print_table
from bench.speed.timing import calls_of, scratch, steady, store_of
from rtspv.dsp.framing import RATE
from rtspv.lab.trials import Trials


def run(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds, and the most memory in MB."""
    timed = ["/usr/bin/time", "-qf", "%e %M", sys.executable, "-m", "rtspv", *map(str, arguments)]
    done = subprocess.run(timed, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode in (0, 1, 3), done.stderr
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return seconds, kilobytes / 1000


def print_runs(title: str, runs: dict[str, tuple[float, float]]) -> None:
    print_table(title, ["", "seconds", "MB"], ([name, f"{run[0]:.2f}", round(run[1])] for name, run in runs.items()))


def write(name: str, samples: np.ndarray, repeats: int = 1) -> Path:
    with soundfile.SoundFile(path := Path(scratch().name, name), "w", RATE, 1) as file:
        for _ in range(repeats):
            file.write(samples)
    return path


def claim(voice: rtspv.Voice) -> list[object]:
    rtspv.Verifier().setup.matcher.clean(voice)
    rtspv.Store(folder := Path(scratch().name, "commands")).save("a", voice, replace=True)
    return ["--speaker", "a", "--store", folder]


def short_commands(corpus: Path, trials: Trials) -> None:
    (voice, samples), folder = calls_of(trials, steady(10))[0], Path(scratch().name)
    speaker, three, five = claim(voice), write("3.wav", samples[: 3 * RATE]), write("5.wav", samples[: 5 * RATE])
    jobs = {
        "--help": ["--help"],
        "devices": ["devices"],
        "demo": ["demo"],
        "enroll, 30 s": ["enroll", *speaker, "--replace", write("30.wav", voice.recordings[0].samples)],
        "verify, 3 s": ["verify", *speaker, three],
        "verify, 5 s": ["verify", *speaker, five],
        "verify, 200 files of 5 s": ["verify", *speaker, *[five] * 200],
        "verify, 5 s, with campplus": ["verify", *speaker, "--scorers", campplus_file(), five],
        "listen, 3 s": ["listen", *speaker, "--input", three],
        "denoise, 3 s": ["denoise", three, folder / "out.wav"],
    }
    for count in (1, 1000, 10_000):
        store = "--store", store_of(count, trials)
        jobs[f"identify, 5 s, {count} voices"] = ["identify", *store, five]
        jobs[f"speakers list, {count} voices"] = ["speakers", "list", *store]
    runs = {name: min(run(*job) for _ in range(3)) for name, job in jobs.items()}
    runs["verify, 5 s, the first run"] = run(*jobs["verify, 5 s"], NUMBA_CACHE_DIR=str(folder / "kernels"))
    for count in (1000, 10_000):
        file, copy = folder / f"{count}.zip", ("--store", folder / f"copy of {count}")
        runs[f"speakers export, {count} voices"] = run(
            "speakers", "export", "--store", store_of(count, trials), "-o", file
        )
        runs[f"speakers import, {count} voices"] = run("speakers", "import", *copy, file)
        runs[f"speakers remove, of {count} voices"] = run("speakers", "remove", *copy, "0")
    print_runs("Commands.", runs)


def long_commands(corpus: Path, trials: Trials) -> None:
    """The speech is the enrolment itself, so that it is never rejected. `verify` gets noise, and so hears it all."""
    voice, runs = calls_of(trials, steady(10))[0][0], {}
    hiss = np.random.default_rng(0).normal(0, 0.01, 30 * RATE)
    for hours in (1, 10):
        file = write("long.wav", voice.recordings[0].samples, 120 * hours)
        runs[f"listen --continuous, {hours} h"] = run("listen", *claim(voice), "--continuous", "--input", file)
        runs[f"denoise, {hours} h"] = run("denoise", file, file.with_name("out.wav"))
        runs[f"verify, {hours} h of noise"] = run("verify", *claim(voice), write("long.wav", hiss, 120 * hours))
    print_runs("Commands on long files.", runs)


def lab_commands(corpus: Path, trials: Trials) -> None:
    """The models are only timed, and thrown away. They are fitted on dev/, as nothing is on eval/."""
    folder = Path(scratch().name)
    with (corpus / "dev" / "index.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    few = {row["speaker"] for row in [row for row in rows if row["role"] == "enrol"][:14]}
    lines = [f"{corpus.resolve() / 'dev' / row['path']}\t{row['speaker']}" for row in rows if row["speaker"] in few]
    (index := folder / "index.tsv").write_text("\n".join(["path\tspeaker", *lines]))
    runs = {
        "evaluate, 4 hours of 73 speakers": run("evaluate", corpus / "eval"),
        "calibrate, 2 hours of 66 speakers": run("calibrate", corpus / "dev", "-o", folder / "calibrated"),
        "train --fine-tune, 14 speakers, 20 steps": run(
            "train", index, "--fine-tune", "--steps", 20, "-o", folder / "tuned"
        ),
    }
    print_runs("Commands on labelled recordings, on all cores.", runs)
