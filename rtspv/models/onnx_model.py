"""A speaker model in sherpa-onnx's convention for 3D-Speaker and WeSpeaker, on onnxruntime."""

import hashlib
import importlib.util
import logging
import os
from pathlib import Path

import numpy as np

from rtspv.dsp.decode import INT16_STEP
from rtspv.dsp.kaldi_bands import KALDI_BANDS, kaldi_bands
from rtspv.errors import ModelError
from rtspv.limits import MAX_RATE, MIN_RATE
from rtspv.models import campplus

_FRAMEWORKS = ("3d-speaker", "wespeaker")
_PROBE_FRAMES = 123  # not a whole number of CAM++'s segments, which some runtimes pool wrongly
_FATAL_ONLY = 4


class OnnxModel:
    """`name` says which model it is, wherever its file lies. Calibrations and stored vectors go by it."""

    def __init__(self, source: str | Path) -> None:
        """From a file, or from the word `campplus`."""
        if not (importlib.util.find_spec("onnxruntime") and importlib.util.find_spec("huggingface_hub")):
            raise ModelError(f'the scorer {str(source)!r} needs the onnx extra: pip install ".[onnx]"')
        self.path = campplus.fetch_campplus() if source == campplus.NAME else Path(source)
        content = self._open()
        self._read_metadata()
        probe = self._run(np.sin(np.outer(np.arange(_PROBE_FRAMES), np.arange(1, KALDI_BANDS + 1)) / 50))
        if probe.shape != (self.dimensions,) or not np.isfinite(probe).all():
            raise self._error(f"it does not give the {self.dimensions} numbers that its output_dim says")
        convention = self.rate, self._takes_unit_samples, self._subtracts_mean
        is_campplus = campplus.behaves_like_it(convention, probe)
        self.name = campplus.NAME if is_campplus else f"onnx-{hashlib.sha256(content).hexdigest()[:16]}"
        if source == campplus.NAME and not is_campplus:
            logging.getLogger("rtspv").warning("rtspv: campplus does not compute what its calibration was made for")

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """Of float32 `samples` at the model's `rate`, with full scale at 1."""
        bands = kaldi_bands(samples if self._takes_unit_samples else samples / INT16_STEP, self.rate)
        return self._run(bands - bands.mean(axis=0) if self._subtracts_mean else bands)

    def _open(self) -> bytes:
        """Start the session, and give the file's content."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # else onnxruntime reports its use to its maker
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for a program that imported it earlier
        options = onnxruntime.SessionOptions()
        # One thread a call, as elsewhere in the engine. It also makes results repeat.
        options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
        try:
            content = self.path.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except OSError as error:
            raise self._error(error.strerror) from error
        except Exception as error:  # onnxruntime's have no base of their own
            raise self._error(f"it is not an ONNX model that can be loaded: {error}") from error
        return content

    def _read_metadata(self) -> None:
        metadata = self._session.get_modelmeta().custom_metadata_map

        def number(key: str, least: int, most: int) -> int:
            if not (metadata.get(key, "").isdecimal() and least <= int(metadata[key]) <= most):
                raise self._error(f"its metadata needs a {key} from {least} to {most}, as in sherpa-onnx's models")
            return int(metadata[key])

        if (framework := metadata.get("framework", _FRAMEWORKS[0])) not in _FRAMEWORKS:
            raise self._error(f"it is a {framework!r} model, not one of {' or '.join(_FRAMEWORKS)}")
        self.rate, self.dimensions = number("sample_rate", MIN_RATE, MAX_RATE), number("output_dim", 1, 1 << 16)
        self._takes_unit_samples = bool(number("normalize_samples", 0, 1))
        if (normalisation := metadata.get("feature_normalize_type", "")) not in ("", "global-mean"):
            raise self._error(f"its feature_normalize_type is {normalisation!r}, not global-mean or empty")
        self._subtracts_mean = bool(normalisation)

    def _run(self, bands: np.ndarray) -> np.ndarray:
        try:
            inputs = {self._session.get_inputs()[0].name: bands[None].astype(np.float32, copy=False)}
            return np.ravel(self._session.run(None, inputs)[0]).astype(np.float32, copy=False)
        except Exception as error:
            raise self._error(f"it fails on filter banks of the shape (1, {len(bands)}, 80): {error}") from error

    def _error(self, cause: object) -> ModelError:
        return ModelError(f"the scorer {str(self.path)!r}: {' '.join(str(cause).split())}")
