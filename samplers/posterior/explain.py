"""Why a position has no finite density, in the user's terms."""

from typing import cast

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import Node, constant, evaluate
from drawbridge.samplers.compiler.ode import solutions_in
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.language.calls import breach
from drawbridge.samplers.language.imputation import at_rows, pick
from drawbridge.samplers.language.model import Term
from drawbridge.samplers.language.ode import failure
from drawbridge.samplers.language.values import first_true, number_text, row_text
from drawbridge.samplers.posterior.space import Space


def split_position(space: Space, position: Floats) -> dict[Node, Floats]:
    return {block.coordinates: position[block.span].reshape(block.coordinates.shape) for block in space.blocks}


def _row_text(term: Term, row: tuple[int, ...]) -> str:
    if term.rows is not None and row:
        row = tuple(int(np.asarray(index.value)[row]) for index in term.rows)
    return row_text(row)


def explain(space: Space, position: Floats) -> str | None:
    """The first statement and row whose term is not finite. `space` must have no centring by extra inputs."""
    inputs = split_position(space, position)

    def known(node: Node, rank: int = 0) -> Node:
        return constant(evaluate(space.lower([node]), inputs)[0])

    for term in space.model.terms:
        densities = np.asarray(known(term.by_row).value)
        wrong = ~np.isfinite(densities) & (True if term.frequency is None else np.asarray(term.frequency.value) > 0)
        if wrong.any():
            row = first_true(wrong)
            for solution in solutions_in(term.by_row):
                if np.isnan(states := np.asarray(known(solution.states).value)).any():
                    return f"{term.place} cannot be computed: {failure(solution.times, states)}"
            cause = f"its log density is {number_text(densities[row])}"
            if term.distribution is not None and term.value is not None:
                cause = _cause(term, row, term.distribution.map_batch(known), known(term.value)) or cause
            return f"{term.place} is impossible{_row_text(term, row)}: {cause}"
    return None


def _cause(term: Term, row: tuple[int, ...], distribution: Distribution, value: Node) -> str | None:
    """What is wrong with one row, given a distribution and a value that are constants."""
    if row:
        positions = tuple(map(constant, row))
        distribution = at_rows(distribution, term.shape, positions)
        value = pick(value, term.shape, positions, len(distribution.event_shape))
    conditions, layer = [], cast(Distribution | None, distribution)
    while layer is not None:
        conditions += layer.own_conditions()
        layer = layer.inner
    conditions += [(term.name, condition) for condition in distribution.support_conditions(value)]
    for name, condition in conditions:
        if not np.all(condition.holds.value):
            return f"'{name}' {breach(condition)[1]}"
    given = {term.name: value, **distribution.given}
    numbers = [
        f"'{name}' is {number_text(np.asarray(node.value).item())}" for name, node in given.items() if not node.shape
    ]
    return ", and ".join(numbers) or None
