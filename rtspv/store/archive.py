"""The export file: an uncompressed ZIP of a manifest and one packed voice a member."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from rtspv.engine.voice import Voice
from rtspv.errors import StoreError
from rtspv.files import drafted
from rtspv.store.names import canonical_name
from rtspv.store.packing import check_version, unpack

VERSION = 1
_MANIFEST = "rtspv-voices.json"


def write_archive(path: Path, voices: Iterable[tuple[str, bytes]], replace: bool) -> None:
    """Write names and packed voices. The file appears whole or not at all, readable by its owner alone."""
    if path.exists() and not (replace and path.is_file()):
        raise StoreError(f"{str(path)!r} exists: choose another file, or overwrite it with --replace")
    try:
        with drafted(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            draft.chmod(0o600)
            names: list[str] = []
            for name, packed in voices:
                archive.writestr(f"{len(names)}.voice", packed)
                names.append(name)
            archive.writestr(_MANIFEST, json.dumps({"version": VERSION, "names": names}))
    except OSError as error:
        raise StoreError(f"{str(path)!r} cannot be written: {error.strerror}") from error


def read_archive(path: Path) -> Iterator[tuple[str, Voice]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("compressed, so it could unfold to any size")
            manifest = json.loads(archive.read(_MANIFEST))
            check_version(manifest["version"], VERSION, repr(str(path)))
            for number, name in enumerate(map(canonical_name, manifest["names"])):
                yield name, unpack(archive.read(f"{number}.voice"), name)
    except OSError as error:
        raise StoreError(f"{str(path)!r} cannot be read: {error.strerror}") from error
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise StoreError(f"{str(path)!r} is not an export of rtspv, or is damaged") from error
