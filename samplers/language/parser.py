"""Text to a syntax tree. Nothing in it is ever executed."""

from functools import cache, lru_cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken, v_args

from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.language import hints
from drawbridge.samplers.language.source import Fault, Place, Source, excerpt, places
from drawbridge.samplers.language.syntax import (
    Call,
    Expression,
    Index,
    ListOf,
    Name,
    Number,
    OperatorChain,
    Slice,
    Statement,
    String,
    Unary,
)

_SHORT = 200
_GRAMMAR = r"""
statement: expression (TILDE | EQUALS | INCREMENT) expression [_FOR name _IN expression]
?expression: conjunction | conjunction (OR conjunction)+ -> chain
?conjunction: negation | negation (AND negation)+ -> chain
?negation: comparison | NOT negation -> unary
?comparison: sum | sum (COMPARE sum)+ -> chain
?sum: product | product (SIGN product)+ -> chain
?product: signed | signed (TIMES signed)+ -> chain
?signed: power | SIGN signed -> unary
?power: postfix | postfix POWER signed -> chain
?postfix: atom | postfix LEFT subscript ("," subscript)* RIGHT -> index
?atom: name
    | NUMBER -> number
    | STRING -> string
    | OPEN expression CLOSE -> group
    | LEFT (expression ("," expression)* ","?)? RIGHT -> list_of
    | NAME OPEN (argument ("," argument)* ","?)? CLOSE -> call
name: NAME | QUOTED
argument: expression [EQUALS expression]
?subscript: expression | [expression] COLON [expression] [COLON [expression]] -> slice

TILDE: "~"
EQUALS: "="
INCREMENT.2: "+="
COMPARE.2: /<=|>=|==|!=|<|>/
SIGN: /[+-]/
POWER.2: /\^|\*\*/
TIMES: /[*\/@]/
OR: /or\b/
AND: /and\b/
NOT.2: /not\b/
_FOR: /for\b/
_IN: /in\b/
OPEN: "("
CLOSE: ")"
LEFT: "["
RIGHT: "]"
COLON: ":"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
NAME: /([A-Za-z_]|[^\x00-\x7f\s])([A-Za-z0-9_]|[^\x00-\x7f\s])*/
QUOTED: /`[^`]+`/
STRING: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""


def _span(first: Token | Expression, last: Token | Expression) -> tuple[int, int]:
    start = first.start_pos if isinstance(first, Token) else first.start
    end = last.end_pos if isinstance(last, Token) else last.end
    return start or 0, end or 0


@v_args(inline=True)
class TreeBuilder(Transformer[Token, Any]):
    def statement(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    def chain(self, *items: Any) -> OperatorChain:
        return OperatorChain(*_span(items[0], items[-1]), items[::2], tuple(map(str, items[1::2])))

    def unary(self, operator: Token, operand: Expression) -> Unary:
        return Unary(*_span(operator, operand), (operand,), str(operator))

    def number(self, token: Token) -> Number:
        return Number(*_span(token, token), (), str(token))

    def string(self, token: Token) -> String:
        return String(*_span(token, token), (), token[1:-1])

    def name(self, token: Token) -> Name:
        if token.type == "NAME" and not token.isidentifier():
            advice = "Use straight quotes" if token[0] in "“‘„" else "Retype it, or put it between backticks"
            raise Fault(f"{excerpt(token, 30)!r} is not a name. {advice}", token.start_pos)
        return Name(*_span(token, token), (), token.strip("`"))

    def group(self, opening: Token, inner: Expression, closing: Token) -> Expression:
        inner.start, inner.end = _span(opening, closing)
        return inner

    def list_of(self, *items: Any) -> ListOf:
        return ListOf(*_span(items[0], items[-1]), items[1:-1])

    def argument(
        self, first: Expression, equals: Token | None, second: Expression | None
    ) -> tuple[str | None, Expression]:
        if second is None:
            return None, first
        if not isinstance(first, Name):
            raise Fault("only a name can stand before '=' in a call. To compare, write '=='", first.start)
        return first.name.lower(), second

    def call(self, function: Token, *items: Any) -> Call:
        arguments = items[1:-1]
        values, keywords = tuple(value for _, value in arguments), tuple(keyword for keyword, _ in arguments)
        return Call(*_span(function, items[-1]), values, function.lower(), keywords)

    def index(self, base: Expression, *items: Any) -> Index:
        return Index(*_span(base, items[-1]), (base, *items[1:-1]))

    def slice(self, *items: Any) -> Slice:
        bounds = (items[0], items[2], items[4])
        present = [item for item in items if item is not None]
        return Slice(*_span(present[0], present[-1]), tuple(filter(None, bounds)), bounds)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["statement", "expression"], transformer=TreeBuilder())


@lru_cache(1024)
def _parse_short(text: str, start: str) -> Any:
    """Jobs repeat their statements far more than their data. No tree is changed once built."""
    return _parser().parse(text, start)


def _parse(text: str, start: Literal["statement", "expression"]) -> Any:
    try:
        return _parse_short(text, start) if len(text) <= _SHORT else _parser().parse(text, start)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            unfinished = "TILDE" not in error.accepts
            message = (
                "it ends too soon: a bracket or an operand is missing" if unfinished else "it needs '~', '=' or '+='"
            )
            raise Fault(f"{message}.{hints.for_syntax(text)}", len(text)) from None
        found = error.char if isinstance(error, UnexpectedCharacters) else getattr(error, "token", "")
        raise Fault(
            f"{excerpt(str(found), 30) or str(found)!r} is not expected here.{hints.for_syntax(text)}",
            error.pos_in_stream,
        ) from None


def parse_statement(place: Place) -> Statement:
    with place.blamed():
        left, operator, right, counter, steps = _parse(place.text, "statement")
        kind: Any = str(operator)
        return Statement(kind, left, right, place, counter and counter.name, steps)


def parse_distribution(text: str, pointer: str) -> Statement:
    """A distribution that a job gives on its own, as both sides of a statement."""
    found = places([Source(text, pointer)])
    if len(found) != 1:
        raise InvalidJob(Problem(pointer, "One distribution is needed here, such as normal(0, 1)."))
    with found[0].blamed():
        call = _parse(found[0].text, "expression")
        if not isinstance(call, Call):
            raise Fault("a distribution is needed here, such as normal(0, 1)", 0)
    return Statement("~", call, call, found[0])


def distribution_text(text: str, pointer: str) -> str:
    """The user's distribution, in a form that is safe to write into a statement."""
    return parse_distribution(text, pointer).place.text
