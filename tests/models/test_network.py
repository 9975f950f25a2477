import numpy as np
import pytest

from rtspv.dsp.front_end import speech_frames
from rtspv.models.bundle import Bundle
from rtspv.models.network import Pooler

torch = pytest.importorskip("torch")

from rtspv.lab.torch_network import VoiceNetwork  # noqa: E402


def pooled(parameters, frames, sizes):
    pooler = Pooler(parameters)
    evidence = pooler.listen()
    for batch in np.split(frames, np.cumsum(sizes)[:-1]):
        evidence.add(batch)
    return pooler.pooled(evidence.sums())


@pytest.mark.parametrize("sizes", [[64, 32], [8] * 12, [40, 0, 8, 24, 24]])
def test_the_kernels_equal_the_training_model(sizes):
    torch.manual_seed(0)
    network, frames = VoiceNetwork(), 2 * torch.randn(4, 96, 48)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        for _ in range(30):  # gives the batch norms statistics of their own
            network.pool(frames[:, :16])
        expected = network.eval().pool(frames[:1])[0].numpy()
    assert pooled(network.export(), frames[0].numpy(), sizes) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_the_shipped_weights_go_back_into_the_training_model(speech):
    parameters, frames = Bundle().part("network"), speech_frames(speech["enrol"])[:256]
    network, batch = VoiceNetwork(), torch.from_numpy(frames[None])
    network.adopt(parameters, batch)
    with torch.no_grad():
        assert network.pool(batch)[0].numpy() == pytest.approx(pooled(parameters, frames, [32] * 8), abs=2e-3)
