"""How draws are laid out in columns, and where a run puts them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, Protocol

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape

Role = Literal["parameter", "derived", "statistic", "observed", "predicted", "log_likelihood"]


@dataclass(frozen=True)
class Variable:
    """A named array that takes `size` neighbouring columns of every draw, in row-major order."""

    name: str
    shape: Shape
    role: Role
    """A statistic describes the sampler's transition, such as `diverging`, and is never reported."""
    labels: tuple[tuple[str, ...] | None, ...]
    """For each axis, its elements' labels, or None where they go by position."""
    discrete: bool = False
    reported: bool = True
    """Whether the summary and the samples show it. Every parameter is stored and diagnosed."""

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Variable:
        labels = tuple(None if axis is None else tuple(axis) for axis in entry["labels"])
        return replace(cls(**entry), shape=tuple(entry["shape"]), labels=labels)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def element_names(self) -> list[str]:
        """`mu`, `b[0]`, `P[0,1]`, `a[Hennepin]`."""
        if not self.shape:
            return [self.name]
        axes = [labels or map(str, range(length)) for length, labels in zip(self.shape, self.labels, strict=True)]
        return [f"{self.name}[{','.join(index)}]" for index in product(*axes)]


def column_ranges(variables: Sequence[Variable]) -> Iterator[tuple[Variable, range]]:
    """Each variable, with the columns that it takes."""
    start = 0
    for variable in variables:
        yield variable, range(start, start + variable.size)
        start += variable.size


@dataclass(frozen=True)
class Pointwise:
    """A fit's leave-one-out density row by row. `diagnostics.events` says when two can be compared."""

    sides: list[str]
    """The observed statements' left sides, sorted, without spaces."""
    digest: str
    """Of the observed values and their frequencies."""
    elpd: Floats
    frequencies: Floats


class DrawSource(Protocol):
    """Stored draws, read in pieces so that they need never fit in memory."""

    def read_columns(self, start: int, stop: int) -> Floats:
        """Shaped (column, chain, draw), C-contiguous, over the draws that every chain has."""

    def read_blocks(self, chain: int) -> Iterator[Floats]:
        """One chain in order, as blocks shaped (draw, column), over the draws that every chain has."""


class StoredDraws(DrawSource, Protocol):
    """The draws of a finished job, and the parts that were stored beside them."""

    @property
    def variables(self) -> Sequence[Variable]: ...

    @property
    def chains(self) -> int: ...

    @property
    def draws(self) -> int:
        """Per chain."""

    def read_part(self, name: str, start: int = 0, stop: int | None = None) -> bytes | None:
        """None if there is no part of that name."""


class DrawStore(DrawSource, Protocol):
    """Takes draws as they are made."""

    def begin(self, variables: Sequence[Variable], chains: int) -> None:
        """Start empty. A run that tries again calls this again."""

    def append(self, chain: int, block: Floats) -> None:
        """Copy in a block shaped (draw, column). Threads may append to different chains at once."""

    def keep_pointwise(self, pointwise: Pointwise) -> None:
        """Called once, after the last draw, if the job asks for `loo` and its estimate is finite."""

    def keep_observed(self, observed: Mapping[Variable, Floats]) -> None:
        """Called once, after a fit's last draw, with each observed left side."""

    def keep_part(self, name: str, content: bytes) -> None:
        """Called after the last draw, with bytes to store beside the draws."""

    def extend_part(self, name: str, content: bytes) -> None:
        """Add to the part that was kept last."""


class MemoryStore:
    """A `DrawStore` in memory."""

    def __init__(self) -> None:
        self.variables: Sequence[Variable] = ()
        self.pointwise: Pointwise | None = None
        self.observed: Mapping[Variable, Floats] = {}
        self.parts: dict[str, bytearray] = {}
        self._blocks: list[list[Floats]] = []

    def begin(self, variables: Sequence[Variable], chains: int) -> None:
        self.variables = variables
        self._blocks = [[] for _ in range(chains)]

    def append(self, chain: int, block: Floats) -> None:
        self._blocks[chain].append(block.copy())

    def keep_pointwise(self, pointwise: Pointwise) -> None:
        self.pointwise = pointwise

    def keep_observed(self, observed: Mapping[Variable, Floats]) -> None:
        self.observed = observed

    def keep_part(self, name: str, content: bytes) -> None:
        self.parts[name] = bytearray(content)

    def extend_part(self, name: str, content: bytes) -> None:
        self.parts[name] += content

    def read_part(self, name: str, start: int = 0, stop: int | None = None) -> bytes | None:
        return bytes(self.parts[name][start:stop]) if name in self.parts else None

    @property
    def chains(self) -> int:
        return len(self._blocks)

    @property
    def draws(self) -> int:
        return min(sum(map(len, blocks)) for blocks in self._blocks)

    def read_blocks(self, chain: int) -> Iterator[Floats]:
        left = self.draws
        for block in self._blocks[chain]:
            if left > 0:
                yield block[:left]
            left -= len(block)

    def read_columns(self, start: int, stop: int) -> Floats:
        columns = np.empty((stop - start, len(self._blocks), self.draws))
        for chain in range(len(self._blocks)):
            pieces = [block[:, start:stop].T for block in self.read_blocks(chain)]
            if pieces:
                np.concatenate(pieces, axis=1, out=columns[:, chain])
        return columns
