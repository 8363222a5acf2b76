"""The right side of a formula, expanded to terms (Wilkinson and Rogers 1973)."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, Number, OperatorChain, Statement, String, Unary

MAX_TERMS = 500
LEAST_KNOTS, MOST_KNOTS = 3, 200
_CYCLIC_BASES = {"cr": False, "cs": False, "tp": False, "ps": False, "cc": True, "cp": True}
"""By mgcv's names. In one dimension, all those of a kind stand for nearly the same curves."""
COMPARISONS = frozenset(("<", "<=", ">", ">=", "==", "!="))


@dataclass(frozen=True)
class Factor:
    """A column, or a function of columns. Those that are written alike are equal."""

    text: str
    expression: Expression = field(compare=False)


Term = tuple[Factor, ...]
"""A product of factors. The empty one is the intercept."""


@dataclass
class Terms:
    terms: list[Term] = field(default_factory=list)
    intercept: bool | None = None
    """None unless 1 or 0 was written."""
    offsets: list[Factor] = field(default_factory=list)
    groups: list[GroupTerm] = field(default_factory=list)
    smooths: list[SmoothTerm] = field(default_factory=list)
    strata: list[Factor] = field(default_factory=list)
    order: list[Factor] = field(default_factory=list)
    """The factors of the whole formula, as they were first written."""

    @property
    def has_intercept(self) -> bool:
        return self.intercept is not False

    def factors(self) -> Iterator[Factor]:
        yield from (factor for term in self.terms for factor in term)
        yield from (*self.offsets, *self.strata)
        for group in self.groups:
            yield from (*group.effects.factors(), *group.by)
        for smooth in self.smooths:
            yield from smooth.factors

    @property
    def are_plain(self) -> bool:
        """Whether all are products of factors."""
        return not (self.offsets or self.groups or self.smooths or self.strata)


@dataclass
class GroupTerm:
    effects: Terms
    by: Term
    correlated: bool


@dataclass(frozen=True)
class SmoothTerm:
    """The part of `s(x)` that bends. Its straight line, and the level of each `by`, are ordinary terms."""

    x: Factor
    by: Factor | None
    is_cyclic: bool
    knots: int | None
    period: float | None

    @property
    def factors(self) -> Term:
        return (self.x, self.by) if self.by else (self.x,)


def named_arguments(
    call: Call, names: Sequence[str], form: str, positional: int | None = None
) -> dict[str, Expression]:
    """Each argument under its name, bound as in R. The first of `names` is required, and `form` shows the usage."""
    pairs = list(zip(call.keywords, call.children, strict=True))
    free = iter([name for name in names[:positional] if name not in call.keywords])
    found = {keyword or next(free, ""): argument for keyword, argument in pairs}
    if len(found) < len(pairs) or not found.keys() <= set(names) or names[0] not in found:
        raise Fault(f"the form is {form}", call.start)
    return found


def whole_number(written: Expression, what: str, least: int, most: int) -> int:
    if not (isinstance(written, Number) and written.text in map(str, range(least, most + 1))):
        raise Fault(f"{what} must be a whole number from {least} to {most}", written.start)
    return int(written.text)


def factor_of(formula: Statement, expression: Expression) -> Factor:
    if isinstance(expression, Name):
        return Factor(expression.name, expression)
    tight = re.sub(r"""("[^"]*"|'[^']*')|`([^`]*)`|\s+""", r"\1\2", formula.text_of(expression))
    return Factor(tight, expression)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Factor], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(found) > MAX_TERMS:
            raise Fault(f"it expands past the limit of {MAX_TERMS} terms")
    return list(found.values())


def _crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    return _distinct(a + b for a in left for b in right)


def _is_bracketed(chain: OperatorChain) -> bool:
    return chain.start < chain.children[0].start


