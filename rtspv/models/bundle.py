"""A model: one folder with one hash, which holds the scorers' parameters, the noise grid and the calibrations."""

import dataclasses
import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtspv.errors import ModelError, OptionError
from rtspv.files import drafted
from rtspv.models import campplus
from rtspv.models.calibration import Calibration
from rtspv.models.gmm import GmmScorer
from rtspv.models.network import NetworkScorer
from rtspv.models.onnx_model import OnnxModel
from rtspv.models.pretrained import PretrainedScorer
from rtspv.models.scorer import Scorer

DEFAULT_FOLDER = Path(__file__).with_name("default")
FORMAT = 1  # also stands for the front end and the network's shape, which parameters depend on
MANIFEST = "model.json"
SCORERS = ("gmm", "network")  # that are trained here

Part = dict[str, np.ndarray]  # the arrays in one file of a model
Source = str | os.PathLike[str]  # a scorer's name, or its ONNX file


class Choice(NamedTuple):
    """One way to use a model. Each has its own calibration."""

    enhancer: str
    scorers: tuple[str, ...]
    match_noise: bool

    def __str__(self) -> str:
        return f"{self.enhancer} {'+'.join(self.scorers)} {'matched' if self.match_noise else 'unmatched'}"


class Bundle:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = DEFAULT_FOLDER if folder is None else Path(folder)
        try:
            files = [self.folder / MANIFEST, *sorted(self.folder.glob("*.npz"))]
            self._files = {file.name: file.read_bytes() for file in files}
            manifest = json.loads(self._files[MANIFEST])
            if manifest["format"] != FORMAT:
                raise ModelError(f"{self}: its format is {manifest['format']}, and this rtspv reads {FORMAT}")
            self.enhancer, self.scorers = manifest["enhancer"], tuple(manifest["scorers"])
            self.calibrations = {name: Calibration(**fields) for name, fields in manifest["calibrations"].items()}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{self} cannot be read: {error}") from error
        self.hash = hashlib.sha256(b"".join(self._files.values())).hexdigest()[:12]

    def __str__(self) -> str:
        return f"the model in {str(self.folder)!r}"

    def choose(
        self, enhancer: str | None = None, scorers: Sequence[Source] | None = None, match_noise: bool = True
    ) -> Choice:
        """What is not given is the model's own choice."""
        names = self.scorers if scorers is None else check_scorers(scorers, self.scorers)
        return Choice(self.enhancer if enhancer is None else enhancer, names, match_noise)

    def part(self, name: str) -> Part:
        if f"{name}.npz" not in self._files:
            raise ModelError(f"{self} has no {name}.npz")
        try:
            return dict(np.load(io.BytesIO(self._files[f"{name}.npz"])))
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(f"{self} has a damaged {name}.npz") from error

    def scorer(self, name: str, enhancer: str) -> Scorer:
        if name == "network":
            return NetworkScorer(self.part("network"), self.part("projection"), self.part("network-cohort"))
        if name == "gmm":
            return GmmScorer(*map(self.part, ["mixture", f"backgrounds-{enhancer}", "channels", "gmm-cohort"]))
        own = self.folder / f"{name}.onnx"
        return PretrainedScorer(OnnxModel(own if own.exists() else name))


def check_scorers(scorers: Sequence[Source], also: Sequence[str] = ()) -> tuple[str, ...]:
    names = list(map(str, [scorers] if isinstance(scorers, str | os.PathLike) else scorers))
    known = dict.fromkeys([*SCORERS, campplus.NAME, *also])
    if not names or not all(name in known or name.lower().endswith(".onnx") for name in names):
        raise OptionError(f"scorers must be one or more of {', '.join(known)} and FILE.onnx, not {names}")
    return tuple(sorted(set(names)))


def keep_pretrained(folder: Path, scorers: Iterable[Scorer]) -> None:
    """Copy the files of pretrained scorers into a model's folder, where their names then find them."""
    for scorer in scorers:
        if isinstance(scorer, PretrainedScorer):
            _write_whole(folder / f"{scorer.name}.onnx", scorer.model.path.read_bytes())


def write_part(folder: Path, name: str, arrays: Part) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    _write_whole(folder / f"{name}.npz", buffer.getvalue())


def write_manifest(folder: Path, enhancer: str, scorers: Sequence[str], calibrations: dict[str, Calibration]) -> None:
    fitted = {name: dataclasses.asdict(calibration) for name, calibration in sorted(calibrations.items())}
    manifest = {"format": FORMAT, "enhancer": enhancer, "scorers": list(scorers), "calibrations": fitted}
    _write_whole(folder / MANIFEST, json.dumps(manifest).encode())


def _write_whole(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)
