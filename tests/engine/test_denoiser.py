import csv

import numpy as np
import pytest
import soundfile
from scipy import signal

from rtspv import AudioError, Denoiser, OptionError, denoise
from rtspv.dsp.enhancers import ENHANCERS
from rtspv.dsp.front_end import speech_frames

NAMES = [name for name in ENHANCERS if name != "none"]
RATES = [8000, 8001, 11025, 16000, 44100, 384000]


def with_noise(clean, seed=0):
    return (clean + np.random.default_rng(seed).normal(0, clean.std(), len(clean))).astype(np.float32)


def snr_db(clean, heard):
    return 10 * np.log10(np.sum(clean**2) / np.sum((heard - clean) ** 2))


@pytest.fixture(scope="module")
def clean(clips):
    return soundfile.read(clips / "same.flac", 32000)[0] / 2


@pytest.fixture(scope="module")
def noisy(clean):
    return with_noise(clean)


@pytest.mark.parametrize("name", NAMES)
def test_the_output_is_nearer_the_speech_and_aligned_with_it(name, clean, noisy):
    cleaned = denoise(noisy, 8000, name)
    assert snr_db(clean, cleaned) > 2
    assert signal.correlate(cleaned, clean).argmax() == len(clean) - 1


def test_the_default_gains_7_db_on_real_speech(corpus):
    with (corpus / "dev" / "index.tsv").open() as index:
        paths = [row["path"] for row in csv.DictReader(index, delimiter="\t") if row["role"] == "test"][::10]
    speech = [soundfile.read(corpus / "dev" / path, 80000)[0] for path in paths]
    assert np.mean([snr_db(each, denoise(with_noise(each), 8000)) for each in speech]) > 7


@pytest.mark.parametrize("rate", RATES)
def test_any_rate_keeps_the_telephone_band_in_place(rate):
    time = np.arange(rate // 4) / rate
    tones = np.hanning(len(time)) * (np.sin(2 * np.pi * 300 * time) + np.sin(2 * np.pi * 3400 * time)) / 4
    above = np.hanning(len(time)) * np.sin(2 * np.pi * 5000 * time) / 4 if rate > 10000 else 0
    assert snr_db(tones, denoise(tones + above, rate, "none")) > 50


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("name", ["none", "virag", "sureshrink"])
def test_any_length_is_kept(name, rate, noisy):
    for length in [0, 1, 127, 128, 129, *np.random.default_rng(rate).integers(rate // 20, size=30)]:
        assert len(denoise(noisy[:length], rate, name)) == length


@pytest.mark.parametrize("dtype", ["<i2", ">i2", "f2", "f4", "f8"])
def test_the_type_is_kept(dtype, noisy):
    scale = 32768 if "i" in dtype else 1
    samples = (noisy * scale).astype(dtype)
    cleaned = denoise(samples, 8000)
    assert cleaned.dtype == dtype
    np.testing.assert_allclose(cleaned / scale, denoise(samples / scale, 8000), atol=0.5 / 32768)


def test_int16_clips_and_does_not_wrap():
    square = np.where(np.arange(16000) // 80 % 2, 32767, -32768).astype(np.int16)
    floats = denoise(square / 32768, 16000, "none")
    assert floats.max() > 1
    np.testing.assert_allclose(denoise(square, 16000, "none"), np.clip(floats * 32768, -32768, 32767), atol=0.5)


@pytest.mark.parametrize(("rate", "dtype"), [(8000, np.float32), (44100, np.int16)])
@pytest.mark.parametrize("name", ENHANCERS)
def test_the_cut_into_packets_changes_nothing(name, rate, dtype, noisy):
    samples = (noisy * (32768 if dtype == np.int16 else 1)).astype(dtype)
    cuts = np.sort([0, 1, 2, 2, *np.random.default_rng(0).integers(len(samples), size=200)])
    denoiser = Denoiser(rate, name)
    pieces = [*map(denoiser.push, np.split(samples, cuts)), denoiser.finish()]
    np.testing.assert_array_equal(np.concatenate(pieces), denoise(samples, rate, name), strict=True)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("name", NAMES)
def test_no_sample_is_held_for_over_41_ms(name, rate, noisy):
    denoiser = Denoiser(rate, name)
    held = np.cumsum([5 - len(denoiser.push(packet)) for packet in noisy[: rate // 50 * 10].reshape(-1, 5)])
    assert held.max() <= 0.041 * rate


@pytest.mark.parametrize("name", NAMES)
def test_the_level_does_not_matter(name, noisy):
    assert snr_db(denoise(noisy, 8000, name), denoise(noisy / 300, 8000, name) * 300) > 60


@pytest.mark.parametrize("name", NAMES)
def test_silence_full_scale_and_tones_stay_finite_and_bounded(name):
    count = np.arange(4000)
    parts = [0 * count, 1 + 0 * count, (-1) ** count, np.sin(np.pi / 4 * count), count == 9, np.sign(np.sin(count))]
    samples = np.concatenate([*parts, 1e-30 * np.sin(count), *parts[::-1]])
    assert abs(denoise(samples, 8000, name)).max() < 4
    assert np.isfinite(speech_frames(samples.astype(np.float32), name)).all()


@pytest.mark.parametrize("name", NAMES)
def test_digital_silence_stays_silent(name, noisy):
    cleaned = denoise(np.pad(noisy, 4000), 8000, name)
    assert not cleaned[:3700].any() and not cleaned[-3700:].any()


@pytest.mark.parametrize("packet", [[0.1, np.nan], [np.inf], [3000.0], [1, 2], b"ab", np.zeros((80, 2)), 0.5])
def test_a_bad_packet_is_refused_and_leaves_no_trace(packet, noisy):
    denoiser = Denoiser(8000)
    first = denoiser.push(noisy[:1000])
    with pytest.raises(AudioError):
        denoiser.push(packet)
    pieces = [first, denoiser.push(noisy[1000:, None]), denoiser.finish()]
    np.testing.assert_array_equal(np.concatenate(pieces), denoise(noisy, 8000))


def test_one_channel_of_several_is_read(noisy):
    stereo = np.stack([noisy[::-1], noisy], axis=1)
    np.testing.assert_array_equal(denoise(stereo, 8000, channel=1), denoise(noisy, 8000))


def test_a_finished_stream_takes_no_more(noisy):
    denoiser = Denoiser(8000)
    assert len(denoiser.push(noisy[:10])) == 0
    assert [len(denoiser.finish()), len(denoiser.finish())] == [10, 0]
    with pytest.raises(AudioError, match="finished"):
        denoiser.push(noisy)


def test_bad_arguments_are_named(noisy):
    with pytest.raises(OptionError, match="ephraim-malah"):
        denoise(noisy, 8000, "wiener")
    with pytest.raises(AudioError, match="rate"):
        denoise(noisy, 4000)
