"""Where compiled kernels are kept.

numba notices an edit only in the file of the function that it loads, so a caller goes stale when a helper
in another file changes. Here the folder's name is a digest of every source file that a kernel can inline.
"""

import atexit
import functools
import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pipeline.files import expanded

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
def cache_folder(package: Path) -> Path:
    """The cache for the kernels of `package`, which may call only code in it, above it, or in `kernels`."""
    digest = hashlib.sha256()
    folders = {package, _SHARED, *(above for above in package.parents if _SHARED.parent in above.parents)}
    for source in sorted(file for folder in folders for file in folder.glob("*.py")):
        digest.update(source.read_bytes())
    return cache_root() / f"{package.name}-{digest.hexdigest()[:16]}"
