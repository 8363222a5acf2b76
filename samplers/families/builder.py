"""Builds the language's syntax trees with Python's operators, and prints them.

    eta = Symbol("a") + Symbol("b c") * call.log(Symbol("x"))
    str(call.normal(eta, 2.5, lower=0))     # normal(a + `b c` * log(x), 2.5, lower=0)

The printer places every bracket and backtick, so an expression means what its tree means wherever it is put.
"""

from collections.abc import Callable, Iterable, Sequence

from drawbridge.samplers.language.syntax import (
    Call,
    Expression,
    Index,
    ListOf,
    Name,
    Number,
    OperatorChain,
    Slice,
    Unary,
)

type Operand = Snippet | float | Sequence[Operand]
type Subscript = Operand | slice | None

_KEYWORDS = ("and", "or", "not", "for", "in")
_LEVELS = (("or",), ("and",), ("<", "<=", ">", ">=", "==", "!="), ("+", "-"), ("*", "/", "@"), (), ("^",))
"""The operators from loosest to tightest. The empty level is that of a sign."""
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_SUM, _SIGN, _ATOM = _PRECEDENCE["+"], _LEVELS.index(()), len(_LEVELS)


def _operator(sign: str, reflected: bool = False) -> Callable[[Snippet, Operand], Snippet]:
    return lambda self, other: binary(other, sign, self) if reflected else binary(self, sign, other)


class Snippet:
    """An expression of the model language. It formats as it must be written. For `==` and `and`, see `binary`."""

    __array_ufunc__ = None  # So that a NumPy number on the left defers to the reflected operators.

    def __init__(self, node: Expression) -> None:
        self.node = node

    def __str__(self) -> str:
        return printed(self.node)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snippet) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __matmul__, __pow__ = _operator("@"), _operator("^")
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")

    def __neg__(self) -> Snippet:
        return Snippet(Unary(0, 0, (self.node,), "-"))

    def __getitem__(self, subscripts: Subscript | tuple[Subscript, ...]) -> Snippet:
        items = subscripts if isinstance(subscripts, tuple) else (subscripts,)
        return Snippet(Index(0, 0, (self.node, *map(_subscript, items))))

    def modified(self, **modifiers: Operand | None) -> Snippet:
        """This distribution with further named arguments. Those that are None are left out."""
        assert isinstance(self.node, Call)
        added = {key: code(value).node for key, value in modifiers.items() if value is not None}
        arguments, keywords = (*self.node.children, *added.values()), (*self.node.keywords, *added)
        return Snippet(Call(0, 0, arguments, self.node.function, keywords))


class Symbol(Snippet):
    """A name in the model."""

    def __init__(self, name: str) -> None:
        super().__init__(Name(0, 0, (), name))
        self.name = name


class _Calls:
    """`call.exp(x)` is a call of the language's `exp`, and likewise for any function or distribution."""

    def __getattr__(self, function: str) -> Callable[..., Snippet]:
        def build(*arguments: Operand, **named: Operand | None) -> Snippet:
            nodes = tuple(code(argument).node for argument in arguments)
            return Snippet(Call(0, 0, nodes, function, (None,) * len(nodes))).modified(**named)

        return build


call = _Calls()


def code(operand: Operand) -> Snippet:
    """A number keeps all its digits, and a sequence becomes a list."""
    if isinstance(operand, Snippet):
        return operand
    if isinstance(operand, Sequence):
        return Snippet(ListOf(0, 0, tuple(code(each).node for each in operand)))
    if isinstance(operand, bool):
        return Symbol(str(operand).lower())
    size = Snippet(Number(0, 0, (), repr(abs(float(operand))).removesuffix(".0")))
    return -size if operand < 0 else size


def binary(left: Operand, operator: str, right: Operand) -> Snippet:
    """Sums and products grow sideways, so that a long one does not reach the limit on nesting."""
    first, second, level = code(left).node, code(right).node, _PRECEDENCE[operator]
    if isinstance(first, OperatorChain) and _precedence(first) == level and _SUM <= level < _SIGN:
        return Snippet(OperatorChain(0, 0, (*first.children, second), (*first.operators, operator)))
    return Snippet(OperatorChain(0, 0, (first, second), (operator,)))


def total(terms: Iterable[Operand]) -> Snippet:
    """Their sum, which is 0 if there are none."""
    nodes = tuple(code(term).node for term in terms)
    if len(nodes) < 2:
        return Snippet(nodes[0]) if nodes else code(0)
    return Snippet(OperatorChain(0, 0, nodes, ("+",) * (len(nodes) - 1)))


def _subscript(item: Subscript) -> Expression:
    if isinstance(item, slice):
        bounds = tuple(None if each is None else code(each).node for each in (item.start, item.stop, item.step))
        return Slice(0, 0, tuple(filter(None, bounds)), bounds)
    return (Symbol("None") if item is None else code(item)).node


def _precedence(node: Expression) -> int:
    if isinstance(node, OperatorChain):
        return _PRECEDENCE[node.operators[0]]
    return _SIGN if isinstance(node, Unary) else _ATOM


def _tighter_than(level: int, node: Expression) -> str:
    return printed(node) if _precedence(node) > level else f"({printed(node)})"


def printed(node: Expression) -> str:
    """The text that parses to this tree, for the kinds of node that are built here."""
    match node:
        case Name(name=name):
            return name if name.isascii() and name.isidentifier() and name not in _KEYWORDS else f"`{name}`"
        case Number(text=text):
            return text
        case Unary(children=(operand,)):
            return f"-{_tighter_than(_SIGN, operand)}"
        case OperatorChain():
            first, *others = (_tighter_than(_precedence(node), each) for each in node.children)
            signs = (sign if sign == "^" else f" {sign} " for sign in node.operators)
            return first + "".join(sign + text for sign, text in zip(signs, others, strict=True))
        case Call():
            pairs = zip(node.keywords, map(printed, node.children), strict=True)
            return f"{node.function}({', '.join(f'{key}={text}' if key else text for key, text in pairs)})"
        case Index(children=(base, *subscripts)):
            return f"{_tighter_than(_ATOM - 1, base)}[{', '.join(map(printed, subscripts))}]"
        case Slice(bounds=bounds):
            return ":".join(printed(each) if each else "" for each in (bounds if bounds[2] else bounds[:2]))
    assert isinstance(node, ListOf)
    return f"[{', '.join(map(printed, node.children))}]"
