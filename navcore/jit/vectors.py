"""Two processor instructions that numba does not offer. From Python, they are plain Python."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from navcore.arrays import Halves
from navcore.jit.linking import INLINE

HALVES_AT_ONCE = 16


def largest_fall(highs: Halves, high: int, lows: Halves, low: int) -> int:
    """The most by which one row exceeds another in any column, or 0.

    Both tables are C-ordered, and their width is the same multiple of `HALVES_AT_ONCE`.
    """
    return max(int((highs[high].astype(int) - lows[low]).max()), 0)


@overload(largest_fall, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _compile_largest_fall(*_: Any) -> Any:
    return lambda highs, high, lows, low: _vector_fall(highs, high, lows, low)


@intrinsic  # type: ignore[untyped-decorator]
def _vector_fall(_: Any, highs: Any, high: Any, lows: Any, low: Any) -> Any:
    """LLVM leaves so short a loop scalar, and it is the heart of every estimate."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, whole = ir.VectorType(ir.IntType(16), HALVES_AT_ONCE), ir.IntType(64)
        tables = [
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 2)
        ]
        blocks = builder.udiv(builder.extract_value(tables[0].shape, 1), whole(HALVES_AT_ONCE))

        def call(name: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [vector] * len(arguments))
            name = f"llvm.{name}.v{HALVES_AT_ONCE}i16"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, name), arguments
            )

        def load(table: Any, row: Any, block: Any) -> Any:
            start = builder.bitcast(table.data, vector.as_pointer())
            return builder.load(
                builder.gep(start, [builder.add(builder.mul(row, blocks), block)]), align=2
            )

        most = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, blocks) as loop:
            rows = load(tables[0], values[1], loop.index), load(tables[1], values[3], loop.index)
            fall = call("usub.sat", vector, *rows)
            builder.store(call("umax", vector, builder.load(most), fall), most)
        return builder.zext(call("vector.reduce.umax", vector.element, builder.load(most)), whole)

    return numba.int64(highs, numba.int64, lows, numba.int64), generate


def prefetch(array: NDArray[Any], row: int) -> None:
    """Start bringing the start of a row into the cache. Any row is safe."""


@overload(prefetch, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _compile_prefetch(*_: Any) -> Any:
    return lambda array, row: _prefetch(array, row)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        table, flag = context.make_array(array)(context, builder, values[0]), ir.IntType(32)
        offset = builder.mul(values[1], builder.extract_value(table.strides, 0))
        address = cgutils.pointer_add(builder, table.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, to keep, as data

    return numba.void(array, numba.int64), generate
