"""The expression graph: immutable float64 array nodes of static shape.

Equal expressions are the same node, and an operation on constants is folded with NumPy as it is built.
"""

import math
import weakref
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Shape


class GraphError(Exception):
    """An expression that cannot be built. The language adds the place to the message."""


class Operation:
    """What a node does to its arguments. Equal operations on the same arguments give the same node."""

    foldable = True
    is_elementwise = False
    saturates = False
    """Whether its value can round to the end of its range, as inv_logit(800) does, and so lose its argument."""

    def fold(self, shape: Shape, *values: Floats) -> ArrayLike:
        """The NumPy twin. By default, that of the expansion."""
        stand_ins = [placeholder("argument", np.shape(value)) for value in values]
        expansion = self.expand(*stand_ins)
        assert expansion is not None
        return evaluate([expansion], dict(zip(stand_ins, values, strict=True)))[0]

    def build(self, shape: Shape, *arguments: Node) -> Node:
        """This operation on other arguments of the same shapes, simplified where they allow it."""
        return make(self, arguments, shape)

    def expand(self, *arguments: Node) -> Node | None:
        """The same value in simpler operations, put in after differentiation. None for a primitive."""
        return None

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> Sequence[Node | Scattered | None]:
        """Each wanted argument's share of `adjoint`. Adjoints need only broadcast to their node's shape."""
        return [None] * len(wanted)


CONSTANT = Operation()
DATUM = Operation()
"""A constant whose value comes only after the code has been written. See `skeleton`."""


@dataclass(frozen=True, eq=False)
class Placeholder(Operation):
    """A value that is supplied later."""

    name: str


OPERATORS: dict[str, Callable[..., Node]] = {}
"""What Python's operators on nodes call. The modules that define the operations fill it in."""


def _operator(name: str, reflected: bool = False) -> Callable[[Node, Operand], Node]:
    return lambda left, right: OPERATORS[name](right, left) if reflected else OPERATORS[name](left, right)


