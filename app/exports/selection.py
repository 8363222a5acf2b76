"""The part of a job's draws that a client asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from app.jobs.draws_file import DrawsReader
from samplers.arrays import Floats
from samplers.draws import Variable, column_ranges
from samplers.errors import InvalidJob, Problem, suggestion

VALUES_PER_BLOCK = 32_768
"""About two milliseconds of formatting."""


@dataclass(frozen=True)
class Selection:
    draws: DrawsReader
    variables: Sequence[tuple[Variable, range]]
    thin: int = 1

    @classmethod
    def of(cls, draws: DrawsReader, names: str | None = None, thin: int = 1) -> Self:
        stored = {variable.name: (variable, columns) for variable, columns in column_ranges(draws.variables)}
        if not names:
            wanted = [
                variable.name for variable in draws.variables if variable.reported and variable.role != "statistic"
            ]
        else:
            wanted = [names] if names in stored else [name.strip() for name in names.split(",")]
        for name in wanted:
            if name not in stored:
                advice = suggestion(name.partition("[")[0], stored) or f" It has {', '.join(list(stored)[:20])}."
                raise InvalidJob(Problem("/query/variables", f"The job has no variable '{name[:100]}'.{advice}"))
        return cls(draws, [stored[name] for name in dict.fromkeys(wanted)], thin)

    @property
    def values(self) -> int:
        draws = len(range(0, self.draws.draws, self.thin))
        return self.draws.chains * draws * sum(variable.size for variable, _ in self.variables)

    def blocks(self, chain: int, columns: range) -> Iterator[tuple[range, Floats]]:
        """One chain, thinned, as small blocks shaped (draw, column), each with the numbers of its draws."""
        rows_per_block = max(1, VALUES_PER_BLOCK // max(1, len(columns)))
        first = 0
        for stored in self.draws.read_blocks(chain, columns):
            skip = -first % self.thin
            numbers, kept = range(first + skip, first + len(stored), self.thin), stored[skip :: self.thin]
            for start in range(0, len(kept), rows_per_block):
                yield numbers[start : start + rows_per_block], kept[start : start + rows_per_block]
            first += len(stored)
