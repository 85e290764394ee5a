"""Where navcore.jit keeps compiled kernels, and how it loads them, by numba's private classes."""

import functools
import hashlib
import sys
import tempfile
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching


@functools.cache
def _digest(package: str) -> str:
    """numba notices edits only in a kernel's own file, so an edited helper would leave it stale."""
    folder = Path(str(sys.modules[package].__file__)).parent
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    kernels = b"".join(text for text in sources if b"navcore.jit" in text)
    return hashlib.sha256(kernels).hexdigest()[:16]


@functools.cache
def cache_folder() -> str:
    """A writable folder named after the kernels' sources, or "" if there is none."""
    homes = [Path(__file__).parents[1] / "__pycache__", platformdirs.user_cache_path("navcore")]
    if numba.config.CACHE_DIR:
        homes.insert(0, Path(numba.config.CACHE_DIR))
    for home in homes:
        folder = home / f"kernels-{_digest('navcore')}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return ""


class _ByModule(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """numba goes by a file's path. This lets installs of the same code share a folder."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_ByModule":
        locator, module = cls(py_func, py_file), py_func.__module__
        locator._cache_path = f"{cache_folder()}/{module}-{_digest(module.partition('.')[0])}"
        return locator


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ByModule,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Without importing the compiler, which a kernel that never allocates cannot need."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
