"""Addresses of the C functions that compiled code calls."""

import ctypes
from functools import cache
from importlib import import_module

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _address(capsule: object) -> int:
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))


@cache
def scipy_special(name: str, arity: int) -> int:
    """The all-double version, among those that Cython exports under numbered names."""
    signature = f"double ({'double, ' * arity}int __pyx_skip_dispatch)".encode()
    exported = import_module("scipy.special.cython_special").__pyx_capi__
    versions = [exported.get(key) for key in (name, *(f"__pyx_fuse_{k}{name}" for k in range(4)))]
    return next(_address(capsule) for capsule in versions if capsule and _capsule_name(capsule) == signature)


@cache
def numpy_random(name: str) -> int:
    library = ctypes.CDLL(import_module("numpy.random._generator").__file__)
    return int(ctypes.cast(library[f"random_{name}"], ctypes.c_void_p).value or 0)


@cache
def blas_table() -> ctypes.Array[ctypes.c_int64]:
    """Of dgemm, dtrsm, dpotrf and dpotri. Cached Numba code cannot hold an address, so it is passed this table."""
    blas, lapack = (import_module(f"scipy.linalg.cython_{library}").__pyx_capi__ for library in ("blas", "lapack"))
    return (ctypes.c_int64 * 4)(*map(_address, (blas["dgemm"], blas["dtrsm"], lapack["dpotrf"], lapack["dpotri"])))


def routine(name: str) -> int:
    return int(import_module("drawbridge.samplers.compiler.routines.entry_points").entry_point(name).address)
