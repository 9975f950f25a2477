"""A speaker model small enough to build in a test, in sherpa-onnx's convention."""

import dataclasses
import shutil

import numpy as np
import onnx
import onnx.parser
import pytest

from rtspv.models.bundle import DEFAULT_FOLDER, Bundle, write_manifest
from rtspv.models.onnx_model import OnnxModel

METADATA = {
    "framework": "3d-speaker",
    "language": "English",
    "sample_rate": 16000,
    "normalize_samples": 1,
    "feature_normalize_type": "global-mean",
    "output_dim": 24,
}
_GRAPH = """
<ir_version: 8, opset_import: ["": 13]>
tiny (float[N, T, {bands}] x) => (float[N, 24] embedding) {{
    mixed = MatMul(x, first)
    hidden = Relu(mixed)
    pooled = ReduceMean<axes = [1], keepdims = 0>(hidden)
    embedding = MatMul(pooled, second)
}}
"""


def build(path, seed=0, bands=80, **changes):
    """A change of None leaves the key out."""
    pytest.importorskip("onnxruntime")
    model, rng = onnx.parser.parse_model(_GRAPH.format(bands=bands)), np.random.default_rng(seed)
    first, second = rng.standard_normal((bands, 64), np.float32), rng.standard_normal((64, 24), np.float32)
    for name, weights in {"first": first - first.mean(axis=0), "second": second - second.mean(axis=0)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    metadata = {key: str(value) for key, value in (METADATA | changes).items() if value is not None}
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def fused_model(folder, path):
    """The default model, with that file as a third scorer that adds its cosine to the ratio."""
    shutil.copytree(DEFAULT_FOLDER, folder)
    name, calibration = OnnxModel(path).name, Bundle().calibrations["none gmm+network matched"]
    shutil.copy(path, folder / f"{name}.onnx")
    weights = [*calibration.weights[:2], [1, 0, 0, 0, 0, 0], calibration.weights[2]]
    fused = {f"none gmm+network+{name} matched": dataclasses.replace(calibration, weights=weights)}
    write_manifest(folder, "none", ["gmm", "network", name], fused)
    return folder
