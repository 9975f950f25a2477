"""Where the CAM++ file comes from, and how the model is recognised."""

import hashlib
from pathlib import Path

import numpy as np
import platformdirs

from rtspv.errors import ModelError

NAME = "campplus"
REPOSITORY, REVISION = "csukuangfj/speaker-embedding-models", "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
FILE = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"

_CONVENTION = 16000, True, True
_PROBE_START = -1.295, -0.196, 0.733, -1.112, -0.573, 0.255, -0.410, 0.056
_PROBE_TOLERANCE = 0.005


def behaves_like_it(convention: tuple[int, bool, bool], probe: np.ndarray) -> bool:
    """The calibration holds for any export that computes what the measured one did, and for no other.

    So it goes by the model's answer to a fixed input, and not by the file's bytes.
    """
    start = probe[: len(_PROBE_START)]
    same_form = convention == _CONVENTION and len(start) == len(_PROBE_START)
    return same_form and np.allclose(start, _PROBE_START, rtol=0, atol=_PROBE_TOLERANCE)


def fetch_campplus() -> Path:
    """The file that the user put in place, or else the hub's, which is downloaded once."""
    path = by_hand = platformdirs.user_cache_path("rtspv") / FILE
    if not by_hand.exists():
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
        except Exception as error:  # the hub's client passes on those of its HTTP library
            url = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
            raise ModelError(
                f"campplus cannot be downloaded ({type(error).__name__}): get {url} and save it as {str(by_hand)!r}"
            ) from error
    try:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise ModelError(f"{str(path)!r}: {error.strerror}") from error
    if digest != SHA256:
        raise ModelError(f"{str(path.resolve())!r} is not the campplus file, as its SHA-256 differs: delete it")
    return path
