"""C structs that Python and compiled code share.

Compiled code sees a `Floats` or `Integers` field as a bare pointer: it can be indexed, and has no length, bounds check
or reference count. That keeps hot loops free of allocation, and compilation quick.
"""

import ctypes
import inspect
from typing import Any, ClassVar, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, models, register_model

from drawbridge.samplers.arrays import Floats, Integers

VECTOR = types.CPointer(types.float64)
_SCALARS = {
    int: (ctypes.c_int64, types.int64),
    float: (ctypes.c_double, types.float64),
    bool: (ctypes.c_bool, types.boolean),
    np.uint64: (ctypes.c_uint64, types.uint64),
}
_ARRAYS = {Floats: VECTOR, Integers: types.CPointer(types.int64)}


class Struct(ctypes.Structure):
    """Base of the classes that `@struct` decorates. Fields start at zero, and can be set by keyword."""

    compiled_type: ClassVar[Any]


def struct[StructClass: type[Struct]](cls: StructClass) -> StructClass:
    """Lay out a class's annotated fields after those of its base.

    A field is an int, float, bool or np.uint64, a contiguous `Floats` or `Integers`, a struct, or a list of structs.
    """
    layout: list[tuple[str, Any]] = []
    compiled = {}
    for name, annotation in inspect.get_annotations(cls).items():
        if annotation in _SCALARS:
            c_type, compiled_type = _SCALARS[annotation]
            layout.append((name, c_type))
            compiled[name] = (name, compiled_type)
        else:
            layout.append((f"_{name}", ctypes.c_void_p))
            compiled[name] = (f"_{name}", _pointer_type(annotation))
            setattr(cls, name, _Pointer(name))
    cls._fields_ = layout
    inherited = cls.compiled_type.fields if hasattr(cls, "compiled_type") else {}
    own = {name: (getattr(cls, slot).offset, kind) for name, (slot, kind) in compiled.items()}
    cls.compiled_type = _StructType(cls.__name__, inherited | own)
    return cls


def _pointer_type(annotation: Any) -> Any:
    if annotation in _ARRAYS:
        return _ARRAYS[annotation]
    if get_origin(annotation) is list:
        return types.CPointer(get_args(annotation)[0].compiled_type)
    return annotation.compiled_type


def address_of(array: Any) -> int:
    """`array.ctypes.data`, which takes three times as long, and is needed hundreds of times in the smallest job."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    except TypeError, ValueError:  # It is empty or read-only.
        return int(array.ctypes.data)


class _Pointer:
    """Gives compiled code an address, and keeps the object alive for Python to read back."""

    def __init__(self, name: str) -> None:
        self._name, self._slot = name, f"_{name}"

    def __set__(self, owner: Struct, value: Any) -> None:
        owner.__dict__[self._name] = value
        if isinstance(value, list):
            value = (ctypes.c_void_p * len(value))(*map(ctypes.addressof, value))
            owner.__dict__[self._slot] = value
        address = address_of(value) if isinstance(value, np.ndarray) else ctypes.addressof(value)
        setattr(owner, self._slot, address)


class _StructType(types.Type):  # type: ignore[misc]
    """A pointer to a struct. `fields` maps a name to its offset and type."""

    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields
        super().__init__(f"drawbridge.{name}")


register_model(_StructType)(models.OpaqueModel)


class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, owner: _StructType, name: str) -> Any:
        return owner.fields[name][1] if name in owner.fields else None


def _field_address(context: Any, builder: Any, owner: _StructType, pointer: Any, name: str) -> tuple[Any, Any]:
    offset, kind = owner.fields[name]
    address = builder.gep(pointer, [ir.IntType(64)(offset)], inbounds=True)
    return builder.bitcast(address, context.get_data_type(kind).as_pointer()), kind


def _read_field(context: Any, builder: Any, owner: _StructType, pointer: Any, name: str) -> Any:
    address, kind = _field_address(context, builder, owner, pointer, name)
    return context.unpack_value(builder, kind, address)


def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    address, kind = _field_address(context, builder, signature.args[0], arguments[0], name)
    context.pack_value(builder, kind, context.cast(builder, arguments[1], signature.args[1], kind), address)


infer_getattr(_FieldTypes)
lower_getattr_generic(_StructType)(_read_field)
lower_setattr_generic(_StructType)(_write_field)
