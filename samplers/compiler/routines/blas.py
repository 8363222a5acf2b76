"""Calls into SciPy's BLAS and LAPACK, by the addresses in `externals.blas_table`.

They see a row-major matrix as its transpose, so our lower triangle is their upper one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

GEMM, TRSM, POTRF, POTRI = range(4)
UPPER, LEFT, PLAIN, TRANSPOSED = map(ord, "ULNT")


def _type_fortran_call(context: Any, table: Any, entry: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(64)
        references = []
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[2]), strict=True):
            if isinstance(kind, types.Integer):  # Little-endian, so this also serves as a character.
                value = context.cast(builder, value, kind, types.int32)
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            reference = cgutils.alloca_once_value(builder, value) if isinstance(kind, types.Number) else value
            references.append(builder.bitcast(reference, byte_pointer))
        address = builder.load(builder.gep(builder.inttoptr(values[0], word.as_pointer()), [values[1]]))
        callee = ir.FunctionType(ir.VoidType(), [byte_pointer] * len(references))
        builder.call(builder.inttoptr(address, callee.as_pointer()), references)
        return builder.load(builder.bitcast(references[-1], ir.IntType(32).as_pointer()))

    return types.int32(types.int64, types.int64, arguments), generate


fortran_call: Any = intrinsic(_type_fortran_call)
"""Pass a tuple of arrays, pointers and numbers by reference, and return the last, which is LAPACK's `info`."""
