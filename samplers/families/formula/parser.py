"""A formula's text to a syntax tree, with R's precedence."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput, v_args

from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.language.parser import TreeBuilder
from drawbridge.samplers.language.source import Fault, Place, Source, clean, excerpt
from drawbridge.samplers.language.syntax import Name, Statement

POINTER = "/target/params/formula"
MAX_CHARACTERS = 20_000

_GRAMMAR = r"""
statement: expression TILDE expression
?expression: conjunction | conjunction (BAR conjunction)+ -> chain
?conjunction: negation | negation (AND negation)+ -> chain
?negation: comparison | NOT negation -> unary
?comparison: sum | sum (COMPARE sum)+ -> chain
?sum: product | product (SIGN product)+ -> chain
?product: interaction | interaction (TIMES interaction)+ -> chain
?interaction: signed | signed (COLON signed)+ -> chain
?signed: power | SIGN signed -> unary
?power: atom | atom POWER signed -> chain
?atom: (NAME | QUOTED) -> name
    | NUMBER -> number
    | STRING -> string
    | OPEN expression CLOSE -> group
    | NAME OPEN (argument ("," argument)*)? CLOSE -> call
argument: expression [EQUALS expression]

TILDE: "~"
EQUALS: "="
BAR: /\|\|?/
AND: "&"
NOT: "!"
COMPARE.2: /<=|>=|==|!=|<|>/
SIGN: /[+-]/
POWER.2: /\^|\*\*/
TIMES: /[*\/]/
COLON: ":"
OPEN: "("
CLOSE: ")"
NUMBER.2: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
NAME: /([A-Za-z_.]|[^\x00-\x7f\s])([A-Za-z0-9_.]|[^\x00-\x7f\s])*/
QUOTED: /`(\\.|[^`\\])+`/s
STRING: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""


@v_args(inline=True)
class _FormulaBuilder(TreeBuilder):
    def name(self, token: Token) -> Name:
        text = token[1:-1].replace("\\`", "`").replace("\\\\", "\\").strip() if token.type == "QUOTED" else str(token)
        return Name(token.start_pos or 0, token.end_pos or 0, (), text)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start="statement", transformer=_FormulaBuilder())


@contextmanager
def blamed(pointer: str = POINTER, added: int = 0) -> Iterator[None]:
    """Turn the errors raised inside into refusals of the formula, before which `added` characters were put."""
    try:
        yield
    except GraphError as fault:
        offset = getattr(fault, "offset", None)
        place = "" if offset is None else f", at character {max(offset - added, 0) + 1}"
        message = str(fault).removesuffix(".")
        refuse(pointer, f"In the formula{place}: {message}{'' if message.endswith('?') else '.'}")


def parse_formula(text: str) -> Statement:
    """Raises `Fault`."""
    if len(text) > MAX_CHARACTERS:
        raise Fault(f"it is past the limit of {MAX_CHARACTERS:,} characters. A dot stands for all other columns")
    text = clean(text)
    if "~" not in text or text.lstrip().startswith("~"):
        raise Fault("it needs an outcome, '~' and the predictors, as in y ~ x + z")
    try:
        parts: Any = _parser().parse(text)
    except UnexpectedInput as error:
        found = error.char if isinstance(error, UnexpectedCharacters) else str(getattr(error, "token", ""))
        if not found:
            raise Fault("it ends too soon: a bracket or a term is missing", len(text)) from None
        advice = "Put a column's name between backticks if it holds spaces or signs"
        raise Fault(f"{excerpt(found, 30)!r} is not expected here. {advice}", error.pos_in_stream) from None
    return Statement("~", parts[0], parts[2], Place(text, 1, Source(text, POINTER)))
