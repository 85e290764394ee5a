"""A map file: an uncompressed zip whose members are aligned, so that arrays map straight in."""

import contextlib
import io
import math
import mmap
import os
import struct
import weakref
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from navcore.errors import MapError
from navcore.storage import manifest
from navcore.storage.drafts import drafting

Scalar = TypeVar("Scalar", bound=np.generic)
Content = NDArray[Any] | bytes | memoryview

# A smaller map is checked whole as it opens; a larger one member by member, on first use.
CHECKED_AT_ONCE = 256 << 20

_ALIGNMENT = 64
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra fields
_ZIP64_FIELD_BYTES = 20
_PADDING_FIELD = 0x4E56
_ZIP_FAULTS = (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, struct.error)


class Members(Protocol):
    """The parts of a map by name, from a file or from a bake under way."""

    def read(self, name: str) -> memoryview: ...

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]: ...

    def editable(
        self, name: str, dtype: type[Scalar], shape: tuple[int, ...]
    ) -> NDArray[Scalar]: ...


class Archive:
    """A map file, open for reading."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._checked: set[str] = set()
        try:
            with self.path.open("rb") as file:
                self._entries = self._list(file)
                self._data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                # Kept, since the path may name another map by the time that a part is needed.
                self._descriptor = os.dup(file.fileno())
                weakref.finalize(self, os.close, self._descriptor)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise MapError(f"cannot open the map {self.path}: {reason}") from None
        self.manifest = self._read_manifest()
        if len(self._data) <= CHECKED_AT_ONCE:
            for stage in self.manifest.stages.values():
                for name in stage.members:
                    self.read(name)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def damaged(self, fault: str) -> MapError:
        return MapError(f"the map {self.path} is damaged: {fault}; bake it again")

    def read(self, name: str) -> memoryview:
        """A member's bytes, which have passed their checksum."""
        return self._read(name, self._data)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        """A read-only view of a `.npy` member, which must have this type and shape."""
        return self._as_array(name, self.read(name), dtype, shape)

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        """The same, but the caller's to change. Only the pages that it writes to are copied."""
        data = memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY))
        return self._as_array(name, self._read(name, data), dtype, shape)

    def _read(self, name: str, data: memoryview) -> memoryview:
        entry = self._entries.get(name)
        if entry is None or not 0 <= entry.header_offset <= len(self._data) - _LOCAL_HEADER.size:
            raise self.damaged(f"{name} is missing")
        start = entry.header_offset + _LOCAL_HEADER.size
        start += sum(_LOCAL_HEADER.unpack_from(self._data, entry.header_offset))
        content = data[start : start + entry.file_size]
        if name not in self._checked:
            if zlib_ng.crc32(content) != entry.CRC:
                raise self.damaged(f"{name} fails its checksum")
            self._checked.add(name)
        return content

    def _as_array(
        self, name: str, content: memoryview, dtype: type[Scalar], shape: tuple[int, ...]
    ) -> NDArray[Scalar]:
        header = io.BytesIO(content[:4096])
        try:
            np.lib.format.read_magic(header)
            if np.lib.format.read_array_header_1_0(header) != (shape, False, np.dtype(dtype)):
                raise ValueError
            array = np.frombuffer(content, dtype, math.prod(shape), header.tell()).reshape(shape)
        except ValueError:
            raise self.damaged(f"{name} is not the array that the manifest describes") from None
        if not array.flags.aligned:  # Another zip tool has repacked the map.
            array = array.copy()
            array.flags.writeable = not content.readonly
        return array

    def _list(self, file: io.BufferedReader) -> dict[str, zipfile.ZipInfo]:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = {entry.filename: entry for entry in archive.infolist()}
        except _ZIP_FAULTS:
            entries = {}
            file.seek(0)
            if file.read(2) in (b"PK", b"P", b""):
                raise self.damaged("it is truncated or corrupt") from None
        if manifest.FILE not in entries:
            raise MapError(f"{self.path} is not a navcore map; `navcore bake` makes one")
        return entries

    def _read_manifest(self) -> manifest.Manifest:
        text = self.read(manifest.FILE)
        try:
            header = msgspec.json.decode(text, type=manifest.Header)
            if (header.format, header.version) != (manifest.FORMAT, manifest.VERSION):
                raise MapError(
                    f"the map {self.path} has format version {header.version}, and this navcore "
                    f"reads version {manifest.VERSION}; upgrade navcore"
                )
            return msgspec.json.decode(text, type=manifest.Manifest)
        except (msgspec.DecodeError, RecursionError) as error:
            raise self.damaged(f"its manifest is invalid ({error})") from None


class Writer:
    """Adds members to a new map file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add(self, name: str, content: Content) -> None:
        entry = zipfile.ZipInfo(name)  # Its fixed date makes equal bakes equal files.
        entry.external_attr = 0o644 << 16
        start = self._archive.start_dir + _LOCAL_HEADER.size + len(name.encode())
        padding = -(start + 4 + _ZIP64_FIELD_BYTES) % _ALIGNMENT
        entry.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
        with self._archive.open(entry, "w", force_zip64=True) as member:
            if isinstance(content, np.ndarray):
                np.lib.format.write_array(member, np.ascontiguousarray(content), (1, 0), False)
            else:
                member.write(content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Writer]:
    """Write a map beside `path`, and put it in place only if the block succeeds."""
    with drafting(path) as file, zipfile.ZipFile(file, "w") as archive:
        yield Writer(archive)
