"""A sum of logarithms as the logarithm of a running product, which costs one multiplication a row."""

from collections import Counter
from collections.abc import Sequence

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, make, substitute, topological
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.reductions import Reduce, sum_to

_FEWEST_ROWS = 32
_DEEPEST_TERM = 20


def with_running_products(roots: Sequence[Node]) -> list[Node]:
    """`roots`, which are differentiated and expanded, with the logarithms that only a total needs taken out."""
    order = topological(roots)
    uses = Counter([*roots, *(argument for node in order for argument in node.arguments)])
    replacements: dict[Node, Node] = {}
    for node in order:
        if isinstance(node.operation, Reduce) and node.operation.combine == "sum" and not node.shape:
            (terms,) = node.arguments
            if max(terms.shape) >= _FEWEST_ROWS and (parts := _peel(terms, terms, uses, _DEEPEST_TERM)):
                (replacements[node],) = substitute([parts[0] + sum_to(parts[1], terms.shape, ())], replacements)
    return substitute(roots, replacements) if replacements else list(roots)


def _peel(node: Node, terms: Node, uses: Counter[Node], depth: int) -> tuple[Node, Node] | None:
    """The total of the logarithms that `node` adds up, and the rest of it. None if it has none."""
    operation, arguments, nothing = node.operation, node.arguments, constant(0)
    if node.shape != terms.shape or uses[node] > 1 or not depth:
        return None
    axes = tuple(range(node.ndim))
    if operation is ew.log:
        return make(Reduce("log", axes), arguments, ()), nothing
    if operation is ew.log1p and interval(arguments[0])[0] >= 0:
        return make(Reduce("log1p", axes), arguments, ()), nothing
    if operation is ew.multiply and not all(argument.shape for argument in arguments):
        factor, array = sorted(arguments, key=lambda argument: argument.ndim)
        parts = _peel(array, terms, uses, depth - 1)
        return parts and (factor * parts[0], nothing if parts[1] is nothing else factor * parts[1])
    if operation in (ew.add, ew.subtract, ew.negative):
        assert isinstance(operation, ew.Elementwise)
        peeled = [_peel(argument, terms, uses, depth - 1) for argument in arguments]
        if any(peeled):
            totals, rests = zip(
                *(each or (nothing, own) for each, own in zip(peeled, arguments, strict=True)), strict=True
            )
            return operation(*totals), operation(*rests)
    return None
