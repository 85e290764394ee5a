"""`navcore.jit.calls` as LLVM's instructions."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from navcore.jit.calls import call_python
from navcore.jit.compiler.instructions import call
from navcore.jit.compiler.linking import HELPER

_POINTER = cgutils.voidptr_t


@overload(call_python, jit_options=HELPER, strict=False)  # type: ignore[untyped-decorator]
def _compile_call_python(*_: Any) -> Any:
    return lambda address, number: _call_python(address, number)


@intrinsic  # type: ignore[untyped-decorator]
def _call_python(_: Any, address: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("cold")
        kind = ir.FunctionType(_POINTER, [_POINTER, _POINTER], var_arg=True)
        function = cgutils.get_or_insert_function(builder.module, kind, "PyObject_CallFunction")
        text = context.insert_const_string(builder.module, "L")
        state = call(builder, "PyGILState_Ensure", ir.IntType(32))
        result = builder.call(function, [builder.inttoptr(values[0], _POINTER), text, values[1]])
        call(builder, "Py_DecRef", ir.VoidType(), result)
        call(builder, "PyGILState_Release", ir.VoidType(), state)
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            context.call_conv.return_exc(builder)

    return numba.void(numba.int64, numba.int64), generate
