"""The one way to run a job, which the library, the command line and the worker all take."""

import secrets
from dataclasses import replace
from functools import cache

from threadpoolctl import ThreadpoolController

from drawbridge.samplers import limits
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.job import MAX_SEED, Job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.result import Result


def run_job(job: Job, store: DrawStore, monitor: Monitor, max_output_bytes: int = limits.MAX_OUTPUT_BYTES) -> Result:
    """Check the job, and sample it into `store`. A job without a seed is given one.

    Raises `InvalidJob`, `SamplingFailed`, or whatever `monitor` raises.
    """
    if job.seed is None:
        job.seed = secrets.randbelow(MAX_SEED + 1)
    plan = replace(check_job(job), max_output_bytes=min(max_output_bytes, limits.MAX_OUTPUT_BYTES))
    if plan.output_bytes > plan.max_output_bytes:
        sizes = f"{plan.output_bytes / 1e6:,.1f} MB, over this server's limit of {plan.max_output_bytes / 1e6:,.1f} MB"
        raise InvalidJob(
            Problem("/sampler/draws", f"The draws would take {sizes}. Ask for fewer, or keep fewer variables.")
        )
    monitor.accepted()
    from drawbridge.samplers.fitting import fit_plan  # Numba takes a second to load, which a faulty job is spared.

    with _thread_pools().limit(limits=1, user_api="blas"):
        return fit_plan(plan, store, monitor)


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS's own threads spin between its small calls here, and their number could change a seed's draws."""
    import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()
