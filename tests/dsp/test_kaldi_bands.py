import kaldi_native_fbank as knf
import numpy as np
import pytest

from rtspv.dsp.kaldi_bands import kaldi_bands


def reference(samples, rate):
    options = knf.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither, options.frame_opts.snip_edges = rate, 0, False
    options.mel_opts.num_bins, options.mel_opts.high_freq = 80, -400
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(rate, samples)
    bank.input_finished()
    return np.array([bank.get_frame(number) for number in range(bank.num_frames_ready)])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("seed", range(4))
def test_the_bands_are_kaldis(rate, seed):
    rng = np.random.default_rng(seed)
    samples = (rng.standard_normal(rng.integers(rate // 4, rate), np.float32) + 0.3) * 10.0 ** (2 * seed - 2)
    samples[1000:2500] = 0
    assert kaldi_bands(samples, rate) == pytest.approx(reference(samples, rate), abs=0.02)
