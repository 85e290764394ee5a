"""Kernels that were compiled ahead of time: a shared library for each class of processor.

Only a packaged server and a prebuilt wheel have them. `linker` makes them.
"""

import ctypes
import functools
import sys
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__

from navcore.errors import ProcessorError
from navcore.jit.signatures import Signature

FOLDER = Path(__file__).with_name("libraries")
IS_ALL_THERE_IS = getattr(sys, "frozen", False)  # A packaged server has no compiler.

# LLVM's names for the classes, best first, and NumPy's for the features that set them apart.
_X86 = {
    "x86-64-v4": ("AVX512_SKX",),
    "x86-64-v3": ("AVX2", "FMA3"),
    "x86-64-v2": ("SSE42", "POPCNT"),
}
IS_X86 = __cpu_features__["SSE2"]  # On Windows `platform` would rely on the environment.
PROCESSORS: dict[str, tuple[str, ...]] = {**_X86} if IS_X86 else {"generic": ()}

# Elsewhere a kernel finds these in the process. Windows must be told which DLL has each.
WINDOWS_IMPORTS = {
    "python3.dll": """Py_BuildValue Py_DecRef PyComplex_ImagAsDouble PyComplex_RealAsDouble
        PyErr_Occurred PyErr_SetString PyEval_RestoreThread PyEval_SaveThread PyFloat_AsDouble
        PyGILState_Ensure PyGILState_Release PyLong_AsLongLong PyObject_CallFunction
        PyObject_IsTrue PyObject_RichCompareBool PyTuple_GetItem PyTuple_Size""",
    "ucrtbase.dll": """_hypot _hypotf acos asin atan atan2 cbrt cos exp exp2 expm1 fmax fmin fmod
        hypot ldexp log log10 log1p log2 memcpy memmove memset pow sin tan tanh""",
    "ntdll.dll": "__chkstk",
}


def file_name(processor: str) -> str:
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return f"kernels-{processor}.{suffix}"


@functools.cache
def library() -> ctypes.CDLL | None:
    """The best that this processor can run, or None if kernels are compiled in place."""
    if not (IS_ALL_THERE_IS or FOLDER.is_dir()):
        return None
    for processor, features in PROCESSORS.items():
        if all(__cpu_features__[feature] for feature in features):
            return ctypes.CDLL(str(FOLDER / file_name(processor)))
    raise ProcessorError


def address_of(signature: Signature) -> int | None:
    entry = getattr(library(), signature.symbol, None)
    return None if entry is None else ctypes.cast(entry, ctypes.c_void_p).value
