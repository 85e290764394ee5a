"""Keeps compiled kernels on disk. No state of that cache is an error: at worst they compile again.

numba's own cache raises on a full disk, skips a read-only folder, and runs damaged machine code.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core import caching, compiler, serialize

_CHECKSUM_BYTES = 4


class _Folders(NamedTuple):
    readable: list[Path]
    writable: Path | None


def recall(name: str) -> Iterator[Any]:
    """What `remember` kept under this name, from each cache folder that has it undamaged."""
    for folder in _folders().readable:
        try:
            content = (folder / name).read_bytes()
            checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum != _checksum(name, pickled):
                continue
            value = pickle.loads(pickled)
        except (OSError, AttributeError, ImportError):  # A class in it may have moved since.
            continue
        yield value


def remember(name: str, value: object) -> bool:
    """Keep a value for later processes, if there is room. Returns whether there was.

    It needs no draft, since a file that is half written fails its checksum.
    """
    folder, pickled = _folders().writable, serialize.dumps(value)
    return folder is not None and _write(folder / name, _checksum(name, pickled) + pickled)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's files: an index of its signatures, and the machine code of each."""

    def __init__(self, function: Any) -> None:
        # By module and not by path, so that installs of the same code can share a folder.
        module, python = function.__module__, sys.implementation.cache_tag
        folder = f"{module}-{_digest(module.partition('.')[0])}"
        self._stem = f"{folder}/{function.__qualname__}.{python}"
        self._index = f"{self._stem}.nbi"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Without importing the compiler, which a kernel that never allocates cannot need."""
        key = signature, target_context.codegen().magic_tuple()
        names = (index[key] for index in recall(self._index) if key in index)
        for name in names:
            for stored_key, code in recall(name):
                if stored_key == key:  # Two processes may have given one name to two signatures.
                    return compiler.CompileResult._rebuild(target_context, *code)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        key = signature, compiled.codegen.magic_tuple()
        index: dict[Any, str] = max(recall(self._index), key=len, default={})
        name = index.setdefault(key, f"{self._stem}.{len(index) + 1}.nbc")
        if remember(name, (key, _machine_code(compiled._reduce()))):
            remember(self._index, index)


def _machine_code(reduced: tuple[Any, ...]) -> tuple[Any, ...]:
    """A kernel with stubs for its bitcode, which is large, and needed only if a kernel calls it."""
    (name, kind, (code, _)), function, *rest = reduced
    entries = function.mangled_name, function.llvm_cpython_wrapper_name
    stubs = "\n".join(f'define void @"{entry}"() {{ ret void }}' for entry in entries)
    return (name, kind, (code, llvm.parse_assembly(stubs).as_bitcode())), function, *rest


def _checksum(name: str, content: bytes) -> bytes:
    """It covers numba's version too, since another's objects may not even unpickle."""
    start = zlib.crc32(f"{name} {numba.__version__}".encode())
    return zlib.crc32(content, start).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _digest(package: str) -> str:
    """A hash of the package's and navcore's kernel modules, since a kernel holds its helpers."""
    folders = (
        Path(str(sys.modules[name].__file__)).parent for name in sorted({"navcore", package})
    )
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    kernels = b"".join(text for text in sources if b"navcore.jit" in text)
    return hashlib.sha256(kernels).hexdigest()[:16]


def _homes() -> list[Path]:
    chosen = [Path(numba.config.CACHE_DIR)] if numba.config.CACHE_DIR else []
    package = Path(__file__).parents[1]
    return [*chosen, package / "__pycache__", platformdirs.user_cache_path("navcore")]


@functools.cache
def _folders() -> _Folders:
    """The first that can be written to is the last that is read."""
    folders = [home / f"kernels-{_digest('navcore')}" for home in _homes()]
    for count, folder in enumerate(folders, 1):
        if _has_room(folder):
            return _Folders(folders[:count], folder)
    return _Folders(folders, None)


def _has_room(folder: Path) -> bool:
    # Not by `tempfile`, which on Windows tries two billion names in a folder that is denied to it.
    probe = folder / f"probe-{os.getpid()}"
    has_room = _write(probe, bytes(4096))
    _remove(probe)
    return has_room


def _write(path: Path, content: bytes) -> bool:
    _remove(path)  # It may be read-only.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError:
        _remove(path)
        return False
    return True


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
