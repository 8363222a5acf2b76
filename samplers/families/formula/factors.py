"""What a formula's factors hold on some rows. Arithmetic is the model language's, under R's names as well."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.dates import SECONDS_A_DAY, seconds_since_1970
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.bases import BASES, Numeric
from drawbridge.samplers.families.formula.geometry import quantiles_of
from drawbridge.samplers.families.formula.terms import COMPARISONS, Factor
from drawbridge.samplers.families.messages import find_column, listed, no_such_column
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.language.calls import arguments_of
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.functions import ELEMENTWISE
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, Number, OperatorChain, Statement, String, Unary
from drawbridge.samplers.language.values import Coded, Labels, Value, number_text

TRUTH_LEVELS = ("false", "true")
_CATEGORICAL = ("factor", "as.factor", "c", "relevel")
_R_NAMES = {"ifelse": "where", "pmin": "minimum", "pmax": "maximum", "qlogis": "logit", "plogis": "inv_logit"}
_R_OPERATORS = {"&": "and", "|": "or", "!": "not"}
_SUMMARIES = ("mean", "median", "min", "max")
_OWN = ("i", "as.numeric", "log2", "scale", "center", "sd", *_SUMMARIES)
_ADVICE = {
    "offset": "offset(...) is a term of its own.",
    "cut": "Send the bands as a column of text, or write I(x > 10).",
    "strata": "strata(...) is a term of its own.",
    "q": "Put the column's name between backticks.",
    "treatment": 'Write factor(column, ref="level").',
    **{name: f"It goes on the left: y | {name}(column) ~ ..." for name in ("weights", "frequency", "cens", "se")},
    "s": "A smooth is a term of its own.",
    **dict.fromkeys(("te", "ti", "t2", "cr", "gp"), "For a curve write s(x), or s(x, by=g) for one in each group."),
}
"""For the functions of R, brms and patsy that users try."""
_CONSTANTS = {"pi": math.pi, "TRUE": 1.0, "FALSE": 0.0, "true": 1.0, "false": 0.0}


def _is_categorical_call(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function in _CATEGORICAL


def _names(expression: Expression) -> Iterator[Name]:
    has_options = isinstance(expression, Call) and expression.function in (*_CATEGORICAL, *BASES)
    if isinstance(expression, Name):
        yield expression
    for child in expression.children[:1] if has_options else expression.children:
        yield from _names(child)


def columns_read(expressions: Iterable[Expression], table: Table) -> list[str]:
    """Raises `Fault` for a name that is no column."""
    found = []
    for expression in expressions:
        for call in expression.walk():
            if isinstance(call, Call):
                _check_function(call)
        for each in _names(expression):
            if each.name in table or (each.name not in _CONSTANTS and find_column(table, each.name)):
                found.append(each.name)
            elif each.name not in _CONSTANTS:
                raise Fault("t" + no_such_column(table, each.name)[1:], each.start)
    return list(dict.fromkeys(found))


def _function(call: Call) -> str:
    name = call.function.removeprefix("np.")
    return _R_NAMES.get(name, name)


def _check_function(call: Call) -> None:
    known = [*ELEMENTWISE, *_R_NAMES, *_OWN, *_CATEGORICAL, *BASES]
    if _is_categorical_call(call) and not call.children:
        raise Fault("the form is factor(column)", call.start)
    if _function(call) not in known:
        advice = _ADVICE.get(call.function) or suggestion(call.function, known)
        raise Fault(f"'{excerpt(call.function)}' cannot be called here. {advice.strip()}".strip(), call.start)


def named_as_categories(expressions: Iterable[Expression]) -> set[str]:
    """The columns inside factor(...), or compared with text."""
    return {
        child.name
        for expression in expressions
        for each in expression.walk()
        if _is_categorical_call(each) or any(isinstance(child, String) for child in each.children)
        for child in each.children
        if isinstance(child, Name)
    }


class FactorReader(Evaluator):
    def __init__(self, formula: Statement, rows: Rows, basis: dict[str, Any]) -> None:
        """`basis` holds what the fit's rows settled, as JSON would. The fit's reader fills it, and others read it."""
        super().__init__(Namespace(Table(None)), formula)
        self.rows, self.basis = rows, basis

    def lookup(self, name: str) -> Value:
        return Value.plain(constant(self.rows.numbers(name) if name in self.rows else _CONSTANTS[name]))

    def labels(self, expression: Expression) -> Coded:
        if isinstance(expression, String):
            return super().labels(expression)
        codes, levels = self.categories(expression)
        return Coded(Value.plain(constant(codes)), levels)

    def absent_label(self, message: str) -> None:
        if not self.rows.are_new:
            super().absent_label(message)

    def value(self, expression: Expression) -> Value:
        span = (expression.start, expression.end, expression.children)
        with self.at(expression):
            match expression:
                case OperatorChain(operators=operators):
                    if {":", "||"} & set(operators):
                        raise Fault("':' and '||' join terms, and mean nothing inside a function")
                    return super().value(
                        OperatorChain(*span, tuple(_R_OPERATORS.get(each, each) for each in operators))
                    )
                case Unary(operator="!"):
                    return super().value(Unary(*span, "not"))
                case Call() if _function(expression) in _OWN:
                    return Value.plain(constant(self._own_function(expression)))
                case Call() if _function(expression) not in ELEMENTWISE:
                    raise Fault(f"{expression.function}(...) is a term of its own, and cannot be computed with")
                case Call():
                    return super().value(Call(*span, _function(expression), expression.keywords))
            return super().value(expression)

    def _array(self, expression: Expression) -> Floats:
        return np.broadcast_to(np.asarray(self.value(expression).node.value), self.rows.count)

    def frozen(self, expression: Expression, what: str, compute: Callable[[], Any]) -> Any:
        """What `compute` gives on the fit's rows, whichever rows these are."""
        key = f"{what} at {expression.start}"
        if key not in self.basis:
            self.basis[key] = np.asarray(compute(), float).tolist()
        return self.basis[key]

    def _summary(self, name: str, values: Floats) -> float:
        counts = self.rows.frequencies
        if name == "median":
            return float(quantiles_of(values, counts, [0.5])[0])
        if name == "sd":
            return mean_and_sd(values, counts)[1] * math.sqrt(counts.sum() / max(counts.sum() - 1, 1))
        return float(np.average(values, weights=counts) if name == "mean" else getattr(values, name)())

    @np.errstate(all="ignore")
    def _own_function(self, call: Call) -> Floats | float:
        name, (argument,) = _function(call), arguments_of(call, 1)
        if name == "as.numeric" and isinstance(argument, Name) and self.is_text(argument):
            return seconds_since_1970(self.rows, argument.name) / SECONDS_A_DAY
        values = self._array(argument)

        def summary(what: str) -> float:
            return float(self.frozen(call, what, lambda: self._summary(what, values)))

        if name in (*_SUMMARIES, "sd"):
            return summary(name)
        if name in ("scale", "center"):
            return (values - summary("mean")) / ((name == "scale" and summary("sd")) or 1.0)
        return np.log2(values) if name == "log2" else values

    def numbers(self, factor: Factor) -> Floats:
        values = self._array(factor.expression)
        if not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            source = next((each.name for each in _names(factor.expression) if each.name in self.rows), factor.text)
            found = "undefined" if np.isnan(values[row]) else "infinite"
            self.rows.refuse_row(
                source, row, f"The formula's {factor.text} is {found} at row {self.rows.positions[row]}."
            )
        return values

    def categories(self, expression: Expression) -> Categories:
        if _is_categorical_call(expression) and expression.children:
            return self.categories(expression.children[0])
        if isinstance(expression, Name) and expression.name in self.rows:
            return self.rows.categories(expression.name)
        distinct, codes = np.unique(self.argument(expression), return_inverse=True)
        return Categories(codes, tuple(map(number_text, distinct)))

    def truths(self, expression: Expression, advice: str) -> Floats:
        if isinstance(expression, Name) and expression.name in self.rows:
            return self.rows.truths(expression.name, advice)
        values = self.argument(expression)
        self.rows.require((values == 0) | (values == 1), self.text(expression), values, "be 0 or 1", advice)
        return values

    def is_text(self, expression: Expression) -> bool:
        return isinstance(expression, Name) and expression.name in self.rows and self.rows.holds_text(expression.name)

    def is_categorical(self, expression: Expression) -> bool:
        return self.is_text(expression) or _is_categorical_call(expression)

    def read(self, factor: Factor) -> Numeric | Categories:
        expression = factor.expression
        if (levels := self.levels(factor)) is not None:
            return Categories(self.rows.recode(short_name(factor), self.categories(expression), levels), levels)
        if isinstance(expression, Call) and expression.function in BASES:
            return BASES[expression.function](self, expression)
        values = self.numbers(factor)
        if not self.is_logical(factor):
            return Numeric(values[:, None])
        self.rows.require((values == 0) | (values == 1), factor.text, values, "be true or false, as in the fit")
        return Categories(values.astype(np.int64), TRUTH_LEVELS)

    def is_logical(self, factor: Factor) -> bool:
        """Whether it is true or false in the fit's rows. As in R, it is then a factor with those two levels."""
        key = f"truth of {factor.text}"
        if key not in self.basis:
            is_logical = not self.is_categorical(factor.expression) and self._is_logical(factor.expression)
            self.basis[key] = is_logical and bool(np.isin(self.numbers(factor), (0, 1)).all())
        return bool(self.basis[key])

    def _is_logical(self, expression: Expression) -> bool:
        match expression:
            case Name(name=name) if name in self.rows:
                return self.rows.kept_column(find_column(self.rows.table, name) or name).holds_booleans
            case Call(function="i", children=(inner,)):
                return self._is_logical(inner)
            case OperatorChain(operators=(operator, *_)) | Unary(operator=operator):
                return operator in COMPARISONS or operator in _R_OPERATORS
        return False

    def argument(self, expression: Expression) -> Floats:
        return self.numbers(Factor(self.text(expression), expression))

    def constants(self, expression: Expression) -> Floats:
        """An option such as `3` or `c(10, 20)`."""
        parts = expression.children if isinstance(expression, Call) and expression.function == "c" else (expression,)
        if any(isinstance(each, Name) and each.name not in _CONSTANTS for each in expression.walk()):
            raise Fault("this option takes numbers, as in c(10, 20)", expression.start)
        return np.array([self.argument(each)[0] for each in parts])

    def levels(self, factor: Factor) -> Labels | None:
        """Those of the fit's rows, with the reference first. None for numbers."""
        key, expression = f"levels of {factor.text}", factor.expression
        if key not in self.basis:
            self.basis[key] = self._levels(expression) if self.is_categorical(expression) else None
        return None if self.basis[key] is None else tuple(self.basis[key])

    def _levels(self, expression: Expression) -> Labels:
        levels = self.categories(expression).levels
        if not isinstance(expression, Call) or len(expression.children) == 1:
            return levels
        chosen = expression.children[-1]
        if expression.keywords[1:] not in ((None,), ("ref",)) or not isinstance(chosen, String | Number):
            raise Fault('the form is factor(column), or factor(column, ref="level")', expression.start)
        if chosen.text not in levels:
            advice = f"{suggestion(chosen.text, levels)} The levels are {listed(levels)}"
            raise Fault(f"no row has the level '{excerpt(chosen.text)}'.{advice}", chosen.start)
        return (chosen.text, *(level for level in levels if level != chosen.text))


def short_name(factor: Factor) -> str:
    """As it is reported: `factor(g)` is just `g`."""
    expression = factor.expression
    inner = expression.children[0] if _is_categorical_call(expression) and expression.children else None
    return inner.name if isinstance(inner, Name) else factor.text
