"""The product of a design matrix and its coefficients, as terms of the linear predictor."""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.design import Block
from drawbridge.samplers.families.script import Script, Symbol

_MOST_MULTIPLIED_LEVELS = 8
"""With more, it is cheaper to look up each row's coefficient."""


class FixedColumns:
    def __init__(
        self, script: Script, blocks: Sequence[Block], vectors: Sequence[str], matrix: Floats, means: Floats
    ) -> None:
        """`vectors` are the blocks' coefficients. `means` are taken off the columns."""
        self.terms: list[str] = []
        self._means, self._looked_up = means, dict[Symbol, slice]()
        self._multiplied, stacked, shifts = np.ones(len(means), bool), [], []
        for block, vector in zip(blocks, vectors, strict=True):
            if not block.is_categorical or len(block.labels or ()) <= _MOST_MULTIPLIED_LEVELS:
                stacked.append(vector)
                continue
            self._multiplied[block.columns] = False
            self._looked_up[level := script.symbol(f"{block.name}.level")] = block.columns
            shifts.append(f"{script.data(f'{block.name}.shares', means[block.columns])} @ {vector}")
            self.terms.append(f"(concat(0, {vector}) - {shifts[-1]})[{level}]")
        if stacked:
            coefficients = script.define("coefficients", f"concat({', '.join(stacked)})", hidden=True)
            self._matrix = script.symbol("columns.centred" if means.any() else "columns")
            self.terms.insert(0, f"{self._matrix} @ {coefficients}")
            if means[self._multiplied].any():
                shifts.insert(0, f"{script.data('columns.mean', means[self._multiplied])} @ {coefficients}")
        self.shift = f"({' + '.join(shifts)})" if len(shifts) > 1 else "".join(shifts)
        """What centring takes off the product."""
        self.bind(script, matrix)

    def bind(self, script: Script, matrix: Floats) -> None:
        for level, columns in self._looked_up.items():
            script.data(level, matrix[:, columns] @ np.arange(1, columns.stop - columns.start + 1))
        if self._multiplied.any():
            script.data(self._matrix, matrix[:, self._multiplied] - self._means[self._multiplied])
