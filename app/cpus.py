"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def available_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The lesser of the processor affinity and the container's CPU quota, rounded up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _quotas(cgroups) if quota > 0)])


def use_one_blas_thread() -> None:
    """For children, and for this process if it has yet to load NumPy. More threads would change the draws."""
    os.environ.update(dict.fromkeys(_BLAS_THREAD_VARIABLES, "1"))


def _quotas(cgroups: Path) -> Iterator[float]:
    """Under cgroups v2 and v1. With no quota, the first reads `max` and the second -1."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join((cgroups / name).read_text() for name in files).split()
            yield int(quota) / int(period)
