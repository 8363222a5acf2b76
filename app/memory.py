"""How much memory a process may use, and how soon it gives memory back."""

import ctypes
import gc
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MB = 10**6
LEAST_LIMIT_MB = 500
"""A slot needs most of this before its first job."""
_USUAL_LIMIT_MB = 4000
_REST_OF_SERVER_MB = 800
_BUSY_SLOT_MB = 500
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def default_limit_mb(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """Within the container's own limit, so that a large job fails cleanly before the kernel has to kill anything."""
    room = (cap // MB - _REST_OF_SERVER_MB for cap in _caps(cgroups))
    return max(LEAST_LIMIT_MB, min([_USUAL_LIMIT_MB, *room]))


def workers_that_fit(wanted: int, cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """A container may see many cores and have little memory. One more slot is counted, for the express lane."""
    slots = ((cap // MB - _REST_OF_SERVER_MB) // _BUSY_SLOT_MB for cap in _caps(cgroups))
    return max(1, min([wanted, *(count - 1 for count in slots)]))


def limit_memory(megabytes: int) -> int:
    """Make an allocation past the limit raise MemoryError, and make this process the kernel's first choice to kill.

    Returns the limit in force, which is lower if this process inherited a lower one.
    """
    if sys.platform == "linux":
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft != resource.RLIM_INFINITY:
            megabytes = min(megabytes, soft // MB)
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MB, hard))
        os.environ["RUST_BACKTRACE"] = "0"  # With no memory left, the JSON parser would hang in printing one.
        os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # Its own allocator would reserve a gigabyte of the limit.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    return megabytes


def release_large_blocks() -> None:
    """Have glibc return each freed block of 4 MB or more. It would keep those of up to 32 MB, in every thread."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 4 * MB)
        mallopt(_M_TRIM_THRESHOLD, 32 * MB)


def collect_less() -> None:
    """Once loaded: a full collection would walk every library's objects, and the small ones take 5% of a short job."""
    gc.freeze()
    gc.set_threshold(10_000)


def give_back() -> None:
    """Free the arrays that only cycles hold, and return the heap's holes to the system."""
    gc.collect()
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _caps(cgroups: Path) -> Iterator[int]:
    """In bytes, under cgroups v2 and v1. With no limit, the first reads `max` and the second a huge number."""
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            yield int((cgroups / name).read_text())
