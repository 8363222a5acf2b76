"""A stored fit as a target of the family `custom`: the statements that ran, and every column that they read."""

import math
from typing import Any

import numpy as np

from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Source, places
from drawbridge.samplers.language.syntax import Statement, names_in
from drawbridge.samplers.prediction.fit import StoredFit

_BYTES_A_CELL = 8
"""In JSON, between a code's 2 and a full number's 20."""


def custom_target(fit: StoredFit, limit_bytes: float = math.inf) -> dict[str, Any]:
    """As JSON would hold it. Raises `InvalidJob` if that would take more than about `limit_bytes`."""
    statements = [parse_statement(each) for each in places([Source(text, "") for text in fit.recipe.statements])]
    if fit.family:
        statements = _without_scaffolding(statements, fit)
    read = dict.fromkeys(name for each in statements for name in names_in(each.left, each.right, each.steps))
    names = [name for name in read if name in fit.table]
    if (cells := sum(math.prod(fit.flow.shapes[name]) for name in names)) * _BYTES_A_CELL > limit_bytes:
        detail = f"The custom job would hold {cells:,} numbers, too many for a request. Fit a sample of the rows first."
        raise InvalidJob(Problem("", detail))
    data = {name: _cells(fit.table[name]) for name in names}
    return {"family": "custom", "model": [each.place.text for each in statements]} | ({"data": data} if data else {})


def _without_scaffolding(statements: list[Statement], fit: StoredFit) -> list[Statement]:
    """A family hides the quantities that only a prediction needs. A custom model would store them for every row."""
    needed = {variable.name for variable in fit.draws.variables}
    while True:
        kept = [each for each in statements if each.kind != "=" or each.name in needed]
        read = {name for each in kept for name in names_in(each.left, each.right, each.steps)}
        if read <= needed:
            return kept
        needed |= read


def _cells(column: Column) -> Any:
    """A family holds labels as codes. JSON has no infinity, but a number may be sent as text."""
    if "labels" in vars(column):
        codes = np.asarray(column.labels.codes.node.value).astype(int)
        return np.array(column.labels.distinct, object)[codes.ravel()].reshape(codes.shape).tolist()
    if not (isinstance(column.raw, np.ndarray) and column.raw.dtype == np.float64):
        cells = column.cells.tolist()
        return [cells] if column.is_boxed else cells
    values = column.raw
    if (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
        return values.astype(np.int64).tolist()
    cells = values.astype(object)
    cells[np.isinf(values)] = values[np.isinf(values)].astype(str)
    cells[np.isnan(values)] = None
    return cells.tolist()
