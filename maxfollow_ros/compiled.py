"""The decorator for code that numba compiles, with a cache that cannot go stale."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_TAKES_PART = re.compile(rb"^(@kernel|from numba|import numba)", re.MULTILINE)


def _cache_folder() -> str:
    # numba notices a change to a kernel's own file, but not to a file that the kernel calls into.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(filter(_TAKES_PART.search, sources)))
    return str(platformdirs.user_cache_path("maxfollow_ros") / digest.hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function on its first call. It releases the GIL, and may not allocate arrays.

    Without allocation there is no reference counting, which would cost more than most kernels do.
    """
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    compiled = numba.njit(
        function, cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True
    )
    numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)
