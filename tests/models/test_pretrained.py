import numpy as np
import pytest

import rtspv
from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.framing import LOOK_SAMPLES
from rtspv.engine.listener import Listener
from rtspv.lab.degrade import add_noise, telephone
from rtspv.models.onnx_model import OnnxModel
from rtspv.models.windows import WINDOW_SAMPLES, Windows
from tests import tiny_onnx

SPEECH, PAUSE = np.zeros((32, 48)), np.zeros((0, 48))


def counting():
    """Windows whose sums are the number and the total of the samples that count, and a list of the work done."""
    lengths = []

    def window_sums(samples):
        lengths.append(len(samples))
        return np.array([len(samples), samples.sum()], np.float32)

    return Windows(window_sums, 2), lengths


def look(value=1):
    return np.full(LOOK_SAMPLES, value, np.float32)


def in_noise(samples, snr_db=0):
    return add_noise(samples, np.random.default_rng(0).standard_normal(len(samples)), snr_db)


@pytest.fixture
def embedded_seconds(monkeypatch):
    seconds, embed = [], OnnxModel.embed
    monkeypatch.setattr(OnnxModel, "embed", lambda model, x: (seconds.append(len(x) / model.rate), embed(model, x))[1])
    return seconds


@pytest.mark.parametrize("seed", range(10))
def test_asking_for_sums_less_often_changes_none_of_them(seed):
    rng, (eager, _), (lazy, _) = np.random.default_rng(seed), counting(), counting()
    for number in range(60):
        heard = SPEECH if rng.random() < 0.6 else PAUSE, look(number)[: 128 * rng.integers(33)]
        assert eager.accumulate(*heard) == lazy.accumulate(*heard)
        expected = eager.sums()
        if rng.random() < 0.2:
            assert np.array_equal(lazy.sums(), expected)
    assert np.array_equal(lazy.sums(whole=True), eager.sums(whole=True))


def test_the_sums_keep_up_at_a_bounded_cost():
    windows, lengths = counting()
    for looks in range(1, 304):
        windows.accumulate(SPEECH, look())
        assert windows.sums()[0] >= looks * LOOK_SAMPLES / 1.45
    assert windows.sums(whole=True)[0] == 303 * LOOK_SAMPLES
    assert max(lengths) == WINDOW_SAMPLES and sum(lengths) < 1.2 * 303 * LOOK_SAMPLES


def test_a_short_pause_is_kept_and_a_long_one_cut():
    windows, _ = counting()
    for frames, value in [(SPEECH, 1), (PAUSE, 2), (SPEECH, 4), *[(PAUSE, 8)] * 50, (SPEECH, 32)]:
        windows.accumulate(frames, look(value))
    assert windows.sums(whole=True)[1] == (1 + 2 + 4 + 2 * 8 + 32) * LOOK_SAMPLES


@pytest.mark.parametrize(("speech_level", "kept"), [(1.5, 2 + 3 + 1), (10, 2 + 1)])
def test_in_heavy_noise_the_louder_looks_of_a_pause_are_kept_too(speech_level, kept):
    windows, _ = counting()
    for level in (1, 1.2, 1, 1.2, 1.2, 1, 1, 1):
        windows.accumulate(PAUSE, look(level) * np.resize([1, -1], LOOK_SAMPLES))
    windows.accumulate(SPEECH, look(speech_level) * np.resize([1, -1], LOOK_SAMPLES))
    assert windows.sums(whole=True)[0] == kept * LOOK_SAMPLES


def test_pauses_alone_are_no_evidence():
    windows, lengths = counting()
    windows.accumulate(PAUSE, look())
    assert (windows.sums(whole=True)[0], lengths) == (0, [])


def test_taking_embeds_each_sample_once_and_in_no_scraps():
    (windows, lengths), taken = counting(), []
    for _ in range(31):
        windows.accumulate(SPEECH, look())
        taken.append(windows.take()[0])
    assert sum(taken) == sum(lengths) == 31 * LOOK_SAMPLES
    assert set(lengths[1:]) == {3 * LOOK_SAMPLES}


