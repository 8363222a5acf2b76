"""A regime is one way in which users' data can be awkward, written as a function from a random generator to a job."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tests.fits import plain


@dataclass(frozen=True)
class Simulated:
    job: dict
    truths: dict[str, float]
    """By the name of a row of the summary. Its 95% interval should hold the value."""


@dataclass(frozen=True)
class Regime:
    family: str
    name: str
    simulate: Callable[[np.random.Generator], Simulated]
    is_sound: bool
    """Whether the family's model is right and the data can answer, so that a flag is a false alarm."""


_REGIMES: list[Regime] = []


def regime(simulate=None, *, is_sound=True):
    """Register a function as a regime. Its module names the family, and its own name the regime."""
    if simulate is None:
        return lambda simulate: regime(simulate, is_sound=is_sound)
    family = simulate.__module__.rpartition(".")[2]
    _REGIMES.append(Regime(family, simulate.__name__.replace("_", " "), simulate, is_sound))
    return simulate


def simulated(family, data, truths, derive=None, **params):
    return Simulated({"target": {"family": family, "data": plain(data), "params": params, "derive": derive}}, truths)


def any_unit(rng):
    """A factor from a billionth to a billion."""
    return 10 ** rng.uniform(-9, 9)


def all_regimes():
    package = importlib.import_module("tests.coverage.regimes")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return sorted(_REGIMES, key=lambda each: each.family)
