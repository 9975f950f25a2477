"""Finding files, and writing them so that they appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def files_at(path: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The path itself, or for a folder all that is in and below it, in order, but for what is hidden."""
    if not path.is_dir():
        yield path
    elif (folder := path.resolve()) not in _above:  # a link may lead back up
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from files_at(child, (*_above, folder))


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A private place to write a file, which replaces `path`, or what it links to, if nothing goes wrong."""
    target = Path(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix=".rtspv-", dir=target.parent) as folder:
        yield (draft := Path(folder, "draft"))
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
