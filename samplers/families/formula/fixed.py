"""The product of a design matrix and its coefficients, as terms of the linear predictor."""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.design import Block
from drawbridge.samplers.families.script import Script

_MOST_MULTIPLIED_LEVELS = 8
"""With more, it is cheaper to look up each row's coefficient."""


class FixedColumns:
    def __init__(self, script: Script, blocks: Sequence[Block], vectors: Sequence[str], means: Floats) -> None:
        """`vectors` are the blocks' coefficients. `means` are taken off the columns."""
        self.terms: list[str] = []
        self.centred: dict[str, int | list[int]] = {}
        self.looked_up: dict[str, list[int]] = {}
        multiplied, stacked, shifts = np.ones(len(means), bool), [], []
        for block, vector in zip(blocks, vectors, strict=True):
            if not block.is_categorical or len(block.labels or ()) <= _MOST_MULTIPLIED_LEVELS:
                stacked.append(vector)
                continue
            multiplied[block.columns] = False
            level = script.symbol(f"{block.name}.level")
            self.looked_up[level.name] = list(range(block.columns.start, block.columns.stop))
            shifts.append(f"{script.data(f'{block.name}.shares', means[block.columns])} @ {vector}")
            self.terms.append(f"(concat(0, {vector}) - {shifts[-1]})[{level}]")
        if stacked:
            coefficients = script.define("coefficients", f"concat({', '.join(stacked)})", hidden=True)
            matrix = script.symbol("columns.centred" if means.any() else "columns")
            self.centred[matrix.name] = np.flatnonzero(multiplied).tolist()
            self.terms.insert(0, f"{matrix} @ {coefficients}")
            if means[multiplied].any():
                shifts.insert(0, f"{script.data('columns.mean', means[multiplied])} @ {coefficients}")
        self.shift = f"({' + '.join(shifts)})" if len(shifts) > 1 else "".join(shifts)
        """What centring takes off the product."""
