"""The other speaker verifiers, each on one thread."""

import os

import numpy as np

from rtspv.models.campplus import fetch_campplus


def campplus_file() -> str:
    """$SPEAKER_ONNX, for a machine that cannot reach the hub."""
    return os.environ.get("SPEAKER_ONNX") or str(fetch_campplus())


class Sherpa:
    name = "sherpa-onnx, CAM++"

    def __init__(self) -> None:
        import sherpa_onnx

        config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(campplus_file(), num_threads=1)
        self._extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def embed(self, samples: np.ndarray, rate: int) -> np.ndarray:
        stream = self._extractor.create_stream()
        stream.accept_waveform(rate, samples)
        stream.input_finished()
        embedding = np.array(self._extractor.compute(stream))
        return embedding / np.linalg.norm(embedding)
