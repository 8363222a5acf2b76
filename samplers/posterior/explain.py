"""Why a position has no finite density, in the user's terms."""

import numpy as np

from samplers.arrays import Floats
from samplers.compiler.graph import Node, constant, evaluate
from samplers.language.model import Term
from samplers.language.values import first_true, number_text, row_text
from samplers.posterior.space import Space


def split_position(space: Space, position: Floats) -> dict[Node, Floats]:
    return {block.coordinates: position[block.span].reshape(block.coordinates.shape) for block in space.blocks}


def _row_text(term: Term, row: tuple[int, ...]) -> str:
    if term.rows is not None and row:
        row = tuple(int(np.asarray(index.value)[row]) for index in term.rows)
    return row_text(row)


def explain(space: Space, position: Floats) -> str | None:
    """The first statement and row whose term is not finite. `space` must have no centring by extra inputs."""
    inputs = split_position(space, position)
    for term in space.model.terms:
        counts, densities = evaluate(
            space.lower([constant(1) if term.frequency is None else term.frequency, term.by_row]), inputs
        )
        wrong = ~np.isfinite(densities) & (counts > 0)
        if not wrong.any():
            continue
        row = first_true(wrong)
        cause = f"its log density is {number_text(densities[row])}"
        for holds, _, demand, _, bound in term.conditions:
            if not evaluate(space.lower([holds]), inputs)[0].all():
                cause = f"a value must {demand}{'' if bound is None else ' its bound'}, and is not"
                break
        return f"{term.place} is impossible{_row_text(term, row)}: {cause}"
    return None
