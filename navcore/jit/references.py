"""Lets kernels pass a large NamedTuple as one pointer.

numba passes a tuple as all its words, and an array alone has seven. With a tuple of many arrays,
copying those at each call takes most of the time to compile, and much of the time to run.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

Class = TypeVar("Class", bound=type)


class Reference(types.Type):  # type: ignore[misc]
    """A NamedTuple that lies in the frame of the call from Python."""

    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        return self.target


def by_reference(named_tuple: Class) -> Class:
    """Kernels can read its fields and call its methods, but cannot make one or unpack it."""

    @typeof_impl.register(named_tuple)  # type: ignore[untyped-decorator]
    def typeof(value: Any, context: Any) -> Reference:
        fields = [typeof_impl(field, context) for field in value]
        return Reference(types.NamedTuple(fields, named_tuple))

    return named_tuple


@register_model(Reference)
class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox(kind: Reference, given: Any, context: Any) -> Any:
    native = context.unbox(kind.target, given)
    pointer = cgutils.alloca_once_value(context.builder, native.value)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return dict(zip(kind.target.fields, kind.target.types, strict=True)).get(name)


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name)))
