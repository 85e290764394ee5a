"""Keeps compiled kernels on disk. No state of that cache is an error: at worst they compile again.

numba's own cache raises on a full disk, skips a read-only folder, and runs damaged machine code.
"""

import contextlib
import functools
import hashlib
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import llvmlite
import platformdirs

_CHECKSUM_BYTES = 4
_JIT = Path(__file__).parent


class _Folders(NamedTuple):
    readable: list[Path]
    writable: Path | None


def recall(name: str) -> bytes | None:
    """What `remember` kept under this name, from the first folder that has it undamaged."""
    for folder in _folders().readable:
        with contextlib.suppress(OSError):
            kept = (folder / name).read_bytes()
            if kept[:_CHECKSUM_BYTES] == _checksum(name, content := kept[_CHECKSUM_BYTES:]):
                return content
    return None


def recall_all(pattern: str) -> list[bytes]:
    """All that is kept under names like this, oldest first."""
    files = sorted(
        (path.stat().st_mtime_ns, path.relative_to(folder).as_posix())
        for folder in _folders().readable
        for path in folder.rglob(pattern)
    )
    return [content for _, name in files if (content := recall(name)) is not None]


def remember(name: str, content: bytes) -> None:
    """Keep bytes for later processes, if there is room.

    It needs no draft, since a file that is half written fails its checksum.
    """
    if (folder := _folders().writable) is not None:
        _write(folder / name, _checksum(name, content) + content)


def holds(name: str) -> bool:
    return any((folder / name).exists() for folder in _folders().readable)


def is_writable() -> bool:
    return _folders().writable is not None


@contextlib.contextmanager
def claim(name: str, waits: bool) -> Iterator[bool]:
    """Keep other processes from a piece of work. Gives False if one has it, unless it `waits`."""
    import filelock

    with contextlib.ExitStack() as held:
        is_claimed = True
        try:
            if (folder := _folders().writable) is not None:
                held.enter_context(filelock.FileLock(folder / f"{name}.lock", blocking=waits))
        except filelock.Timeout:
            is_claimed = False
        except (OSError, NotImplementedError):
            pass  # With no lock, the work may only be done twice.
        yield is_claimed


def folder_for(module: str) -> str:
    """By name and not by path, so that installs of the same code can share a folder."""
    return f"{module}-{_digest(module.partition('.')[0])}"


def _checksum(name: str, content: bytes) -> bytes:
    """It covers what else the code depends on: LLVM, and the layout of Python's objects."""
    start = f"{name} {llvmlite.__version__} {sys.platform} {object.__basicsize__}"
    return zlib.crc32(content, zlib.crc32(start.encode())).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _digest(package: str) -> str:
    """A hash of the package's and navcore's kernel modules, since a kernel holds its helpers."""
    folders = (
        Path(str(sys.modules[name].__file__)).parent for name in sorted({"navcore", package})
    )
    sources = {path: path.read_bytes() for one in folders for path in sorted(one.rglob("*.py"))}
    kernels = b"".join(
        text for path, text in sources.items() if b"navcore.jit" in text or _JIT in path.parents
    )
    return hashlib.sha256(kernels).hexdigest()[:16]


def _homes() -> list[Path]:
    chosen = [Path(folder)] if (folder := os.environ.get("NUMBA_CACHE_DIR")) else []
    return [*chosen, _JIT.parent / "__pycache__", platformdirs.user_cache_path("navcore")]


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