class Node:
    __slots__ = ("__weakref__", "arguments", "interval", "operation", "origin", "shape", "size", "value")
    __array_ufunc__ = None  # NumPy defers to our reflected operators.

    def __init__(self, operation: Operation, arguments: tuple[Node, ...], shape: Shape) -> None:
        self.operation = operation
        self.arguments = arguments
        self.shape = shape
        self.size = math.prod(shape)
        self.value: Floats | None = None
        """Set for constants alone."""
        self.origin: tuple[Operation, Node] | None = None
        """For a constant that a saturating operation made: that, and its argument. Rewrites can still undo it."""
        self.interval: tuple[float, float] | None = None
        """Filled in by `intervals.interval`."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def is_number(self, number: float) -> bool:
        return self.value is not None and self.size == 1 and self.value.item() == number

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __lt__, __gt__ = _operator("less"), _operator("less", reflected=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", reflected=True)
    __and__, __or__ = _operator("logical_and"), _operator("logical_or")

    def __neg__(self) -> Node:
        return OPERATORS["negative"](self)

    def __getitem__(self, subscripts: Any) -> Node:
        return OPERATORS["subscript"](self, subscripts if isinstance(subscripts, tuple) else (subscripts,))

    def __bool__(self) -> bool:
        raise TypeError("a node has no truth value: use `where`")


Operand = Node | float | Floats


class Stride(NamedTuple):
    """The position `start + step * i`, where `i` runs along `axis` of the domain."""

    start: int
    step: int = 0
    axis: int = 0


Coordinate = Stride | Node
"""A position on one axis of an array, for each point of a domain. A node holds whole numbers, all in range."""


class Scattered(NamedTuple):
    """For each point of `domain`, `value` (broadcast) goes to the place that `coordinates` give."""

    value: Node
    domain: Shape
    coordinates: tuple[Coordinate, ...]


class _Entry(weakref.ref["Node"]):
    __slots__ = ("key",)
    key: object


_nodes: dict[object, _Entry] = {}
"""Every shared node that is still in use. A WeakValueDictionary would take a fifth of the time of building a graph."""


def _forget(entry: _Entry, nodes: dict[object, _Entry] = _nodes) -> None:
    if nodes.get(entry.key) is entry:
        nodes.pop(entry.key, None)


def _share(key: object, node: Node) -> None:
    _nodes[key] = entry = _Entry(node, _forget)
    entry.key = key


def constant(value: ArrayLike) -> Node:
    array = value if isinstance(value, float | int) else np.asarray(value, dtype=np.float64)
    key = None if isinstance(array, np.ndarray) and array.ndim else float(array).hex()
    entry = _nodes.get(key)
    node = entry() if entry else None
    if node is None:
        array = np.asarray(array if key is None else float(array))  # A view would keep its whole array alive.
        node = Node(CONSTANT, (), array.shape)
        node.value = array
        if key is not None:
            _share(key, node)
    return node


def as_node(operand: Operand) -> Node:
    return operand if isinstance(operand, Node) else constant(operand)


def filled(shape: Shape, number: float) -> Node:
    reserve(shape, folded=False)
    return constant(np.broadcast_to(np.float64(number), shape))


def placeholder(name: str, shape: Shape, low: float = -math.inf, high: float = math.inf) -> Node:
    """A new input, known to lie between `low` and `high`."""
    reserve(shape, folded=False)
    node = Node(Placeholder(name), (), shape)
    node.interval = (low, high)
    return node


def make(operation: Operation, arguments: tuple[Node, ...], shape: Shape) -> Node:
    """The node for `operation`, with no rewriting but constant folding."""
    key = (operation, arguments, shape)
    entry = _nodes.get(key)
    node = entry() if entry else None
    if node is None:
        values = [argument.value for argument in arguments if argument.value is not None]
        folds = operation.foldable and len(values) == len(arguments)
        reserve(shape, folds)
        if 0 in shape:
            node = constant(np.empty(shape))
        elif folds and operation.is_elementwise and not (shape or operation.saturates):
            node = _fold_numbers(operation, arguments)
        elif folds:
            with np.errstate(all="ignore"):
                node = constant(operation.fold(shape, *values))
            if operation.saturates:
                value, node = node.value, Node(CONSTANT, (), shape)
                node.value, node.origin = value, (operation, arguments[0])
        else:
            node = Node(operation, arguments, shape)
        if node.shape or not folds:  # A shared scalar would keep these arguments alive for good.
            _share(key, node)
    return node


@lru_cache(4096)
def _fold_numbers(operation: Operation, arguments: tuple[Node, ...]) -> Node:
    """Most of a small model's operations are on single numbers, and most of those are the same in the next job."""
    with np.errstate(all="ignore"):
        return constant(operation.fold((), *[np.asarray(each.value) for each in arguments]))


def broadcast_shapes(*shapes: Shape) -> Shape:
    distinct = list(dict.fromkeys(shape for shape in shapes if shape))
    if len(distinct) < 2:
        return distinct[0] if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        raise GraphError(f"the shapes {' and '.join(map(shape_text, distinct))} do not match") from None


def shape_text(shape: Shape) -> str:
    return str(list(shape)) if shape else "[] (one number)"


_spent: ContextVar[Counter[str] | None] = ContextVar("spent", default=None)


@contextmanager
def budget() -> Iterator[None]:
    """Hold the graph that is built inside to the limits on totals."""
    token = _spent.set(Counter())
    try:
        yield
    finally:
        _spent.reset(token)


def foresee(what: str, amount: int, limit: int) -> None:
    """Refuse now what `spend` would refuse later."""
    if (spent := _spent.get()) is not None and spent[what] + amount > limit:
        raise GraphError(f"the model is past the limit of {limit:,} {what}")


def spend(what: str, amount: int, limit: int) -> None:
    if (spent := _spent.get()) is not None:
        spent[what] += amount
        if spent[what] > limit:
            foresee(what, 0, limit)


