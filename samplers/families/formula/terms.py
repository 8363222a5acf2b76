"""The right side of a formula, expanded to terms (Wilkinson and Rogers 1973)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Chain, Expression, Name, Number, Statement, Unary

MAX_TERMS = 500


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

    @property
    def has_intercept(self) -> bool:
        return self.intercept is not False

    def factors(self) -> Iterator[Factor]:
        yield from (factor for term in self.terms for factor in term)
        yield from self.offsets
        for group in self.groups:
            yield from (*group.effects.factors(), *group.by)


@dataclass
class GroupTerm:
    effects: Terms
    by: Term
    correlated: bool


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


class Expander:
    def __init__(self, formula: Statement, others: Sequence[str]) -> None:
        """`others` are the columns that a dot stands for."""
        self._formula, self._others = formula, others

    def right_side(self) -> Terms:
        found = self._expand(self._formula.right)
        found.terms.sort(key=len)
        return found

    def _expand(self, expression: Expression) -> Terms:
        match expression:
            case Name(name="."):
                span = (expression.start, expression.end, ())
                return Terms(_distinct((Factor(name, Name(*span, name)),) for name in self._others))
            case Call(function="offset", children=(inner,)):
                return Terms(offsets=[factor_of(self._formula, inner)])
            case Name() | Call():
                return Terms([(factor_of(self._formula, expression),)])
            case Number(text="0" | "1"):
                return Terms(intercept=expression.text == "1")
            case Unary(operator="+" | "-"):
                return self._sum([expression.operator], expression.children)
            case Chain(operators=("+" | "-", *_)):
                return self._sum(["+", *expression.operators], expression.children)
            case Chain(operators=("*" | "/" | ":", *_)):
                return Terms(self._product(expression))
            case Chain(operators=("^" | "**",)):
                return Terms(self._power(expression))
            case Chain(operators=("|" | "||",)):
                return self._group(expression)
        text = excerpt(self._formula.text_of(expression), 60)
        raise Fault(f"{text} is not a term. Put arithmetic and comparisons inside I(...)", expression.start)

    def _plain(self, expression: Expression) -> list[Term]:
        found = self._expand(expression)
        if found.offsets or found.groups or found.intercept is not None:
            message = "1, 0, offsets and group terms can only be added. Put arithmetic inside I(...)"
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
            elif found.offsets or found.groups:
                raise Fault("an offset or a group term cannot be subtracted", part.start)
            else:
                removed = set(map(frozenset, found.terms))
                if not removed <= set(map(frozenset, total.terms)):
                    raise Fault("'-' removes a term, and this one is not there. To subtract, use I(a - b)", part.start)
                total.terms = [term for term in total.terms if frozenset(term) not in removed]
        return total

    def _product(self, chain: Chain) -> list[Term]:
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

    def _power(self, chain: Chain) -> list[Term]:
        base, exponent = chain.children
        terms = first = self._plain(base)
        if len(first) < 2 or not (isinstance(exponent, Number) and exponent.text in tuple("123456789")):
            text = excerpt(self._formula.text_of(chain), 60)
            raise Fault(f"'^' crosses terms, as in (a + b + c)^2. For a power, write I({text})", chain.start)
        for _ in range(int(exponent.text) - 1):
            terms = _distinct(terms + _crossed(terms, first))
        return terms

    def _group(self, chain: Chain) -> Terms:
        left, right = chain.children
        if chain.start == left.start:
            raise Fault("a group term stands in brackets, as in y ~ x + (1 | g)", chain.start)
        effects = self._expand(left)
        effects.terms.sort(key=len)
        if effects.groups or effects.offsets or not (effects.terms or effects.has_intercept):
            raise Fault("before '|' stand 1 and the predictors whose effects vary by group", left.start)
        return Terms(groups=[GroupTerm(effects, by, chain.operators[0] == "|") for by in self._plain(right)])
