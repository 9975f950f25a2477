import os
import sys

import numpy as np
import pytest
import sherpa_onnx
from scipy import signal

import rtspv
from rtspv.models import campplus
from rtspv.models.onnx_model import OnnxModel
from tests import tiny_onnx

pytest.importorskip("onnxruntime")

WESPEAKER = {"framework": "wespeaker", "normalize_samples": 0, "feature_normalize_type": None}


@pytest.mark.parametrize("metadata", [{}, WESPEAKER, {"sample_rate": 8000}], ids=["3d-speaker", "wespeaker", "8k"])
def test_an_embedding_is_sherpa_onnxs(metadata, speech, tmp_path):
    model = OnnxModel(tiny_onnx.build(tmp_path / "m.onnx", **metadata))
    samples = signal.resample_poly(speech["same"][:30001], model.rate, 8000)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(model.path)))
    stream = extractor.create_stream()
    stream.accept_waveform(model.rate, samples)
    stream.input_finished()
    assert model.embed(samples) == pytest.approx(np.array(extractor.compute(stream)), abs=0.01)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.write_bytes(b""), "not an ONNX model"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "not an ONNX model"),
        (lambda path: path.write_bytes(tiny_onnx.build(path).read_bytes()[:9000]), "not an ONNX model"),
        (lambda path: tiny_onnx.build(path, sample_rate=None), "needs a sample_rate"),
        (lambda path: tiny_onnx.build(path, sample_rate=16), "needs a sample_rate"),
        (lambda path: tiny_onnx.build(path, normalize_samples="yes"), "needs a normalize_samples"),
        (lambda path: tiny_onnx.build(path, output_dim=192), "the 192 numbers"),
        (lambda path: tiny_onnx.build(path, framework="nemo"), "a 'nemo' model"),
        (lambda path: tiny_onnx.build(path, feature_normalize_type="per_feature"), "'per_feature'"),
        (lambda path: tiny_onnx.build(path, bands=40), "fails on filter banks"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_in_one_line(make, cause, tmp_path, capfd):
    make(tmp_path / "m.onnx")
    with pytest.raises(rtspv.ModelError, match=cause) as refusal:
        rtspv.Verifier(scorers=[tmp_path / "m.onnx"])
    assert "m.onnx" in str(refusal.value) and "\n" not in str(refusal.value)
    assert capfd.readouterr().err == ""


def test_without_the_extra_the_error_names_it(onnx_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(rtspv.ModelError, match="onnx extra"):
        rtspv.Verifier(scorers=[onnx_file])


def test_a_name_goes_by_the_content_and_not_the_path(onnx_file, tmp_path):
    moved, other = tiny_onnx.build(tmp_path / "moved.onnx"), tiny_onnx.build(tmp_path / "campplus.onnx", seed=1)
    assert OnnxModel(onnx_file).name == OnnxModel(moved).name != OnnxModel(other).name != campplus.NAME
    assert len(rtspv.Verifier(scorers=[onnx_file, moved]).setup.choice.scorers) == 1


def test_only_what_computes_campplus_gets_its_calibration(onnx_file, monkeypatch, caplog):
    probe = np.array([*campplus._PROBE_START, 0])
    assert campplus.behaves_like_it((16000, True, True), probe)
    assert not campplus.behaves_like_it((16000, False, True), probe)
    assert not campplus.behaves_like_it((16000, True, True), np.maximum(probe, 0))
    monkeypatch.setattr(campplus, "fetch_campplus", lambda: onnx_file)
    assert rtspv.Verifier(scorers=["campplus"]).setup.calibration is None
    assert "does not compute" in caplog.text


def test_onnxruntime_keeps_no_telemetry(onnx_file, run, tmp_path):
    code = f"from rtspv.models.onnx_model import OnnxModel; OnnxModel({str(onnx_file)!r})"
    run(sys.executable, "-c", code, env={"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)})
    assert list(tmp_path.rglob("*onnxruntime*")) == []
