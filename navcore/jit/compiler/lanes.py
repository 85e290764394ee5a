"""`navcore.jit.lanes` as LLVM's vectors."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from navcore.jit.compiler.instructions import call_llvm, repeated
from navcore.jit.lanes import LANES, first, least, load, most, numbers, root, store, total, where


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.vector = ir.VectorType(element, LANES)
        super().__init__(f"lanes of {element}")


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
LANES_TYPE, MASK_TYPE = _Vector(ir.FloatType()), _Vector(ir.IntType(1))


@lower_cast(types.Number, LANES_TYPE)  # type: ignore[untyped-decorator]
def _in_every_lane(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    return repeated(builder, LANES_TYPE.vector, context.cast(builder, value, kind, types.float32))


def _define(function: Any, signature: Any, generate: Callable[..., Any]) -> None:
    """Compile a function as `generate` says, for calls with any lanes among their arguments."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, _: Any) -> Any:
            return signature if {LANES_TYPE, MASK_TYPE} & set(arguments) else None

    infer_global(function)(Typing)
    lower_builtin(function, *signature.args)(lambda _, builder, __, args: generate(builder, *args))


def _reduce(name: str, *start: Any) -> Callable[..., Any]:
    def generate(builder: Any, values: Any) -> Any:
        full, flags = f"vector.reduce.{name}.v{LANES}f32", ["nnan", "nsz", "reassoc"]
        result = call_llvm(builder, full, ir.FloatType(), *start, values, fastmath=flags)
        return builder.fpext(result, ir.DoubleType())

    return generate


def _first(builder: Any, mask: Any) -> Any:
    bits = builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))
    return builder.cttz(builder.or_(bits, bits.type(1 << LANES)), ir.IntType(1)(1))


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, LANES_TYPE.vector.as_pointer()), [values[1]])


_TABLE, _BINARY = types.float32[:, ::1], LANES_TYPE(LANES_TYPE, LANES_TYPE)


@infer_global(load)
class _LoadLanes(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _: Any) -> Any:
        return LANES_TYPE(_TABLE, types.int64)


@infer_global(store)
class _StoreLanes(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _: Any) -> Any:
        return types.none(_TABLE, types.int64, LANES_TYPE)


@infer_global(numbers)
class _NumberLanes(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _: Any) -> Any:
        return LANES_TYPE()


lower_builtin(numbers)(lambda *_: LANES_TYPE.vector([float(lane) for lane in range(LANES)]))


@lower_builtin(load, _TABLE, types.int64)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_row(context, builder, signature, values), align=4)


@lower_builtin(store, _TABLE, types.int64, LANES_TYPE)  # type: ignore[untyped-decorator]
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _row(context, builder, signature, values), align=4)
    return context.get_dummy_value()


_define(operator.add, _BINARY, ir.IRBuilder.fadd)
_define(operator.sub, _BINARY, ir.IRBuilder.fsub)
_define(operator.mul, _BINARY, ir.IRBuilder.fmul)
_define(operator.truediv, _BINARY, ir.IRBuilder.fdiv)
_define(operator.neg, LANES_TYPE(LANES_TYPE), ir.IRBuilder.fneg)
_define(operator.lt, MASK_TYPE(LANES_TYPE, LANES_TYPE), _compare("<"))
_define(operator.le, MASK_TYPE(LANES_TYPE, LANES_TYPE), _compare("<="))
_define(operator.gt, MASK_TYPE(LANES_TYPE, LANES_TYPE), _compare(">"))
_define(operator.ge, MASK_TYPE(LANES_TYPE, LANES_TYPE), _compare(">="))
_define(operator.ne, MASK_TYPE(LANES_TYPE, LANES_TYPE), _compare("!="))
_define(operator.and_, MASK_TYPE(MASK_TYPE, MASK_TYPE), ir.IRBuilder.and_)
_define(where, LANES_TYPE(MASK_TYPE, LANES_TYPE, LANES_TYPE), ir.IRBuilder.select)
_define(
    root,
    LANES_TYPE(LANES_TYPE),
    lambda b, x: call_llvm(b, f"sqrt.v{LANES}f32", LANES_TYPE.vector, x),
)
_define(least, types.float64(LANES_TYPE), _reduce("fmin"))
_define(most, types.float64(LANES_TYPE), _reduce("fmax"))
_define(total, types.float64(LANES_TYPE), _reduce("fadd", ir.FloatType()(-0.0)))
_define(first, types.int64(MASK_TYPE), _first)
