"""Passing a named tuple of arrays by its address. Like `internals.py`, it only buys speed.

Numba passes a tuple field by field, and each array as seven numbers, so one call on a sampler's
state has hundreds of arguments. Most of the time of compiling went on those. Here the tuple is
laid out once, when Python calls the kernel, and compiled code reads the fields that it needs.
Python holds the arrays for the length of the call, so they need no reference counts.
"""

from __future__ import annotations

import hashlib
from functools import cache, cached_property
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox


class Borrowed(types.Type):
    """The type of such a tuple. Compiled code can read its fields by name, and pass it on."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"{name}({', '.join(map(str, fields.values()))})")

    @property
    def mangling_args(self) -> tuple[str, list[int]]:
        return f"tuple{hashlib.sha256(self.name.encode()).hexdigest()[:16]}", []

    @cached_property
    def layout(self) -> Any:
        return types.Tuple(
            [own.layout if isinstance(own, Borrowed) else own for own in self.fields.values()]
        )


@cache  # which also keeps the type alive
def borrowed(kind: Any) -> Any:
    """The type in which a kernel takes an argument."""
    if not isinstance(kind, types.BaseNamedTuple):
        return kind
    fields = dict(zip(kind.fields, map(borrowed, kind), strict=True))
    held = [own for own in fields.values() if not _is_numbers(own)]
    if held and all(isinstance(own, types.Array | types.Record | Borrowed) for own in held):
        return Borrowed(f"{kind.instance_class.__module__}.{kind.instance_class.__name__}", fields)
    return kind


def _is_numbers(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_numbers, kind))
    return isinstance(kind, types.Number | types.Boolean | types.NoneType)


@register_model(Borrowed)
class _Address(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Borrowed) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Borrowed

    def generic_resolve(self, kind: Borrowed, name: str) -> Any:
        return kind.fields.get(name)


@lower_getattr_generic(Borrowed)
def _field(context: Any, builder: Any, kind: Borrowed, address: Any, name: str) -> Any:
    own, place = kind.fields[name], _place(context, builder, kind, address, name)

    def read(*path: int) -> Any:
        value = builder.load(cgutils.gep_inbounds(builder, place, 0, *path) if path else place)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(own, Borrowed):
        return builder.bitcast(place, cgutils.voidptr_t)
    if not isinstance(own, types.Array):
        return read()
    model = context.data_model_manager[own]
    array = ir.Constant(model.get_value_type(), None)
    for part in ("nitems", "itemsize", "data", "shape", "strides"):
        at = model.get_field_position(part)
        for path in [(at, n) for n in range(own.ndim)] if part[0] == "s" else [(at,)]:
            array = builder.insert_value(array, read(*path), path)
    return array


@unbox(Borrowed)
def _lay_out(kind: Borrowed, given: Any, c: Any) -> Any:
    def fill(kind: Borrowed, given: Any, address: Any) -> None:
        for index, (name, own) in enumerate(kind.fields.items()):
            part = c.pyapi.tuple_getitem(given, index)
            place = _place(c.context, c.builder, kind, address, name)
            if isinstance(own, Borrowed):
                fill(own, part, place)
            elif isinstance(own, types.Array):
                c.builder.call(adapt, [part, c.builder.bitcast(place, cgutils.voidptr_t)])
            else:
                native = c.unbox(own, part)
                c.builder.store(native.value, place)
                if native.cleanup:  # a record's buffer, which the tuple keeps alive
                    native.cleanup()

    signature = ir.FunctionType(ir.IntType(32), [c.pyapi.pyobj, cgutils.voidptr_t])
    adapt = cgutils.get_or_insert_function(c.builder.module, signature, "numba_adapt_ndarray")
    whole = cgutils.alloca_once(c.builder, c.context.get_value_type(kind.layout))
    fill(kind, given, whole)
    return NativeValue(c.builder.bitcast(whole, cgutils.voidptr_t), c.pyapi.c_api_error())


def _place(context: Any, builder: Any, kind: Borrowed, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(kind.layout).as_pointer())
    return cgutils.gep_inbounds(builder, whole, 0, list(kind.fields).index(name))
