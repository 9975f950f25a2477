"""From arguments to the files they stand for."""

from collections.abc import Iterable
from pathlib import Path

from rtspv.errors import AudioError
from rtspv.files import files_at


def expand(arguments: Iterable[str]) -> list[Path]:
    """A folder stands for all files in and below it, in order, except hidden ones."""
    paths = []
    for argument in arguments:
        if not argument:  # pathlib would read it as the current folder
            raise AudioError("a file's name is empty")
        found = list(files_at(Path(argument)))
        if not found:
            raise AudioError(f"{argument!r}: the folder holds no files")
        paths += found
    return paths


def speakers_in(folder: Path) -> dict[str, list[Path]]:
    """A folder is named for its speaker, and so is a file, but for its extension."""
    speakers: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            speakers.setdefault(path.name if path.is_dir() else path.stem, []).append(path)
    if not speakers:
        raise AudioError(f"{str(folder)!r}: the folder holds no files")
    return speakers
