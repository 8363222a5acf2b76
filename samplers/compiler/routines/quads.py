"""Operations on short rows, four doubles at a time.

Rows are padded to a multiple of four. At such lengths LLVM's own vector loops spend their time on remainders and
on checks for aliasing.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

Pointer = Any
QUAD = 4
_VECTOR = ir.VectorType(ir.DoubleType(), QUAD)
_FUSED = ("contract",)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a routine. It is cached with the routine, and a constant argument is folded into it."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, fastmath={*_FUSED}, **options)(function))


def _quad_at(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index], inbounds=True), _VECTOR.as_pointer())


def _typed_update(adds: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, factor, source, index = arguments
        first = builder.insert_element(_VECTOR(ir.Undefined), factor, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 4)(None))
        value = builder.fmul(spread, builder.load(_quad_at(builder, source, index), align=8), flags=_FUSED)
        if adds:
            value = builder.fadd(value, builder.load(_quad_at(builder, target, index), align=8), flags=_FUSED)
        builder.store(value, _quad_at(builder, target, index), align=8)
        return context.get_dummy_value()

    def typed(context: Any, target: Any, factor: Any, source: Any, index: Any) -> Any:
        return types.void(target, types.float64, source, types.int64), generate

    return intrinsic(typed)


def _typed_dot(context: Any, left: Any, right: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = builder.fmul(*(builder.load(_quad_at(builder, row, arguments[2]), align=8) for row in arguments[:2]))
        a, b, c, d = (builder.extract_element(products, ir.IntType(32)(lane)) for lane in range(4))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(left, right, types.int64), generate


def _typed_advance(context: Any, pointer: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]], inbounds=True)

    return pointer(pointer, types.int64), generate


_add_quad, _set_quad = _typed_update(adds=True), _typed_update(adds=False)
_dot_quad: Any = intrinsic(_typed_dot)
advance: Any = intrinsic(_typed_advance)
"""A pointer that many doubles further on."""


@inlined
def add_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    for at in range(0, width, QUAD):
        _add_quad(target, factor, source, at)


@inlined
def set_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    for at in range(0, width, QUAD):
        _set_quad(target, factor, source, at)


@inlined
def dot(left: Pointer, right: Pointer, width: int) -> float:
    total = 0.0
    for at in range(0, width, QUAD):
        total += _dot_quad(left, right, at)
    return total
