"""Numba compilation, cached on disk.

Numba's cache misses edits to a callee in another file. So each package of compiled functions gets a cache
folder named by a hash of its sources and of the modules that it takes constants from, and compiled functions call only
those of their own package. One inside `kernels` may call that too, and so its hash covers both.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba

from drawbridge.samplers.cache import CACHE_ROOT

_IMPORTS_A_CONSTANT = re.compile(rb"from drawbridge\.samplers\.([\w.]+) import (?:\(\s*)?_?[A-Z_]{2,}\b")
"""Sorted imports list constants first."""


def source_files(package: Path) -> list[Path]:
    """All that the package's compiled code can depend on."""
    folders = [package.parent, package] if package.parent.name == "kernels" else [package]
    return [path for folder in folders for path in sorted(folder.glob("*.py"))]


@cache
def cache_folder(package: Path) -> Path:
    sources = b"".join(path.read_bytes() for path in [Path(__file__), *source_files(package)])
    for module in sorted(set(_IMPORTS_A_CONSTANT.findall(sources))):
        sources += Path(__file__).parent.joinpath(*module.decode().split(".")).with_suffix(".py").read_bytes()
    return CACHE_ROOT / f"{package.name}-{hashlib.sha256(sources).hexdigest()[:16]}"


def cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Apply a Numba decorator with its cache in the folder of the function's package."""
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(Path(inspect.getfile(function)).parent))
    try:
        return decorator(cache=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = previous


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call. Sums may be reassociated; infinities and NaN keep their meaning."""
    return cast(Function, cached(partial(numba.njit, nogil=True, fastmath={"contract", "reassoc"}), function))
