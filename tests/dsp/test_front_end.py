import numpy as np
import pytest

from rtspv.dsp import speech_gate
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.dsp.front_end import FrontEnd, speech_frames
from rtspv.dsp.jit import new_state
from rtspv.dsp.mel import mel_bands
from rtspv.dsp.mfcc import FEATURES, MFCC, cepstral_transform, mfcc
from rtspv.dsp.spectrum import SPECTRUM, analyse
from tests import reference
from tools.sounds import music, tones


def frames_of(chunks, enhancer="none", rate=8000):
    front = FrontEnd(enhancer, rate)
    released = [frames.copy() for chunk in chunks for frames in front.looks(chunk.tobytes())]
    return np.concatenate([*released, front.flush()])


def test_spectrum_and_mel_bands_are_the_references(speech):
    samples, state, bands = (speech["same"][8000:][: 128 * 40] + 0.1, new_state(SPECTRUM), np.empty(48, np.float32))
    for hop, expected in zip(samples.reshape(-1, 128), reference.power_spectra(samples), strict=True):
        analyse(state, hop)
        assert state["power"] == pytest.approx(expected, rel=1e-3, abs=1e-6 * expected.max())
        mel_bands(state["power"], bands)
        assert bands == pytest.approx(reference.mel_bands(state["power"].astype(float)), rel=1e-4)


def test_the_first_frames_are_the_references_with_their_mean_level_out(speech):
    samples, front, chosen = speech["same"], FrontEnd(), []
    for number, hop in enumerate(samples[: 128 * 300].reshape(-1, 128)):
        released = list(front.looks(hop.tobytes()))
        chosen += [number] * int(front.state["speech_history"] & 1)
        if released and len(released[0]):
            break
    bands = reference.mel_bands(reference.power_spectra(samples))[chosen[: len(released[0])]]
    logs = np.log(bands + 1e-4 * bands.mean())
    assert released[0] == pytest.approx(logs - logs.mean(), abs=2e-3)


@pytest.mark.parametrize("cepstra", [15, 23])
def test_incremental_mfccs_are_the_references(cepstra):
    rng, state = np.random.default_rng(0), new_state(MFCC)
    batches = [3 + rng.standard_normal((count, 48), np.float32) for count in (40, 8, 0, 32, 16)]
    features = [np.empty((len(batch), FEATURES), np.float32) for batch in batches]
    for batch, rows in zip(batches, features, strict=True):
        mfcc(state, cepstral_transform(cepstra), batch, rows)
    features = np.concatenate(features)
    assert features[:, : 2 * cepstra + 1] == pytest.approx(reference.mfccs(batches, cepstra), abs=1e-4)
    assert (features[:, 2 * cepstra + 1 : -1] == 0).all() and (features[:, -1] == 1).all()


@pytest.mark.parametrize("enhancer", ENHANCERS)
def test_frames_do_not_depend_on_packets(enhancer, speech):
    rng = np.random.default_rng(0)
    samples = np.repeat(speech["same"][:40000], 2) + 0.01 * rng.standard_normal(80000, np.float32)
    whole = frames_of([samples], enhancer, 16000)
    assert len(whole) > 100
    assert np.array_equal(frames_of(np.split(samples, np.sort(rng.integers(80000, size=300))), enhancer, 16000), whole)


@pytest.mark.parametrize("enhancer", ENHANCERS)
def test_frames_are_finite_on_zeros_full_scale_and_tones(enhancer, speech):
    time = np.arange(8000)
    hostile = [0 * time, 1 + 0 * time, np.sign(np.sin(time / 9)), np.sin(time), (-1.0) ** time, 1e-30 * np.sin(time)]
    samples = np.concatenate([part for sound in hostile for part in (sound, speech["same"][:8000])])
    frames = speech_frames(samples.astype(np.float32), enhancer)
    assert len(frames) > 100 and np.isfinite(frames).all()


def test_the_gate_is_its_network():
    state = new_state(speech_gate.GATE)
    state["bands"] = bands = np.exp(np.random.default_rng(0).standard_normal((32, 48)) * 0.8)
    state["wary"] = True
    weights, logs = np.load(speech_gate.WEIGHTS_PATH), np.log(bands + 1e-4 * bands.mean())
    hidden = np.maximum((logs - logs.mean(axis=0)).reshape(8, -1) @ weights["first"] + weights["first_bias"], 0)
    hidden = np.maximum(hidden.reshape(4, -1) @ weights["second"] + weights["second_bias"], 0)
    speech_gate.weigh(state)
    assert state["second"] == pytest.approx(hidden, abs=1e-3)
    odds = hidden.ravel() @ weights["output"] + weights["output_bias"]
    assert state["belief"] == pytest.approx(np.clip(odds, -5, 5), abs=1e-3)


@pytest.mark.parametrize("make", [music, tones])
def test_the_gate_drops_music_and_tones_and_opens_for_the_speech_after_them(make, speech):
    alone, stood_out = len(frames_of([speech["same"]])), 0
    for seed in range(100, 105):
        sound = make(160_000, np.random.default_rng(seed))
        sound *= 0.3 / np.abs(sound).max()
        stood_out += len(speech_frames(sound))
        assert len(frames_of([sound])) < 62
        assert len(frames_of([sound, speech["same"]])) == pytest.approx(alone, abs=100)
    assert stood_out > 1000


def test_a_looks_samples_are_the_raw_audio_without_digital_silence(speech):
    samples = speech["same"][: 6 * 4096] + np.random.default_rng(0).normal(0, 1e-4, 6 * 4096).astype(np.float32)
    front = FrontEnd("virag", gated=False)
    with_gap = np.concatenate([samples[:6400], np.zeros(8960, np.float32), samples[6400:]])
    heard = [front.samples().copy() for _ in front.all_frames(with_gap.tobytes())]
    assert np.array_equal(np.concatenate(heard), samples)
