"""The syntax tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from drawbridge.samplers import limits
from drawbridge.samplers.language.source import Fault, Place

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


@dataclass(eq=False)
class Expression:
    start: int
    end: int
    children: tuple[Expression, ...]
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + max((child.depth for child in self.children), default=0)
        if self.depth > limits.MAX_NESTING:
            raise Fault(f"the expression is nested past the limit of {limits.MAX_NESTING} levels", self.start)

    def walk(self) -> Iterator[Expression]:
        stack: list[Expression] = [self]
        while stack:
            expression = stack.pop()
            yield expression
            stack.extend(reversed(expression.children))


@dataclass(eq=False)
class Number(Expression):
    text: str


@dataclass(eq=False)
class String(Expression):
    text: str


@dataclass(eq=False)
class Name(Expression):
    name: str


@dataclass(eq=False)
class Unary(Expression):
    operator: str


@dataclass(eq=False)
class OperatorChain(Expression):
    """Operands with operators of one precedence between them."""

    operators: tuple[str, ...]


class ListOf(Expression):
    pass


@dataclass(eq=False)
class Call(Expression):
    function: str
    """In lower case."""
    keywords: tuple[str | None, ...]
    """For each argument its name, in lower case, or None."""


class Index(Expression):
    """The first child, subscripted by the others."""


@dataclass(eq=False)
class Slice(Expression):
    bounds: tuple[Expression | None, ...]
    """Start, stop and step."""


@dataclass(eq=False)
class Statement:
    kind: Literal["~", "=", "+="]
    left: Expression
    right: Expression
    place: Place
    counter: str | None = None
    """With `steps`: `for counter in steps`."""
    steps: Expression | None = None

    @property
    def name(self) -> str | None:
        """The name on the left, if that is `name` or `name[...]`."""
        head = self.left.children[0] if isinstance(self.left, Index) else self.left
        return head.name if isinstance(head, Name) else None

    @property
    def subscripts(self) -> tuple[Expression, ...]:
        """Those on the left."""
        return self.left.children[1:] if isinstance(self.left, Index) else ()

    @property
    def is_ode(self) -> bool:
        """Whether it is `name = ode(...) for counter in steps`, where the counter is the time."""
        is_named = self.kind == "=" and isinstance(self.left, Name)
        return is_named and self.steps is not None and isinstance(self.right, Call) and self.right.function == "ode"

    def text_of(self, expression: Expression) -> str:
        return self.place.text[expression.start : expression.end]


def names_in(*expressions: Expression | None) -> list[str]:
    return [each.name for root in expressions if root for each in root.walk() if isinstance(each, Name)]
