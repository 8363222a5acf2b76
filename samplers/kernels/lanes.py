"""Explicit SIMD: eight doubles at a time, which LLVM splits to suit the processor.

Vectors are aligned and padded to whole lanes, so a loop over `range(0, width, LANES)` needs no remainder and no
aliasing check. At the sizes of most posteriors those would cost more than the arithmetic.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.routines import inlined
from drawbridge.samplers.kernels.structs import VECTOR, address_of

LANES = 8
_BUNDLE = ir.VectorType(ir.DoubleType(), LANES)


def padded(size: int) -> int:
    return max(LANES, -(-size // LANES) * LANES)


def vectors(count: int, size: int) -> Floats:
    """Zeros shaped (count, padded size), aligned to whole lanes."""
    width = padded(size)
    memory = np.zeros(count * width + LANES)
    start = -address_of(memory) // memory.itemsize % LANES
    return memory[start : start + count * width].reshape(count, width)


def vector(size: int) -> Floats:
    return vectors(1, size).ravel()


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("drawbridge.Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BUNDLE))


def _bundle_at(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index], inbounds=True), _BUNDLE.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _BUNDLE:
        return value
    first = builder.insert_element(_BUNDLE(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_bundle_at(builder, *arguments), align=8)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _bundle_at(builder, *arguments[:2]), align=8)
    return context.get_dummy_value()


def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    prototype = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _BUNDLE])
    reduce = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.vector.reduce.fadd.v{LANES}f64")
    return builder.call(reduce, [ir.DoubleType()(-0.0), arguments[0]], fastmath=("reassoc",))


def _choose(comparison: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *arguments), *arguments)

    return intrinsic(lambda _, first, second: (_lanes(_lanes, _lanes), generate))


load = intrinsic(lambda _, vector, index: (_lanes(VECTOR, types.int64), _load))
store = intrinsic(lambda _, vector, index, lanes: (types.void(VECTOR, types.int64, _lanes), _store))
total = intrinsic(lambda _, lanes: (types.float64(_lanes), _total))
zeros = intrinsic(lambda _: (_lanes(), lambda *_: _BUNDLE(None)))
smaller, larger = _choose("<"), _choose(">")
offset = intrinsic(lambda _, vector, by: (VECTOR(VECTOR, types.int64), lambda _, b, __, a: b.gep(a[0], [a[1]])))
"""`offset(vector, n)` is `vector[n:]`."""


def _define_arithmetic(instruction: str, *operations: Any) -> None:
    operands = {(_lanes, _lanes), (types.float64, _lanes), (_lanes, types.float64)}

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, value) for value in arguments), flags=("contract",))

    for operation in operations:
        type_callable(operation)(lambda _: lambda left, right: _lanes if (left, right) in operands else None)
        for pair in operands:
            lower_builtin(operation, *pair)(generate)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul)


@inlined
def copy(source: Floats, target: Floats, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, load(source, i))


@inlined
def dot(first: Floats, second: Floats, width: int) -> float:
    products = zeros()
    for i in range(0, width, LANES):
        products += load(first, i) * load(second, i)
    result: float = total(products)
    return result


@inlined
def add_scaled(base: Floats, factor: float, addend: Floats, target: Floats, width: int) -> None:
    """target = base + factor * addend"""
    for i in range(0, width, LANES):
        store(target, i, load(base, i) + factor * load(addend, i))


@inlined
def multiply(first: Floats, second: Floats, target: Floats, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, load(first, i) * load(second, i))
