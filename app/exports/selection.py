"""The part of a job's draws that a client asked for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from drawbridge.app.exports.names import Names
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import Variable, column_ranges
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion

VALUES_PER_BLOCK = 32_768
"""About two milliseconds of formatting."""


@dataclass(frozen=True)
class Selection:
    draws: DrawsReader
    variables: Sequence[tuple[Variable, range]]
    thin: int = 1

    @classmethod
    def of(cls, draws: DrawsReader, names: str | None = None, thin: int = 1) -> Self:
        stored = _by_name(draws.variables)
        if not names:
            wanted = [
                name for name, (variable, _) in stored.items() if variable.reported and variable.role != "statistic"
            ]
        else:
            wanted = list(_split(names, stored))
        for name in wanted:
            if name not in stored:
                advice = suggestion(name.partition("[")[0], stored) or f" It has {', '.join(list(stored)[:20])}."
                raise InvalidJob(Problem("/query/variables", f"The job has no variable '{name[:100]}'.{advice}"))
        return cls(draws, [stored[name] for name in dict.fromkeys(wanted)], thin)

    @property
    def numbers(self) -> range:
        """Of the draws kept in each chain."""
        return range(0, self.draws.draws, self.thin)

    @property
    def values(self) -> int:
        return self.draws.chains * len(self.numbers) * sum(variable.size for variable, _ in self.variables)

    def tiles(self, chain: int, columns: range) -> Iterator[tuple[range, Floats]]:
        """One chain, thinned, in the pieces that it is stored in: the numbers of some draws, and (draw, column)."""
        first = 0
        for stored in self.draws.read_blocks(chain, columns):
            skip = -first % self.thin
            if numbers := range(first + skip, first + len(stored), self.thin):
                yield numbers, stored[skip :: self.thin]
            first += len(stored)

    def blocks(self, chain: int, columns: range) -> Iterator[tuple[range, Floats]]:
        """`tiles`, cut small enough to be turned into text in a moment."""
        rows = max(1, VALUES_PER_BLOCK // max(1, len(columns)))
        for numbers, tile in self.tiles(chain, columns):
            for start in range(0, len(tile), rows):
                yield numbers[start : start + rows], tile[start : start + rows]

    def holds_integers(self, variable: Variable, columns: range) -> bool:
        """Whether a binary format may use int64. A simulated count can be undefined, or too large."""
        return variable.discrete and all(
            fit_int64(tile) for chain in range(self.draws.chains) for _, tile in self.tiles(chain, columns)
        )


def fit_int64(values: Floats) -> bool:
    return bool(np.all((np.abs(values) < 2.0**63) & (values == np.rint(values))))


def _by_name(variables: Sequence[Variable]) -> dict[str, tuple[Variable, range]]:
    """A model may have its own `energy`. The sampler's is then `energy_`."""
    names = Names(variable.name for variable in variables if variable.role != "statistic")
    stored = {}
    for variable, columns in column_ranges(variables):
        name = names.claim(variable.name) if variable.role == "statistic" else variable.name
        stored[name] = (replace(variable, name=name), columns)
    return stored


def _split(names: str, known: Collection[str]) -> Iterator[str]:
    """At the commas, except those within a known name, such as `pow(y, 2)`."""
    with_commas = sorted((name for name in known if "," in name), key=len, reverse=True)
    rest = names + ","
    while rest := rest.lstrip():
        name = next((name for name in with_commas if rest.startswith(name + ",")), rest.partition(",")[0])
        rest = rest[len(name) + 1 :]
        yield name if name in known else name.strip()
