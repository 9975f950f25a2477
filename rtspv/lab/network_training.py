"""Trains the voice network to tell the corpus's voices apart, by additive-margin softmax."""

import itertools
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from rtspv.files import drafted
from rtspv.lab.material import Material
from rtspv.lab.muon import Muon
from rtspv.lab.pieces import Pieces
from rtspv.lab.torch_network import EMBEDDING, VoiceNetwork
from rtspv.lab.workers import Report

LEARNING_RATE, FINE_TUNING_RATE = 0.004, 0.001
WEIGHT_DECAY = 0.1
WARM_UP_SHARE, HEAD_FIRST_SHARE = 0.02, 0.15
MARGIN, MARGIN_RAMP_SHARE, SCALE = 0.2, 0.25, 30


class _Learner:
    def __init__(self, network: VoiceNetwork, voices: int) -> None:
        self.network = network
        self.centres = torch.nn.Embedding(voices, EMBEDDING)
        torch.nn.init.normal_(self.centres.weight, std=0.05)
        matrices = [weight for weight in network.parameters() if weight.ndim == 2 and min(weight.shape) >= 32]
        others = [weight for weight in network.parameters() if not any(weight is m for m in matrices)]
        self.optimisers = [
            Muon(matrices, WEIGHT_DECAY),
            torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY / 10, fused=True),
            torch.optim.AdamW(self.centres.parameters(), weight_decay=WEIGHT_DECAY, fused=True),
        ]
        self.parts = [network, self.centres, *self.optimisers]
        # Where the processor lacks bfloat16, torch emulates it, many times slower than float32.
        self._bfloat16 = torch.cpu._is_avx512_bf16_supported()

    def learn(self, frames: np.ndarray, voices: np.ndarray, rate: float, margin: float) -> None:
        labels = torch.from_numpy(voices)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            embeddings = functional.normalize(self.network(torch.from_numpy(frames)))
            cosines = functional.linear(embeddings, functional.normalize(self.centres.weight)).float()
        cosines[torch.arange(len(labels)), labels] -= margin
        functional.cross_entropy(SCALE * cosines, labels).backward()
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()


def train_network(
    material: Material,
    steps: int,
    checkpoint: Path,
    seed: int,
    report: Report,
    start_from: dict[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """The trained parameters. A run that finds `checkpoint` goes on from it, to the same result."""
    torch.manual_seed(seed)
    pieces = Pieces(material.voices, material.surroundings)
    learner = _Learner(VoiceNetwork(), len(pieces.voices))
    step = 0
    if checkpoint.exists():
        step, *states = torch.load(checkpoint)
        for part, state in zip(learner.parts, states, strict=True):
            part.load_state_dict(state)  # type: ignore[attr-defined]
    elif start_from is not None:
        learner.network.adopt(start_from, torch.from_numpy(next(pieces.pool(np.random.default_rng(seed)))[0]))

    while step < steps:
        for frames, voices in itertools.islice(pieces.pool(np.random.default_rng([seed, step])), steps - step):
            step += 1
            done = step / (steps + 1)
            rate = (LEARNING_RATE if start_from is None else FINE_TUNING_RATE) * min(done / WARM_UP_SHARE, 1 - done)
            # The head is new, and until it has learnt something it would only disturb trained layers.
            learner.network.layers.requires_grad_(start_from is None or done > HEAD_FIRST_SHARE)
            learner.learn(frames, voices, rate, MARGIN * min(1, done / MARGIN_RAMP_SHARE))
            report("training the network", step, steps)
        with drafted(checkpoint) as draft:
            torch.save([step, *(part.state_dict() for part in learner.parts)], draft)  # type: ignore[attr-defined]
    return {name: array.astype(np.float16) for name, array in learner.network.export().items()}