def test_an_uncalibrated_file_gives_scores_and_no_verdict(onnx_file, demo_voice, speech):
    for scorers in ([onnx_file], ["gmm", str(onnx_file), "network"]):
        verifier = rtspv.Verifier(scorers=scorers)
        same, other = (verifier.verify(demo_voice, speech[clip], 8000) for clip in ("same", "other"))
        assert (same.verdict, same.reason) == (rtspv.Verdict.UNDECIDED, "uncalibrated")
        assert same.llr > other.llr


@pytest.mark.parametrize("seed", range(3))
def test_results_do_not_depend_on_packets_or_level(seed, onnx_file, demo_voice, speech):
    verifier, rng = rtspv.Verifier(scorers=[onnx_file]), np.random.default_rng(seed)
    call = np.concatenate([speech["same"], in_noise(speech["same"])])
    stream = verifier.stream(demo_voice)
    for packet in np.split(call, np.sort(rng.integers(len(call), size=10**seed * 5))):
        stream.push(packet)
    assert stream.finish() == rtspv.Verifier(scorers=[onnx_file]).verify(demo_voice, call, 8000)
    assert stream.result.llr == verifier.score([demo_voice], call, 8000)[0]
    assert stream.result.llr == pytest.approx(verifier.score([demo_voice], call / 16, 8000)[0], abs=1e-3)


def test_matching_brings_the_voice_nearer_to_a_noisy_call(onnx_file, demo_voice, speech):
    matched, unmatched = (
        rtspv.Verifier(scorers=[onnx_file], match_noise=match).score([demo_voice], in_noise(speech["same"]), 8000)[0]
        for match in (True, False)
    )
    assert matched > unmatched + 0.01


def test_a_match_costs_the_same_for_any_enrolment_and_silence_nothing(onnx_file, speech, embedded_seconds):
    verifier, voice = rtspv.Verifier(scorers=[onnx_file]), rtspv.Voice((rtspv.Recording(speech["enrol"], 8000),) * 8)
    verifier.setup.matcher.clean(voice)
    embedded_seconds.clear()
    assert verifier.verify(voice, np.zeros(80000), 8000).reason == "no_speech"
    assert embedded_seconds == []
    verifier.setup.matcher.matched(voice, 2)
    assert 8 < sum(embedded_seconds) < 13


def test_fused_it_accepts_rejects_watches_and_searches(fused_model, speech):
    verifier, store = rtspv.Verifier(model=fused_model), rtspv.Store()
    voice = verifier.enroll(speech["enrol"], 8000)
    assert verifier.verify(voice, speech["other"], 8000).verdict is rtspv.Verdict.REJECT
    stream = verifier.stream(voice, continuous=True)
    assert stream.push(speech["same"]).verdict is rtspv.Verdict.ACCEPT
    assert stream.push(speech["other"]).reason == "speaker_changed"
    store.save("alice", rtspv.Voice(voice.recordings))
    assert verifier.identify(store, speech["same"], 8000).speaker == "alice"


def test_a_stored_vector_serves_only_the_file_that_made_it(onnx_file, speech, tmp_path):
    voice = rtspv.Verifier(scorers=[onnx_file]).enroll(speech["enrol"], 8000)
    other = rtspv.Verifier(scorers=[tiny_onnx.build(tmp_path / onnx_file.name, seed=1)])
    used, fresh = other.score([voice, rtspv.Voice(voice.recordings)], speech["same"], 8000)
    assert used == fresh


def test_a_line_is_marked_on_each_side_and_through_noise(onnx_file, speech):
    matcher = rtspv.Verifier(scorers=[onnx_file]).setup.matcher
    wide, narrow = (rtspv.Voice((rtspv.Recording(x, 8000),)) for x in (speech["enrol"], telephone(speech["enrol"])))
    assert matcher.clean(wide)[0][-2:] == pytest.approx([0, 0.1])
    assert matcher.clean(narrow)[0][-2:] == pytest.approx([-0.05, 0])
    assert np.array_equal(matcher.matched(narrow, 1)[0][-2:], matcher.clean(narrow)[0][-2:])
    for samples, line in ((speech["same"], 0), (telephone(speech["same"]), 1), (0 * speech["same"], 0)):
        [segment] = Listener(matcher, True, 8000, FLOAT32).hear_all([samples.tobytes()])
        assert segment.vectors[0][-2:] == pytest.approx([1, line])
