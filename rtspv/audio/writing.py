"""Writing audio to a file that appears whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from rtspv.errors import AudioError
from rtspv.files import drafted

_FORMATS = {".wav": "WAV", ".flac": "FLAC"}  # lossy ones would change the length and add their own noise
_MAX_WAV_SAMPLES = 2**31 - 64  # its header counts bytes in 32 bits


def write_audio(path: Path, blocks: Iterable[np.ndarray], rate: int) -> None:
    """Write mono blocks at 16 bits, in the format that the extension names. An older file is replaced."""
    name, file_format = repr(str(path)), _FORMATS.get(path.suffix.lower())
    if file_format is None:
        raise AudioError(f"{name}: the output's name must end in {' or '.join(_FORMATS)}")
    try:
        if path.exists() and not path.is_file():
            raise AudioError(f"{name} cannot be written: it is not a plain file")
        with drafted(path) as draft, soundfile.SoundFile(draft, "w", rate, 1, "PCM_16", format=file_format) as file:
            for block in blocks:
                file.write(block)
                if file_format == "WAV" and file.frames > _MAX_WAV_SAMPLES:
                    raise AudioError(f"{name}: the audio is too long for a WAV file: write .flac")
    except OSError as error:
        raise AudioError(f"{name} cannot be written: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{name} cannot be written: {error.error_string}") from error