def reserve(shape: Shape, folded: bool, most: int | None = None) -> None:
    """Refuse an array that is past a limit, before it is allocated."""
    size = math.prod(shape)
    if len(shape) > limits.MAX_AXES:
        raise GraphError(f"an array has {len(shape)} axes, past the limit of {limits.MAX_AXES}")
    if shape and max(size, *shape) > (most := most or limits.MAX_ARRAY_ELEMENTS):
        raise GraphError(f"an array of shape {shape_text(shape)} is past the limit of {most:,} elements")
    if _spent.get() is None:
        return
    spend("operations", 1, limits.MAX_OPERATIONS)
    spend("elements in all intermediates", size, limits.MAX_TOTAL_ELEMENTS)
    if folded:
        spend("elements computed from data", size, limits.MAX_FOLDED_ELEMENTS)


def topological(roots: Iterable[Node], known: Container[Node] = ()) -> list[Node]:
    """Every node under `roots`, each after its arguments. Nodes in `known` are neither listed nor entered."""
    order: dict[Node, None] = {}
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, entered = stack.pop()
        if entered:
            order[node] = None
        elif node not in order and node not in known:
            stack.append((node, True))
            stack.extend([(argument, False) for argument in reversed(node.arguments)])
    return list(order)


def dependents(order: Iterable[Node], sources: Iterable[Node]) -> set[Node]:
    """`sources`, and the nodes of the topological `order` that depend on them."""
    found = set(sources)
    for node in order:
        if not found.isdisjoint(node.arguments):
            found.add(node)
    return found


def inputs_of(roots: Iterable[Node]) -> list[Node]:
    return [node for node in topological(roots) if isinstance(node.operation, Placeholder)]


def rewrite(roots: Sequence[Node], done: dict[Node, Node], rule: Callable[[Node], Node] | None = None) -> list[Node]:
    """Rebuild `roots` from the bottom up, applying `rule` to each node. `done` maps old to new, and grows."""
    for node in topological(roots, done):
        arguments = tuple([done[argument] for argument in node.arguments])
        rebuilt = node if arguments == node.arguments else node.operation.build(node.shape, *arguments)
        done[node] = rule(rebuilt) if rule else rebuilt
    return [done[root] for root in roots]


def substitute(roots: Sequence[Node], replacements: Mapping[Node, Node]) -> list[Node]:
    """`roots` with some nodes replaced by others of the same shape."""
    return rewrite(roots, dict(replacements))


def expand(roots: Sequence[Node]) -> list[Node]:
    """`roots` in primitive operations alone."""
    done: dict[Node, Node] = {}

    def expand_node(node: Node) -> Node:
        expansion = node.operation.expand(*node.arguments)
        if expansion is None:
            done[node] = node
            return node
        return rewrite([expansion], done, expand_node)[0]

    return rewrite(roots, done, expand_node)


def evaluator(roots: Sequence[Node]) -> Callable[[Mapping[Node, Floats]], list[Floats]]:
    """A function from the inputs' values to those of `roots`, through each operation's NumPy twin."""
    order = topological(roots)
    constants = {node: node.value for node in order if node.value is not None}
    steps = [node for node in order if node.arguments]
    last_user = {argument: node for node in steps for argument in node.arguments if argument not in roots}

    def run(inputs: Mapping[Node, Floats]) -> list[Floats]:
        values = {**constants, **inputs}
        with np.errstate(all="ignore"):
            for node in steps:
                folded = node.operation.fold(node.shape, *[values[argument] for argument in node.arguments])
                values[node] = np.asarray(folded, dtype=np.float64)
                for argument in node.arguments:
                    if last_user.get(argument) is node:
                        values.pop(argument, None)
        return [values[root] for root in roots]

    return run


def evaluate(roots: Sequence[Node], inputs: Mapping[Node, Floats]) -> list[Floats]:
    return evaluator(roots)(inputs)
