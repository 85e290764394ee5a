"""The function through which Python calls a kernel: `entry(guard, arguments)`.

`kernels.py` makes the guard, which has the addresses of the types that the arguments must have.
An entry needs only Python's stable ABI and the head of NumPy's array, and nothing of numba's.
"""

import itertools
from types import NoneType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from navcore.jit import marks
from navcore.jit.compiler.instructions import call
from navcore.jit.compiler.references import Reference
from navcore.jit.kernels import CONSTANTS
from navcore.jit.signatures import ArrayKind, Kind, Signature, TupleKind

_POINTER, _INT, _WHOLE, _DOUBLE = cgutils.voidptr_t, ir.IntType(32), ir.IntType(64), ir.DoubleType()
_SCALAR_TYPES = {
    NoneType: types.none,
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    complex: types.complex128,
}
# Words after an object's head: its type, and the fields of NumPy's PyArrayObject_fields.
_TYPE, _DATA, _DIMENSIONS, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = range(-1, 7)
_PY_EQ = 2


def numba_type(kind: Kind) -> Any:
    if isinstance(kind, ArrayKind):
        layout = "A" if kind.is_strided else "C"
        return types.Array(numba.from_dtype(kind.dtype), kind.dimensions, layout)
    if not isinstance(kind, TupleKind):
        return _SCALAR_TYPES[kind]
    parts = [numba_type(part) for part in kind.parts]
    if kind.named_tuple in marks.passed_by_reference:
        return Reference(types.NamedTuple(parts, kind.named_tuple))
    return types.BaseTuple.from_types(parts, kind.named_tuple)


def entry_module(signature: Signature, compiled: Any) -> Any:
    context, module = compiled.target_context, ir.Module("entry")
    result_type, argument_types = compiled.signature.return_type, compiled.signature.args
    entry = _Entry(context, module, signature.symbol)
    builder, arguments = entry.builder, entry.parts_of(signature.arguments, entry.arguments)
    kernel = context.declare_function(module, compiled.fndesc)
    entry.pass_on_error()  # An integer may have overflowed.
    thread = call(builder, "PyEval_SaveThread", _POINTER)
    status, result = context.call_conv.call_function(
        builder, kernel, result_type, argument_types, arguments, attrs=("noinline",)
    )
    call(builder, "PyEval_RestoreThread", ir.VoidType(), thread)
    with builder.if_then(status.is_error, likely=False):
        entry.pass_on_error()
        message = context.insert_const_string(module, f"{signature.function.__name__} failed")
        call(builder, "PyErr_SetString", ir.VoidType(), entry.constant(RuntimeError), message)
        builder.ret(_POINTER(None))
    builder.ret(entry.built(*entry.format_of(result_type, result)))
    return module


