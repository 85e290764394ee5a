"""Turns a kernel's bitcode into machine code, for this process or for a library."""

import ctypes
import functools
import hashlib
import sys
from typing import Any

import llvmlite.binding as llvm

from navcore.jit.prebuilt import IS_X86, WINDOWS_IMPORTS

HOST = "host"  # in place of a class of processors
_USUAL = "x86-64-v3" if IS_X86 else "generic"

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


def optimised(module: Any, entry: str) -> bytes:
    """A module's bitcode, which any processor's code can be made from. It exports only `entry`."""
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = llvm.create_pass_builder(_machine(_USUAL), tuning)
    passes.getModulePassManager().run(module, passes)
    # Only now, or LLVM would inline each helper that has one caller, however seldom it runs.
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != entry:
            value.linkage = "internal"
    return bytes(module.as_bitcode())


def emit(bitcode: bytes, processor: str) -> bytes:
    """An object file."""
    return bytes(_machine(processor).emit_object(llvm.parse_bitcode(bitcode)))


def load(code: bytes, entry: str) -> int:
    """Link an object file for the `HOST` into this process. Returns its entry's address."""
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    return int(_engine().get_function_address(entry))


@functools.cache
def tag_of(processor: str) -> str:
    """A name for the processor that no other has."""
    if processor != HOST:
        return processor
    features = llvm.get_host_cpu_features().flatten()
    return f"{llvm.get_host_cpu_name()}-{hashlib.sha256(features.encode()).hexdigest()[:8]}"


def _new_machine(processor: str) -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    if processor != HOST:
        return target.create_target_machine(processor, opt=3, reloc="pic", codemodel="small")
    host = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    reloc = "static" if IS_X86 else "default"
    return target.create_target_machine(*host, opt=3, reloc=reloc, jit=True)


_machine = functools.cache(_new_machine)


@functools.cache
def _engine() -> Any:
    # Several of Windows' DLLs have a `sin`, and LLVM would take whichever it met first.
    for library, names in WINDOWS_IMPORTS.items() if sys.platform == "win32" else ():
        for name in names.split():
            entry = getattr(ctypes.CDLL(library), name)
            llvm.add_symbol(name, ctypes.cast(entry, ctypes.c_void_p).value)
    empty = llvm.parse_assembly("")
    empty.triple = llvm.get_process_triple()
    return llvm.create_mcjit_compiler(empty, _new_machine(HOST))
