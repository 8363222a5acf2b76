"""Finds changes of sign, or of the order of components, that take one solution to another that is just as good."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.modes import LOW_VALLEY, MAX_MODES

MOST_TRIED = 300
"""Sets of parameters whose signs are changed together, the smallest first. They cover all the sets of eight."""


@dataclass(frozen=True)
class Symmetry:
    kind: Literal["sign", "label"]
    names: list[str]
    image: Floats
    """Of the point at which it was found."""


def find_symmetry(posterior: Posterior, walker: Walker, point: Floats, centring: Floats) -> Symmetry | None:
    """One under which `point`, which is typical, keeps its density, and a valley lies on the way to its image."""
    if posterior.structure.is_plain or not posterior.size:
        return None
    for symmetry in (*_sign_changes(posterior, point), *_label_swaps(posterior, point, centring)):
        between = point.copy()
        between[: walker.size] = (point + symmetry.image)[: walker.size] / 2
        here, there, valley = evaluate_at(walker, np.array([point, symmetry.image, between]))[0]
        if abs(here - there) < 1e-9 * (1 + abs(here)) and valley < here - LOW_VALLEY:
            return symmetry
    return None


def _sign_changes(posterior: Posterior, point: Floats) -> Iterator[Symmetry]:
    free = [block for block in posterior.space.blocks if not block.parameter.is_discrete]
    free = [block for block in free if not posterior.bounded[block.span].all()]
    sets = (chosen for count in range(1, len(free) + 1) for chosen in combinations(free, count))
    for _, chosen in zip(range(MOST_TRIED), sets, strict=False):
        image = point.copy()
        for block in chosen:
            image[block.span] *= -1
        yield Symmetry("sign", [block.parameter.name for block in chosen], image)


def _label_swaps(posterior: Posterior, point: Floats, centring: Floats) -> Iterator[Symmetry]:
    """For each length that an axis has, the first two places along all such axes, and the first two discrete values."""
    parameters = posterior.model.parameters
    lengths = {length for each in parameters if not each.is_discrete for length in each.node.shape}
    for length in sorted(each for each in lengths if 2 <= each <= MAX_MODES):
        order, values = np.array([1, 0, *range(2, length)]), posterior.values_at(point, centring)
        swapped: dict[Node, Floats] = {}
        for parameter in parameters:
            value = values[parameter.node]
            if parameter.is_discrete:
                swapped[parameter.node] = np.where((value == 0) | (value == 1), 1 - value, value)
            elif length in value.shape:
                swapped[parameter.node] = value[np.ix_(*(order if n == length else range(n) for n in value.shape))]
        names = [each.name for each in parameters if each.node in swapped and not each.is_discrete]
        yield Symmetry("label", names, posterior.locate(values | swapped, point, centring))
