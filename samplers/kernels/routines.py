"""How this package's functions are compiled, and how they call native code by address."""

import ctypes
import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from drawbridge.samplers.jit import cached
from drawbridge.samplers.kernels.structs import Struct

_OPTIONS = {"fastmath": {"contract"}, "_nrt": False}
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def _private[Function: Callable[..., Any]](function: Function, inline: bool) -> Function:
    no_wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=inline, **no_wrappers, **_OPTIONS)(function))


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only compiled code calls. It is cached as part of each routine that uses it."""
    return _private(function, inline=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `compiled`, and always inlined."""
    return _private(function, inline=True)


class Routine:
    """Decorates a function of two structs, which Python calls without the GIL and compiled code calls by address.

    It is compiled, or loaded from the cache, on first use.
    """

    defined: ClassVar[list[Routine]] = []

    def __init__(self, function: Callable[[Any, Any], None]) -> None:
        self._function = function
        self.defined.append(self)

    @cached_property
    def _code(self) -> Any:
        arguments = inspect.signature(self._function).parameters.values()
        signature = types.void(*(argument.annotation.compiled_type for argument in arguments))
        return cached(partial(numba.cfunc, signature, **_OPTIONS), self._function)

    @cached_property
    def address(self) -> int:
        return int(self._code.address)

    @cached_property
    def _callable(self) -> Any:
        return _ROUTINE(self.address)

    def __call__(self, state: Struct, subject: Struct) -> None:
        self._callable(ctypes.addressof(state), ctypes.addressof(subject))


def _native_call(result: Any, *arguments: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        returned = ir.VoidType() if result is types.void else context.get_value_type(result)
        prototype = ir.FunctionType(returned, [value.type for value in values[1:]])
        outcome = builder.call(builder.inttoptr(values[0], prototype.as_pointer()), values[1:])
        return context.get_dummy_value() if result is types.void else outcome

    return result(types.int64, *arguments), generate


call_routine = intrinsic(lambda _, address, state, subject: _native_call(types.void, state, subject))
call_model = intrinsic(lambda _, address, inputs, outputs, space: _native_call(types.float64, inputs, outputs, space))
call_python = intrinsic(lambda _, address: _native_call(types.int64))