class _Entry:
    """Builds an entry's checks, and its conversions from and to Python's objects."""

    def __init__(self, context: Any, module: Any, name: str) -> None:
        kind = ir.FunctionType(_POINTER, [_POINTER.as_pointer(), _POINTER])
        function = ir.Function(module, kind, name)
        self._context, (self._guard, self.arguments) = context, function.args
        self.builder = ir.IRBuilder(function.append_basic_block())
        self._places = itertools.count(len(CONSTANTS))
        self._mismatch = function.append_basic_block()
        with self.builder.goto_block(self._mismatch):
            self.builder.ret(self.built("O", [self.constant(NotImplemented)]))

    def constant(self, value: object) -> Any:
        return self._guarded(CONSTANTS.index(value))

    def pass_on_error(self) -> None:
        """Return at once if Python has an exception set."""
        builder = self.builder
        is_set = cgutils.is_not_null(builder, call(builder, "PyErr_Occurred", _POINTER))
        with builder.if_then(is_set, likely=False):
            builder.ret(_POINTER(None))

    def parts_of(self, kind: TupleKind, given: Any) -> list[Any]:
        builder = self.builder
        self._require_equal(self._field(given, _TYPE), self._expected())
        if kind.named_tuple is tuple:
            self._require_equal(
                call(builder, "PyTuple_Size", _WHOLE, given), _WHOLE(len(kind.parts))
            )
        return [
            self._value_of(part, call(builder, "PyTuple_GetItem", _POINTER, given, _WHOLE(place)))
            for place, part in enumerate(kind.parts)
        ]

    def format_of(self, kind: Any, value: Any) -> tuple[str, list[Any]]:
        """A result, as Py_BuildValue takes it."""
        context, builder = self._context, self.builder
        if isinstance(kind, types.BaseTuple):
            parts = [*map(self.format_of, kind, cgutils.unpack_tuple(builder, value, len(kind)))]
            return f"({''.join(text for text, _ in parts)})", [x for _, one in parts for x in one]
        if kind == types.none:
            return "z", [_POINTER(None)]
        if isinstance(kind, types.Boolean):
            return "O", [builder.select(value, self.constant(True), self.constant(False))]
        if isinstance(kind, types.Integer):
            return "L", [context.cast(builder, value, kind, types.int64)]
        if isinstance(kind, types.Float):
            return "d", [context.cast(builder, value, kind, types.float64)]
        wide = context.cast(builder, value, kind, types.complex128)
        return "D", [cgutils.alloca_once_value(builder, wide)]

    def built(self, text: str, values: list[Any]) -> Any:
        module, kind = self.builder.module, ir.FunctionType(_POINTER, [_POINTER], var_arg=True)
        function = cgutils.get_or_insert_function(module, kind, "Py_BuildValue")
        return self.builder.call(
            function, [self._context.insert_const_string(module, text), *values]
        )

    def _value_of(self, kind: Kind, given: Any) -> Any:
        context, builder, own_type = self._context, self.builder, numba_type(kind)
        if isinstance(own_type, Reference) and isinstance(kind, TupleKind):
            whole = context.make_tuple(builder, own_type.target, self.parts_of(kind, given))
            return cgutils.alloca_once_value(builder, whole)
        if isinstance(kind, TupleKind):
            return context.make_tuple(builder, own_type, self.parts_of(kind, given))
        self._require_equal(self._field(given, _TYPE), self._expected())
        if isinstance(kind, ArrayKind):
            return self._array(kind, given)
        if kind is bool:
            return cgutils.is_true(builder, call(builder, "PyObject_IsTrue", _INT, given))
        if kind is int:
            return call(builder, "PyLong_AsLongLong", _WHOLE, given)
        if kind is float:
            return call(builder, "PyFloat_AsDouble", _DOUBLE, given)
        if kind is complex:
            names = "PyComplex_RealAsDouble", "PyComplex_ImagAsDouble"
            return cgutils.pack_struct(
                builder, [call(builder, one, _DOUBLE, given) for one in names]
            )
        return context.get_dummy_value()

    def _array(self, kind: ArrayKind, given: Any) -> Any:
        context, builder = self._context, self.builder
        dtype, expected = self._field(given, _DTYPE), self._expected()
        with builder.if_then(builder.icmp_unsigned("!=", dtype, expected), likely=False):
            are_equal = call(
                builder, "PyObject_RichCompareBool", _INT, dtype, expected, _INT(_PY_EQ)
            )
            self._require_equal(are_equal, _INT(1))
        self._require_equal(self._field(given, _DIMENSIONS, _INT), _INT(kind.dimensions))
        is_contiguous = builder.trunc(self._field(given, _FLAGS, _INT), ir.IntType(1))
        was_contiguous = builder.icmp_unsigned("==", self._expected(), self.constant(True))
        self._require_equal(is_contiguous, was_contiguous)
        array = context.make_array(numba_type(kind))(context, builder)
        sizes = ir.ArrayType(_WHOLE, kind.dimensions).as_pointer()
        shape, strides = (builder.load(self._field(given, at, sizes)) for at in (_SHAPE, _STRIDES))
        data, size = self._field(given, _DATA, array.data.type), kind.dtype.itemsize
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    def _field(self, given: Any, word: int, kind: Any = _POINTER) -> Any:
        place = object.__basicsize__ + 8 * word
        return self.builder.load(cgutils.pointer_add(self.builder, given, place, kind.as_pointer()))

    def _guarded(self, place: int) -> Any:
        return self.builder.load(self.builder.gep(self._guard, [_WHOLE(place)]))

    def _expected(self) -> Any:
        return self._guarded(next(self._places))

    def _require_equal(self, one: Any, other: Any) -> None:
        onward = self.builder.append_basic_block()
        self.builder.cbranch(self.builder.icmp_unsigned("==", one, other), onward, self._mismatch)
        self.builder.position_at_end(onward)
