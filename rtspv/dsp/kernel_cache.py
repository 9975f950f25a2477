"""Where kernels' machine code is kept, and how it is loaded."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching


class KernelCache(caching.FunctionCache):
    """Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        config: Any = numba.config
        users_folder, config.CACHE_DIR = config.CACHE_DIR, _folder(Path(function.__code__.co_filename).parent)
        try:
            super().__init__(function)
        finally:
            config.CACHE_DIR = users_folder

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports its whole compiler, and SciPy, which is half of a command's time.

        Kernels call nothing of that, as they have no allocator.
        """
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@functools.cache
def _folder(package: Path) -> str:
    """Numba misses a changed callee in another file, so the folder is named for all that can be called."""
    dsp = Path(__file__).parent
    sources = sorted({*dsp.rglob("*.py"), *dsp.glob("*.npz"), *package.glob("*.py")})
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("rtspv")
    return str(Path(root, f"kernels-{digest}"))
