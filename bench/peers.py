"""The other programs that do our jobs, each on one thread."""

import os

import numpy as np

from rtspv.models.campplus import fetch_campplus

WEBRTC_RATE = 16000  # the only one it takes

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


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


class Resemblyzer:
    name = "Resemblyzer"

    def __init__(self) -> None:
        import resemblyzer

        self._preprocess, self._encoder = resemblyzer.preprocess_wav, resemblyzer.VoiceEncoder("cpu", verbose=False)

    def embed(self, samples: np.ndarray, rate: int) -> np.ndarray:
        return self._encoder.embed_utterance(self._preprocess(samples, rate))


def stream_webrtc(packets: list[bytes], strength: int) -> list[bytes]:
    from webrtc_noise_gain import AudioProcessor

    processor = AudioProcessor(0, strength)
    return [processor.Process10ms(packet).audio for packet in packets]
