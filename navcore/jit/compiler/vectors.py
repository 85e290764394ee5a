"""`navcore.jit.vectors` as LLVM's instructions."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from navcore.jit.compiler.instructions import call_llvm, repeated, shuffled
from navcore.jit.compiler.linking import INLINE
from navcore.jit.prebuilt import IS_X86
from navcore.jit.vectors import HALVES_AT_ONCE, largest_fall, log_of_sum, prefetch

_WHOLE = ir.IntType(64)
_HALVES = ir.VectorType(ir.IntType(16), HALVES_AT_ONCE)
_WORDS = ir.VectorType(ir.IntType(32), HALVES_AT_ONCE)
_FLOATS = ir.VectorType(ir.FloatType(), HALVES_AT_ONCE // 2)


@overload(largest_fall, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _compile_largest_fall(*_: Any) -> Any:
    return lambda highs, high, lows, low: _vector_fall(highs, high, lows, low)


@intrinsic  # type: ignore[untyped-decorator]
def _vector_fall(_: Any, highs: Any, high: Any, lows: Any, low: Any) -> Any:
    """`largest_fall` in vectors. LLVM leaves so short a loop scalar, and every estimate runs it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        most = cgutils.alloca_once_value(builder, _HALVES(None))
        with _each_block(context, builder, signature, values) as (falls, _):
            builder.store(
                call_llvm(builder, "umax.v16i16", _HALVES, builder.load(most), falls), most
            )
        largest = call_llvm(
            builder, "vector.reduce.umax.v16i16", _HALVES.element, builder.load(most)
        )
        return builder.zext(largest, _WHOLE)

    return numba.int64(highs, numba.int64, lows, numba.int64), generate


@overload(log_of_sum, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _compile_log_of_sum(*_: Any) -> Any:
    return lambda highs, high, lows, low, scale, logs: _vector_sum(
        highs, high, lows, low, scale, logs
    )


@intrinsic  # type: ignore[untyped-decorator]
def _vector_sum(_: Any, highs: Any, high: Any, lows: Any, low: Any, scale: Any, logs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, single = ir.VectorType(_WORDS.element, _FLOATS.count), _FLOATS.element
        units, fractions = (
            repeated(
                builder,
                _HALVES,
                builder.trunc(builder.lshr(values[4], _WHOLE(bits)), _HALVES.element),
            )
            for bits in (16, 0)
        )
        table = context.make_array(signature.args[5])(context, builder, values[5])
        sums = cgutils.alloca_once_value(builder, _FLOATS(None))

        def add_up(has_units: bool) -> None:
            with _each_block(context, builder, signature, values) as (falls, block):
                terms = _top_of_product(builder, falls, fractions)
                terms = builder.add(terms, builder.mul(falls, units)) if has_units else terms
                terms = builder.add(terms, _load(builder, table, _WHOLE(0), block))
                odds = builder.bitcast(terms, pairs)  # The even ones only add to their last bits.
                both = (builder.bitcast(x, _FLOATS) for x in (builder.shl(odds, pairs(16)), odds))
                builder.store(builder.fadd(builder.load(sums), builder.fadd(*both)), sums)

        with builder.if_else(builder.icmp_signed("<", values[4], _WHOLE(2**16))) as branches:
            for has_units, branch in enumerate(branches):
                with branch:
                    add_up(bool(has_units))
        name = "vector.reduce.fadd.v8f32"
        total = call_llvm(
            builder, name, single, single(-0.0), builder.load(sums), fastmath=["reassoc"]
        )
        return builder.zext(builder.bitcast(total, _WORDS.element), _WHOLE)

    return numba.int64(highs, numba.int64, lows, numba.int64, numba.int64, logs), generate


def _top_of_product(builder: Any, first: Any, second: Any) -> Any:
    """LLVM does not find x86's instruction for this. Given SSE2's twice, it finds the wider one."""
    if IS_X86:
        eight, halves = ir.VectorType(_HALVES.element, 8), []
        for start in 0, 8:
            parts = (shuffled(builder, x, x, range(start, start + 8)) for x in (first, second))
            halves.append(call_llvm(builder, "x86.sse2.pmulhu.w", eight, *parts))
        return shuffled(builder, halves[0], halves[1], range(HALVES_AT_ONCE))
    product = builder.mul(builder.zext(first, _WORDS), builder.zext(second, _WORDS))
    return builder.trunc(builder.lshr(product, _WORDS(16)), _HALVES)


@contextlib.contextmanager
def _each_block(context: Any, builder: Any, signature: Any, values: Any) -> Iterator[Any]:
    """A loop over the falls between the rows that the first four arguments name."""
    tables = [context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 2)]
    with cgutils.for_range(builder, _blocks(builder, tables[0])) as loop:
        rows = [_load(builder, tables[k], values[2 * k + 1], loop.index) for k in (0, 1)]
        yield call_llvm(builder, "usub.sat.v16i16", _HALVES, *rows), loop.index


def _blocks(builder: Any, table: Any) -> Any:
    return builder.udiv(builder.extract_value(table.shape, 1), _WHOLE(HALVES_AT_ONCE))


def _load(builder: Any, table: Any, row: Any, block: Any) -> Any:
    place = builder.add(builder.mul(row, _blocks(builder, table)), block)
    return builder.load(
        builder.gep(builder.bitcast(table.data, _HALVES.as_pointer()), [place]), align=2
    )


@overload(prefetch, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _compile_prefetch(array: Any, row: Any, lines: Any = 1) -> Any:
    def fetch(array: Any, row: int, lines: int = 1) -> None:
        for line in range(lines):
            _prefetch(array, row, 64 * line)

    return fetch


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, row: Any, skipped: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        table, flag = context.make_array(array)(context, builder, values[0]), ir.IntType(32)
        offset = builder.mul(values[1], builder.extract_value(table.strides, 0))
        offset = builder.add(offset, values[2])
        address = cgutils.pointer_add(builder, table.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, to keep, as data

    return numba.void(array, numba.int64, numba.int64), generate
