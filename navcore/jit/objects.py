"""Kernels' object code: from the cache, or else compiled into it.

A claim on each kernel keeps two processes from doing the same work.
"""

import threading
from collections.abc import Sequence

from navcore.jit import caching, machine_code
from navcore.jit.catalogue import as_json
from navcore.jit.signatures import Signature

LOCK = threading.RLock()  # LLVM's objects are not for two threads at once.


def cached_code(signature: Signature, processor: str) -> bytes | None:
    return caching.recall(_name_of(signature, processor))


def is_cached(signature: Signature, processors: Sequence[str]) -> bool:
    return all(caching.holds(_name_of(signature, one)) for one in processors)


def object_code(signature: Signature, processor: str) -> bytes:
    with LOCK, caching.claim(signature.symbol, waits=True):
        return _cached_or_compiled(signature, processor)


def compile_into_cache(signature: Signature, processors: Sequence[str], waits: bool) -> None:
    """Unless it `waits`, it leaves a kernel to any process that is already at it."""
    if not is_cached(signature, processors):
        with LOCK, caching.claim(signature.symbol, waits) as is_claimed:
            for processor in processors if is_claimed else ():
                _cached_or_compiled(signature, processor)


def _cached_or_compiled(signature: Signature, processor: str) -> bytes:
    if (code := cached_code(signature, processor)) is None:
        code = machine_code.emit(_bitcode(signature), processor)
        caching.remember(_name_of(signature, processor), code)
    return code


def _bitcode(signature: Signature) -> bytes:
    stem = _stem_of(signature)
    if (bitcode := caching.recall(f"{stem}.bc")) is None:
        from navcore.jit.compiler import module_for

        bitcode = machine_code.optimised(module_for(signature), signature.symbol)
        caching.remember(f"{stem}.bc", bitcode)
        caching.remember(f"{stem}.json", as_json([signature]).encode())
    return bitcode


def _stem_of(signature: Signature) -> str:
    return f"{caching.folder_for(signature.function.__module__)}/{signature.symbol}"


def _name_of(signature: Signature, processor: str) -> str:
    return f"{_stem_of(signature)}.{machine_code.tag_of(processor)}.o"