class Expander:
    def __init__(self, formula: Statement, others: Sequence[str]) -> None:
        """`others` are the columns that a dot stands for."""
        self._formula, self._others = formula, others
        self._order: dict[Factor, None] = {}

    def right_side(self) -> Terms:
        found = self._expand(self._formula.right)
        for each in (found, *(group.effects for group in found.groups)):
            each.terms.sort(key=len)
            each.order = list(self._order)
        return found

    def _expand(self, expression: Expression) -> Terms:
        found = self._expand_anew(expression)
        self._order |= dict.fromkeys(factor for term in found.terms for factor in term)
        return found

    def _expand_anew(self, expression: Expression) -> Terms:
        match expression:
            case Name(name="."):
                span = (expression.start, expression.end, ())
                return Terms(_distinct((Factor(name, Name(*span, name)),) for name in self._others))
            case Call(function="offset", children=(inner,)):
                return Terms(offsets=[factor_of(self._formula, inner)])
            case Call(function="strata", children=(_, *_)) if not any(expression.keywords):
                return Terms(strata=[factor_of(self._formula, each) for each in expression.children])
            case Call(function="s"):
                return self._smooth(expression)
            case OperatorChain(operators=(operator,)) if operator in COMPARISONS and _is_bracketed(expression):
                return Terms([(factor_of(self._formula, expression),)])
            case Name() | Call():
                return Terms([(factor_of(self._formula, expression),)])
            case Number(text="0" | "1"):
                return Terms(intercept=expression.text == "1")
            case Unary(operator="+" | "-"):
                return self._sum([expression.operator], expression.children)
            case OperatorChain(operators=("+" | "-", *_)):
                return self._sum(["+", *expression.operators], expression.children)
            case OperatorChain(operators=("*" | "/" | ":", *_)):
                return Terms(self._product(expression))
            case OperatorChain(operators=("^" | "**",)):
                return Terms(self._power(expression))
            case OperatorChain(operators=("|" | "||",)):
                return self._group(expression)
        text = excerpt(self._formula.text_of(expression), 60)
        raise Fault(f"{text} is not a term. Put arithmetic and comparisons inside I(...)", expression.start)

    def _plain(self, expression: Expression) -> list[Term]:
        found = self._expand(expression)
        if found.smooths:
            raise Fault("a smooth can only be added. For a curve in each group, write s(x, by=g)", expression.start)
        if not found.are_plain or found.intercept is not None:
            message = "1, 0, offsets, strata and group terms can only be added. Put arithmetic inside I(...)"
            raise Fault(message, expression.start)
        return found.terms

    def _sum(self, signs: Sequence[str], parts: Sequence[Expression]) -> Terms:
        total = Terms()
        for sign, part in zip(signs, parts, strict=True):
            found = self._expand(part)
            if found.intercept is not None:
                total.intercept = found.intercept == (sign == "+")
            if sign == "+":
                total.terms = _distinct(total.terms + found.terms)
                total.offsets += found.offsets
                total.groups += found.groups
                total.strata = list(dict.fromkeys(total.strata + found.strata))
                total.smooths = list(dict.fromkeys(total.smooths + found.smooths))
            elif not found.are_plain:
                raise Fault("an offset, a smooth, strata or a group term cannot be subtracted", part.start)
            else:
                removed = set(map(frozenset, found.terms))
                if not removed <= set(map(frozenset, total.terms)):
                    raise Fault("'-' removes a term, and this one is not there. To subtract, use I(a - b)", part.start)
                total.terms = [term for term in total.terms if frozenset(term) not in removed]
        return total

    def _product(self, chain: OperatorChain) -> list[Term]:
        terms = self._plain(chain.children[0])
        for operator, operand in zip(chain.operators, chain.children[1:], strict=True):
            right = self._plain(operand)
            if operator == ":":
                terms = _crossed(terms, right)
            elif operator == "*":
                terms = _distinct(terms + right + _crossed(terms, right))
            else:
                terms = _distinct(terms + _crossed([sum(terms, ())], right))
        return terms

    def _power(self, chain: OperatorChain) -> list[Term]:
        base, exponent = chain.children
        terms = first = self._plain(base)
        if len(first) < 2 or not (isinstance(exponent, Number) and exponent.text in tuple("123456789")):
            text = excerpt(self._formula.text_of(chain), 60)
            raise Fault(f"'^' crosses terms, as in (a + b + c)^2. For a power, write I({text})", chain.start)
        for _ in range(int(exponent.text) - 1):
            terms = _distinct(terms + _crossed(terms, first))
        return terms

    def _smooth(self, call: Call) -> Terms:
        form = 's(x), with any of by=g, k=20, bs="cc" and period=24. A smooth takes one predictor'
        given = named_arguments(call, ("x", "by", "k", "bs", "period"), form, positional=1)
        kind, period = given.get("bs"), given.get("period")
        if kind and not (isinstance(kind, String) and kind.text in _CYCLIC_BASES):
            raise Fault('bs must be "cr", or "cc" for a cycle. For an effect of each group, write (1 | g)', kind.start)
        is_cyclic = isinstance(kind, String) and _CYCLIC_BASES[kind.text]
        if period and not (is_cyclic and isinstance(period, Number) and 0 < float(period.text) < math.inf):
            raise Fault('period is a number above 0, and goes with bs="cc"', period.start)
        smooth = SmoothTerm(
            factor_of(self._formula, given["x"]),
            factor_of(self._formula, given["by"]) if "by" in given else None,
            is_cyclic,
            whole_number(given["k"], "k", LEAST_KNOTS, MOST_KNOTS) if "k" in given else None,
            float(period.text) if isinstance(period, Number) else None,
        )
        levels: list[Term] = [(smooth.by,)] if smooth.by else []
        return Terms(_distinct(levels if is_cyclic else [*levels, smooth.factors]), smooths=[smooth])

    def _group(self, chain: OperatorChain) -> Terms:
        left, right = chain.children
        if not _is_bracketed(chain):
            raise Fault("a group term stands in brackets, as in y ~ x + (1 | g)", chain.start)
        effects = self._expand(left)
        if not effects.are_plain or not (effects.terms or effects.has_intercept):
            raise Fault("before '|' stand 1 and the predictors whose effects vary by group", left.start)
        return Terms(groups=[GroupTerm(effects, by, chain.operators[0] == "|") for by in self._plain(right)])
