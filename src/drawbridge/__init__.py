"""Drawbridge: Markov chain Monte Carlo, as a service or in this process.

`Client` sends jobs to a server, and `sample` runs one here. The names in `__all__` are the public surface. The
subpackages `app`, `schemas` and `samplers` are internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drawbridge.app.client import Client, JobFailed, ServiceError
    from drawbridge.samplers.errors import DrawbridgeError, InvalidJob, SamplingFailed
    from drawbridge.samplers.fit import Fit, sample

__all__ = ["Client", "DrawbridgeError", "Fit", "InvalidJob", "JobFailed", "SamplingFailed", "ServiceError", "sample"]

_MODULES = {
    **dict.fromkeys(("Client", "JobFailed", "ServiceError"), "app.client"),
    **dict.fromkeys(("DrawbridgeError", "InvalidJob", "SamplingFailed"), "samplers.errors"),
    **dict.fromkeys(("Fit", "sample"), "samplers.fit"),
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that the command line starts without loading NumPy."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
