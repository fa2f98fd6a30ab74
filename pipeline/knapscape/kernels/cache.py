"""Where compiled kernels are kept.

numba does not recompile a function when a helper in another file changes. So we key the cache on every file
that a kernel can inline.
"""

import atexit
import functools
import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from knapscape.files import expanded

_SHARED = Path(__file__).parent


@functools.cache
def cache_root() -> Path:
    """`NUMBA_CACHE_DIR` or the package's own folder; if that is read-only, the user's or a temporary one."""
    user_cache = expanded(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "knapscape"
    for choice in (Path(os.environ.get("NUMBA_CACHE_DIR") or _SHARED / "__pycache__"), user_cache):
        with suppress(OSError):
            choice.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=choice).close()
            return choice.absolute()
    temporary = tempfile.mkdtemp(prefix="knapscape-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


@functools.cache
def cache_folder(folder: Path) -> Path:
    """The cache for the kernels in `folder`.

    They may call only code in `kernels`, or in the same top folder of the package, such as `problems`.
    """
    top = next((above for above in folder.parents if above.parent == _SHARED.parent), folder)
    return cache_root() / f"{top.name}-{_digest(top)}"


@functools.cache
def _digest(top: Path) -> str:
    sources = sorted({*top.rglob("*.py"), *_SHARED.glob("*.py")})
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
