"""What may follow the outcome in a formula, as in `y | frequency(n) + cens(c) ~ x`."""

from collections.abc import Collection

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.formula.factors import FactorReader
from drawbridge.samplers.families.formula.geometry import Geometry
from drawbridge.samplers.families.formula.terms import named_arguments
from drawbridge.samplers.families.rows import TRUTHS
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, OperatorChain

type Additions = dict[str, dict[str, Expression]]
"""The arguments of each by name. Its column is `x`."""

_ELSEWHERE = {
    "frequency": "",
    "weights": "",
    "cens": "It needs an outcome that is a measurement or a count",
    "se": "It needs the likelihood 'normal' or 'student_t'",
    "trials": "It counts successes in trials, so set likelihood to 'binomial'",
}
"""Every addition, with what to do if the likelihood does not take it."""
_SIDES = TRUTHS | {"left": -1, "-1": -1, "right": 1, "none": 0}


def split_left_side(left: Expression, allowed: Collection[str]) -> tuple[Expression, Additions]:
    if not (isinstance(left, OperatorChain) and left.operators[0] == "|"):
        return left, {}
    additions: Additions = {}
    for part in left.children[1:]:
        is_sum = isinstance(part, OperatorChain) and set(part.operators) == {"+"}
        for each in part.children if is_sum else (part,):
            name = each.function if isinstance(each, Call) else ""
            if not isinstance(each, Call) or name not in _ELSEWHERE:
                known = ", ".join(f"{other}(...)" for other in _ELSEWHERE if other in allowed)
                raise Fault(f"after '|' may stand {known}.{suggestion(name, _ELSEWHERE)}", each.start)
            if name not in allowed:
                raise Fault(f"this likelihood does not take {name}(...). {_ELSEWHERE[name]}".strip(), each.start)
            if name in additions:
                raise Fault(f"{name}(...) is given twice", each.start)
            additions[name] = named_arguments(each, ("x", "sigma") if name == "se" else ("x",), f"{name}(column)")
    if {"frequency", "weights"} <= additions.keys():
        raise Fault("frequency(...) and weights(...) cannot be combined. Repeat each row, with its weight", left.start)
    return left.children[0], additions


def count_rows(written: Expression, reader: FactorReader) -> None:
    if not (isinstance(written, Name) and written.name in reader.rows):
        raise Fault("frequency(...) takes the name of a column", written.start)
    reader.rows.count_by(written.name)


def censored_sides(written: Expression, reader: FactorReader) -> Floats:
    """For each row, 1 if its true value is above the one recorded, -1 if below, and otherwise 0."""
    codes, levels = reader.categories(written)
    sides = np.array([_SIDES.get(level.lower(), np.nan) for level in levels])[codes]
    name, rows = reader.text(written).strip("`"), reader.rows
    if np.isnan(sides).any():
        row = int(np.isnan(sides).argmax())
        found = f"at row {rows.positions[row]} it is '{excerpt(levels[codes[row]])}'"
        rows.refuse_row(
            name, row, f"'{name}' must be 'left' (-1), 'none' (0, false) or 'right' (1, true), but {found}."
        )
    rows.require_zeros(name, sides)
    if name in rows.with_nulls and not sides.any():
        rows.refuse_row(name, 0, f"'{name}' has nulls and marks no row. If a null means censored, send 1 in its place.")
    return sides


def survey_weights(written: Expression, reader: FactorReader) -> Floats:
    """With a mean of 1."""
    weights, name = reader.argument(written), reader.text(written).strip("`")
    reader.rows.require((weights >= 0) & weights.any(), name, weights, "be 0 or more, and not always 0")
    return weights / weights.mean()


def design_effect(geometry: Geometry, weights: Floats, outcome: Floats) -> float:
    """How many times the variance of a weighted estimate exceeds what the weighted likelihood would claim.

    This is Kish's formula, with each row counted by its influence on an estimate, as in the sandwich variance. The
    largest over the coefficients is taken, so that no interval is too narrow.
    """
    residuals = geometry.residuals(outcome / (np.abs(outcome).max() or 1)) ** 2
    leverages = (geometry.basis @ geometry.coefficients.T) ** 2
    spread = (residuals - np.average(residuals, weights=weights)) ** 2
    influences = np.column_stack([np.ones(len(weights)), spread, leverages, leverages * residuals[:, None]])
    claimed = weights @ influences
    return float((weights**2 @ influences[:, claimed > 0] / claimed[claimed > 0]).max())
