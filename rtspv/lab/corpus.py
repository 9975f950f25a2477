"""Labelled recordings: a folder for each speaker, or an index that lists them."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtspv.audio.files import read_audio
from rtspv.dsp.framing import RATE
from rtspv.dsp.resample import resample_whole
from rtspv.errors import AudioError, OptionError
from rtspv.files import files_at
from rtspv.lab.workers import Report, in_parallel, silent

_ROLES = {"enrol": "enrol", "enroll": "enrol", "test": "test", "": ""}


class Clip(NamedTuple):
    """Samples `start` to `stop` of a file. Voices of one `source` share a kind of microphone."""

    path: Path
    speaker: str
    role: str = ""
    sex: str = ""
    source: str = ""
    start: int = 0
    stop: int | None = None

    def __str__(self) -> str:
        return f"{self.path}[{self.start}:{self.stop or ''}]" if self.start or self.stop else str(self.path)


@dataclass
class Corpus:
    """Clips with their samples at 8 kHz, and for each file that had to be left out, why."""

    audio: dict[Clip, np.ndarray]
    left_out: list[str] = field(default_factory=list)

    def by_speaker(self) -> dict[str, list[Clip]]:
        speakers: dict[str, list[Clip]] = {}
        for clip in self.audio:
            speakers.setdefault(clip.speaker, []).append(clip)
        return speakers

    def joined(self, clips: Iterable[Clip]) -> np.ndarray:
        return np.concatenate([self.audio[clip] for clip in clips])


def read_corpus(path: Path, report: Report = silent) -> Corpus:
    return load_clips(list_clips(path), report)


def list_clips(path: Path) -> list[Clip]:
    if not path.is_dir():
        return _indexed_clips(path)
    if (path / "index.tsv").exists():
        return _indexed_clips(path / "index.tsv")
    clips = [Clip(file, file.relative_to(path).parts[0]) for file in files_at(path) if file.parent != path]
    if not clips:
        raise OptionError(f"{str(path)!r} has neither an index.tsv nor a folder of audio for each speaker")
    return clips


def load_clips(clips: Iterable[Clip], report: Report = silent) -> Corpus:
    by_file: dict[Path, list[Clip]] = {}
    for clip in (clips := list(clips)):
        by_file.setdefault(clip.path, []).append(clip)
    audio, left_out = {}, []
    for loaded in in_parallel(_load_file, by_file.values(), report, "reading"):
        audio.update(loaded.audio)
        left_out += loaded.left_out
    return Corpus({clip: audio[clip] for clip in clips if clip in audio}, left_out)


def _load_file(clips: list[Clip]) -> Corpus:
    try:
        samples, rate = read_audio(clips[0].path)
    except AudioError as error:
        return Corpus({}, [str(error)])
    loaded = Corpus({})
    for clip in clips:
        if len(piece := samples[clip.start : clip.stop]):
            loaded.audio[clip] = resample_whole(piece, rate, RATE)
        else:
            loaded.left_out.append(f"{str(clip.path)!r}: no samples from {clip.start} on")
    return loaded


def text_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise OptionError(f"{str(path)!r} is not UTF-8 text: save it as UTF-8") from error
    except OSError as error:
        raise OptionError(f"{str(path)!r}: {error.strerror}") from error


def file_in(folder: Path, name: str) -> Path:
    """A file named in a listing, which may have been written on Windows."""
    return folder / name.replace("\\", "/")


def _indexed_clips(index: Path) -> list[Clip]:
    clips = []
    for line, row in _rows(index):
        where = f"{str(index)!r}, line {line}"
        role, start, stop = row.get("role", "").lower(), row.get("start") or "0", row.get("stop", "")
        if not (row.get("path") and row.get("speaker")):
            raise OptionError(f"{where}: a path and a speaker are needed")
        if role not in _ROLES:
            raise OptionError(f"{where}: the role must be enrol or test, not {role!r}")
        if not (start + stop).isdecimal():
            raise OptionError(f"{where}: start and stop must be whole numbers of samples")
        labels = _ROLES[role], row.get("sex", "")[:1].upper(), row.get("source", "")
        clips.append(
            Clip(file_in(index.parent, row["path"]), row["speaker"], *labels, int(start), int(stop) if stop else None)
        )
    return clips


def is_index(path: Path) -> bool:
    return _header(text_lines(path)) is not None


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The number of the line that names the columns, its delimiter, and the names."""
    for (number, line), delimiter in itertools.product(enumerate(lines[:20], start=1), "\t,;"):
        names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
        if {"path", "speaker"} <= set(names):
            return number, delimiter, names
    return None


def _rows(index: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its line number."""
    lines = text_lines(index)
    if not (header := _header(lines)):
        raise OptionError(f"{str(index)!r} has no header with the columns path and speaker")
    skipped, delimiter, names = header
    rows = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells) and [cell.lower() for cell in cells] != names:
            yield skipped + rows.line_num, dict(zip(names, cells, strict=False))
