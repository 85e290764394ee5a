"""Small stored files, such as a saved world: a NumPy `.npz` of a JSON header and some arrays."""

import contextlib
import io
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeGuard, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from navcore.errors import InputError
from navcore.storage.archive import NPY_HEADERS
from navcore.storage.drafts import drafting
from navcore.storage.manifest import Header

Kind = TypeVar("Kind", bound=Header)
File = str | os.PathLike[str] | BinaryIO
Arrays = Mapping[str, NDArray[Any]]
Migration = Callable[[bytes, Arrays], tuple[bytes, Arrays]]  # of an older header and arrays

_HEADER = "header.json"


def writing(path: object) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(path) if _is_open(path) else drafting(_checked(path))


def read_whole(path: object, noun: str) -> bytes:
    file = path if _is_open(path) else _checked(path)
    try:
        return file.read_bytes() if isinstance(file, Path) else file.read()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot open the {noun} {path}: {reason}") from None


def write_bundle(path: object, header: Header, arrays: Arrays) -> None:
    with writing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), msgspec.json.encode(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


class Bundle(Generic[Kind]):
    """A stored file that has been read whole, and has passed its checksums."""

    def __init__(
        self,
        path: object,
        latest: Header,
        kind: type[Kind],
        noun: str,
        migrate: Migration | None = None,
    ) -> None:
        self.path, self._noun = "that was given" if _is_open(path) else str(_checked(path)), noun
        file = io.BytesIO(read_whole(path, noun))
        try:
            with file, zipfile.ZipFile(file) as archive:
                # What is not compressed cannot be larger than the file.
                if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                    raise ValueError
                text = archive.read(_HEADER)
                found = msgspec.json.decode(text, type=Header)
                if found.format != latest.format:
                    raise ValueError
                if found.version > latest.version:
                    raise InputError(f"the {noun} {self.path} is from a later navcore; upgrade")
                with NPY_HEADERS:
                    self.arrays: Arrays = {
                        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                        for name in archive.namelist()
                        if name != _HEADER
                    }
                if migrate and found.version < latest.version:
                    text, self.arrays = migrate(text, self.arrays)
                self.header = msgspec.json.decode(text, type=kind)
        except InputError:
            raise
        except Exception:  # Damage makes zipfile and NumPy raise errors of a dozen kinds.
            raise InputError(f"the file {self.path} is not a {noun}, or is damaged") from None

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """A copy of a member, which must have this type and shape. None stands for any length."""
        array = self.arrays.get(name)
        self.require(array is not None and array.dtype == dtype and array.ndim == len(shape), name)
        assert array is not None
        self.require(all(a in (b, None) for a, b in zip(shape, array.shape, strict=True)), name)
        return np.array(array.view(np.uint8) != 0 if dtype == np.bool_ else array, order="C")

    def require(self, holds: object, name: str) -> None:
        if not holds:
            raise InputError(f"the {self._noun} {self.path} is damaged: its {name} is invalid")


def _is_open(path: object) -> TypeGuard[BinaryIO]:
    return isinstance(path, io.BufferedIOBase | io.RawIOBase)


def _checked(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file is a path or a binary stream, not a {type(path).__name__}")
    return Path(path)
