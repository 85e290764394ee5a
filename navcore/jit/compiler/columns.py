"""`navcore.jit.columns` as LLVM's vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from navcore.jit.columns import (
    append_lanes,
    doubles_less,
    have_bits,
    run_of,
    run_with_bits,
    singles,
)
from navcore.jit.compiler.instructions import repeated, shuffled
from navcore.jit.compiler.lanes import LANES_TYPE, MASK_TYPE
from navcore.jit.lanes import LANES

_WORD = ir.IntType(32)
_WORDS, _DOUBLES = ir.VectorType(_WORD, LANES), ir.VectorType(ir.DoubleType(), LANES)
# For each byte, the numbers of its bits, with those that are set first.
_SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint8)


def _transposed(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    records, rows = (
        context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 1)
    )
    base, vectors = builder.bitcast(records.data, _WORDS.as_pointer()), []
    for lane in range(LANES):
        row = builder.zext(builder.load(builder.gep(rows.data, [_WORD(lane)])), cgutils.intp_t)
        vectors.append(builder.load(builder.gep(base, [row]), align=4))
    for bit in 8, 4, 2, 1:  # Each round swaps one bit of the row's number with the column's.
        low = [(k ^ bit) + LANES if k & bit else k for k in range(LANES)]
        high = [k + LANES if k & bit else k | bit for k in range(LANES)]
        vectors = [
            shuffled(builder, vectors[k & ~bit], vectors[k | bit], high if k & bit else low)
            for k in range(LANES)
        ]
    return vectors


def _singles(builder: Any, words: list[Any]) -> Any:
    return builder.bitcast(words[0], LANES_TYPE.vector)


def _doubles_less(builder: Any, words: list[Any], origin: Any) -> Any:
    order = [k // 2 + k % 2 * LANES for k in range(2 * LANES)]
    pairs = shuffled(builder, words[0], words[1], order)
    rest = builder.fsub(builder.bitcast(pairs, _DOUBLES), repeated(builder, _DOUBLES, origin))
    return builder.fptrunc(rest, LANES_TYPE.vector)


def _have_bits(builder: Any, words: list[Any], bits: Any) -> Any:
    common = builder.and_(words[0], repeated(builder, _WORDS, bits))
    return builder.icmp_unsigned("!=", common, _WORDS(None))


def _field(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    words = _transposed(context, builder, signature, values)
    return words[signature.args[2].literal_value :]


def _run(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return [
        builder.load(builder.bitcast(builder.gep(data, [values[1]]), _WORDS.as_pointer()), align=4)
    ]


def _compile(function: Any, read: Any, convert: Any, result: Any, *last: Any) -> None:
    """Compile a function as `read` and then `convert`, which gets any arguments of types `last`."""
    own = 3 if read is _field else 2

    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, arguments: Any, _: Any) -> Any:
            return result(*arguments[:own], *last)

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return convert(builder, read(context, builder, signature, values), *values[own:])


_compile(singles, _field, _singles, LANES_TYPE)
_compile(doubles_less, _field, _doubles_less, LANES_TYPE, types.float64)
_compile(have_bits, _field, _have_bits, MASK_TYPE, types.uint32)
_compile(run_of, _run, _singles, LANES_TYPE)
_compile(run_with_bits, _run, _have_bits, MASK_TYPE, types.uint32)


@infer_global(append_lanes)
class _AppendLanes(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _: Any) -> Any:
        return types.int64(arguments[0], types.int64, types.int32, MASK_TYPE)


@lower_builtin(append_lanes, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _append_lanes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """By a table, since only some processors can compress a vector, and not all of them fast."""
    numbers, (_, count, first, mask) = context.make_array(signature.args[0]), values
    data, byte, whole = numbers(context, builder, values[0]).data, ir.IntType(8), count.type
    table = context.insert_const_bytes(builder.module, _SET_BITS.tobytes(), "set_bits")
    table, eight = (
        builder.bitcast(table, ir.VectorType(byte, 8).as_pointer()),
        ir.VectorType(_WORD, 8),
    )
    for half in range(2):
        bits = builder.extract_element(builder.bitcast(mask, ir.VectorType(byte, 2)), _WORD(half))
        bits = builder.zext(bits, whole)
        lanes = builder.zext(builder.load(builder.gep(table, [bits]), align=1), eight)
        lanes = builder.add(lanes, repeated(builder, eight, builder.add(first, _WORD(8 * half))))
        builder.store(
            lanes, builder.bitcast(builder.gep(data, [count]), eight.as_pointer()), align=4
        )
        count = builder.add(count, builder.ctpop(bits))
    return count
