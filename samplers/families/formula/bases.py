"""Functions that turn one column into several. Each equals R's function of its name, and is one entry of `BASES`."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.geometry import quantiles_of
from drawbridge.samplers.families.formula.terms import MOST_KNOTS, named_arguments, whole_number
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Expression, Name, Number
from drawbridge.samplers.language.values import Labels

MAX_DEGREE = 10


class Numeric(NamedTuple):
    columns: Floats
    """Shaped (row, column)."""
    labels: Labels | None = None
    """Where it has several."""


class Reader(Protocol):
    rows: Rows

    def argument(self, expression: Expression) -> Floats:
        """Its value in each row."""

    def constants(self, expression: Expression) -> Floats: ...

    def frozen(self, expression: Expression, what: str, compute: Callable[[], Any]) -> Any: ...


def is_true(written: Expression | None) -> bool:
    text = written.name if isinstance(written, Name) else written.text if isinstance(written, Number) else ""
    if written and text.lower() not in ("true", "t", "1", "false", "f", "0"):
        raise Fault("this option is TRUE or FALSE", written.start)
    return text.lower() in ("true", "t", "1")


def _numbered(columns: Floats) -> Numeric:
    return Numeric(columns, tuple(str(at + 1) for at in range(columns.shape[1])))


def _polynomial(reader: Reader, call: Call) -> Numeric:
    """Orthonormal over the fit's rows, by the three-term recurrence, unless raw=TRUE."""
    form = "poly(x, degree), or poly(x, degree, raw=TRUE)"
    given = named_arguments(call, ("x", "degree", "raw"), form, positional=2)
    if "degree" not in given:
        raise Fault(f"the form is {form}", call.start)
    degrees = range(1, whole_number(given["degree"], "the degree", 1, MAX_DEGREE) + 1)
    x, counts = reader.argument(given["x"]), reader.rows.frequencies
    if is_true(given.get("raw")):
        return _numbered(np.stack([x**degree for degree in degrees], axis=1))
    if not reader.rows.are_new and len(np.unique(x)) <= len(degrees):
        raise Fault("a polynomial needs more distinct values than its degree", call.start)

    def frozen(what: str, number: float) -> float:
        return float(reader.frozen(call, what, lambda: number))

    mean, sd = mean_and_sd(x, counts)
    x, norm = (x - frozen("mean", mean)) / frozen("sd", sd), frozen("norm 0", np.sqrt(counts.sum()))
    basis = [np.zeros(len(x)), np.full(len(x), 1 / norm)]
    for degree in degrees:
        column = (x - frozen(f"centre {degree}", (counts * x) @ basis[-1] ** 2)) * basis[-1] - norm * basis[-2]
        norm = frozen(f"norm {degree}", np.sqrt(counts @ column**2))
        basis.append(column / norm)
    return _numbered(np.stack(basis[2:], axis=1))


def _b_splines(reader: Reader, call: Call, given: dict[str, Expression], degree: int, least: int) -> tuple[Floats, Any]:
    """`x` on a scale where the boundary knots are 0 and 1, and the basis. `least` is the `df` with no inner knot."""
    from scipy.interpolate import BSpline  # Slow to import, and few jobs need it.

    x = reader.argument(given["x"])
    if "df" in given and "knots" in given:
        raise Fault("give df or knots, and not both", call.start)
    df = whole_number(given["df"], "df", least, MOST_KNOTS) if "df" in given else least

    def place() -> Floats:
        ends = reader.constants(given["boundary.knots"]) if "boundary.knots" in given else np.array([x.min(), x.max()])
        is_inside = (x >= ends.min(initial=np.inf)) & (x <= ends.max(initial=-np.inf))
        if len(ends) != 2 or ends[0] >= ends[1] or not is_inside.any():
            raise Fault("a spline needs a column that varies, between two ascending Boundary.knots", call.start)
        shares = np.linspace(0, 1, df - least + 2)[1:-1]
        inner = quantiles_of(x[is_inside], reader.rows.frequencies[is_inside], shares)
        knots: Floats = np.r_[
            ends[0], np.sort(reader.constants(given["knots"])) if "knots" in given else inner, ends[1]
        ]
        if not (np.diff(knots) > 0).all():
            advice = "Lower df, give knots=c(...) inside the data's range, or write s(x)"
            raise Fault(f"the spline's knots must all differ, as they do not with many ties. {advice}", call.start)
        return knots

    knots = np.array(reader.frozen(call, "knots", place))
    x, knots = ((each - knots[0]) / np.ptp(knots) for each in (x, knots))
    return x, BSpline(np.pad(knots, degree, "edge"), np.eye(len(knots) + degree - 1)[:, 1:], degree)


def _b_spline(reader: Reader, call: Call) -> Numeric:
    form = "bs(x, df), or bs(x, knots=c(...)), with any of degree= and Boundary.knots="
    given = named_arguments(call, ("x", "df", "knots", "degree", "boundary.knots"), form)
    degree = whole_number(given["degree"], "the degree", 1, MAX_DEGREE) if "degree" in given else 3
    x, basis = _b_splines(reader, call, given, degree, degree)
    return _numbered(basis(x))


def _natural_spline(reader: Reader, call: Call) -> Numeric:
    """The cubic splines that have no curvature at the boundary, and go on straight beyond it."""
    form = "ns(x, df), or ns(x, knots=c(...)), with or without Boundary.knots="
    x, basis = _b_splines(reader, call, named_arguments(call, ("x", "df", "knots", "boundary.knots"), form), 3, 1)
    inside = np.clip(x, 0, 1)
    natural = np.linalg.qr(basis([0, 1], nu=2).T, "complete").Q[:, 2:]
    return _numbered((basis(inside) + basis(inside, nu=1) * (x - inside)[:, None]) @ natural)


BASES: dict[str, Callable[[Reader, Call], Numeric]] = {"poly": _polynomial, "bs": _b_spline, "ns": _natural_spline}
