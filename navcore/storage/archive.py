"""A map file: an uncompressed zip whose members are aligned, so that arrays map straight in."""

import contextlib
import io
import math
import os
import shutil
import struct
import threading
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from navcore.errors import MapError
from navcore.storage import manifest
from navcore.storage.drafts import drafting
from navcore.storage.map_file import ALIGNMENT, MapFile, aligned_bytes
from navcore.storage.memory import slabs

Scalar = TypeVar("Scalar", bound=np.generic)
Content = NDArray[Any] | bytes | memoryview | Path  # A path is that of a file to copy.
Lock = contextlib.AbstractContextManager[Any]

# A smaller map is read and checked whole as it opens; a larger one member by member, on first use.
CHECKED_AT_ONCE = 256 << 20
# A world of more cells may not fit in memory, so it is mapped even if its file cannot be leased.
ALWAYS_MAPPED_CELLS = 40_000_000
# numpy reads an array's header with `ast`, which in Python 3.11 fails on two threads at once.
NPY_HEADERS = threading.Lock()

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


class Bake(ABC):
    """The read-only parts of a map, which all its copies share."""

    path: Path  # by which messages name it
    manifest: manifest.Manifest

    @abstractmethod
    def __contains__(self, name: str) -> bool: ...

    @abstractmethod
    def read(self, name: str) -> memoryview: ...

    @abstractmethod
    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]: ...

    @abstractmethod
    def editable(
        self, name: str, dtype: type[Scalar], shape: tuple[int, ...]
    ) -> NDArray[Scalar]: ...

    @abstractmethod
    def close(self) -> None: ...

    def require_intact(self) -> None:  # noqa: B027
        """Raise `MapError` if the parts may have changed. Only those of a file can."""

    def edited_under(self, editor: object, *locks: Lock) -> None:  # noqa: B027
        """Name the locks that, taken in this order, keep an editor from writing to its arrays."""

    def closed(self) -> MapError:
        return MapError(f"the map {self.path} has been closed; load it again")


class Archive(Bake):
    """A map file, open for reading. What it hands out stays as it is, whatever the file does."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._members: dict[str, memoryview] = {}  # those that have been read or mapped
        self._unchecked, self._flawed = set[str](), set[str]()
        self._offsets: dict[str, int] = {}
        self._is_closed = False
        try:
            self._file = MapFile(self.path)
        except (OSError, ValueError) as error:
            raise self._unreadable(error) from None
        try:
            self._entries = self._list()
            self.manifest = self._read_manifest()
            terrain = self.manifest.terrain
            self._file.maps_all = bool(terrain and math.prod(terrain.shape) > ALWAYS_MAPPED_CELLS)
            if self._file.size <= CHECKED_AT_ONCE and not self._file.maps_all:
                for stage in self.manifest.stages.values():
                    for name in stage.members:
                        if not self.is_sound(name) and manifest.index_of(name) not in self:
                            self.read(name)
                self._file.stop_reading()
        except BaseException:
            self.close()
            raise

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def close(self) -> None:
        """Let go of the file. Members that were read stay valid."""
        self._is_closed, self._members = True, {}
        self._file.close()

    def require_intact(self) -> None:
        """Refuse to go on with mappings that a writer has reached: see `Lease.end`."""
        if self._file.lease is not None and self._file.lease.has_failed:
            raise self._overwritten()

    def edited_under(self, editor: object, *locks: Lock) -> None:
        if self._file.lease is not None:
            self._file.lease.add_editor(editor, locks)

    def damaged(self, fault: str) -> MapError:
        if self._is_closed:
            return self.closed()
        if self._file.has_changed:
            return self._overwritten()
        return MapError(f"the map {self.path} is damaged: {fault}; bake it again")

    def is_sound(self, name: str) -> bool:
        """Whether a member passes its checksum."""
        self.unchecked(name)
        if name in self._unchecked:
            checksum = 0
            for slab in slabs(np.frombuffer(self.unchecked(name), np.uint8)):
                checksum = zlib_ng.crc32(slab.data, checksum)
            self._judge(name, checksum)
        return name not in self._flawed

    def read(self, name: str) -> memoryview:
        """A member's bytes, which have passed their checksum."""
        if not self.is_sound(name):
            raise self.damaged(f"{name} fails its checksum")
        return self.unchecked(name)

    def unchecked(self, name: str) -> memoryview:
        members = self._members
        if name not in members:
            members[name] = self._load(name).toreadonly()
        return members[name]

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        """A read-only view of a `.npy` member, which must have this type and shape."""
        return self._as_array(name, self.read(name), dtype, shape)

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        """A writable copy of a `.npy` member, which must have this type and shape."""
        self.read(name)
        return self.unchecked_copy(name, dtype, shape)

    def unchecked_copy(
        self, name: str, dtype: type[Scalar], shape: tuple[int, ...]
    ) -> NDArray[Scalar]:
        original = self.unchecked(name)
        if (content := self._file.mapped(self._offsets[name], len(original))) is None:
            content = aligned_bytes(len(original))
            content[:] = original
        return self._as_array(name, content, dtype, shape)

    def _load(self, name: str) -> memoryview:
        """A member from the file. One that has to be copied is checked on the way."""
        try:
            offset, size = self._locate(name), self._entries[name].file_size
            if (content := self._file.mapped(offset, size)) is not None:
                self._unchecked.add(name)
                return content
            content, checksum = self._file.copied(offset, size)
        except OSError as error:
            raise self._unreadable(error) from None
        self._judge(name, checksum)
        if len(content) < size or (name in self._flawed and self._file.has_changed):
            raise self.damaged(f"{name} is cut short")
        return content

    def _judge(self, name: str, checksum: int) -> None:
        if checksum != self._entries[name].CRC:
            self._flawed.add(name)
        self._unchecked.discard(name)

    def _locate(self, name: str) -> int:
        """Where a member's content starts. All of it is within the file."""
        entry = self._entries.get(name)
        if entry is not None and 0 <= entry.header_offset < self._file.size:
            header, _ = self._file.copied(entry.header_offset, _LOCAL_HEADER.size)
            if len(header) == _LOCAL_HEADER.size:
                offset = entry.header_offset + len(header) + int(sum(_LOCAL_HEADER.unpack(header)))
                if offset + entry.file_size <= self._file.size:
                    return self._offsets.setdefault(name, offset)
        raise self.damaged(f"{name} is missing")

    def _overwritten(self) -> MapError:
        return MapError(f"the map {self.path} was overwritten while in use; load it again")

    def _unreadable(self, error: Exception) -> MapError:
        number = getattr(error, "errno", None)  # Its words are the same on every platform.
        reason = os.strerror(number) if number else error
        return MapError(f"cannot open the map {self.path}: {reason}")

    def _as_array(
        self, name: str, content: memoryview, dtype: type[Scalar], shape: tuple[int, ...]
    ) -> NDArray[Scalar]:
        header = io.BytesIO(content[:4096])
        try:
            np.lib.format.read_magic(header)
            with NPY_HEADERS:
                found = np.lib.format.read_array_header_1_0(header)
            if found != (shape, False, np.dtype(dtype)):
                raise ValueError
            array = np.frombuffer(content, dtype, math.prod(shape), header.tell()).reshape(shape)
        except ValueError:
            raise self.damaged(f"{name} is not the array that the manifest describes") from None
        if not array.flags.aligned:  # Another zip tool has repacked the map.
            array = array.copy()
            array.flags.writeable = not content.readonly
        return array

    def _list(self) -> dict[str, zipfile.ZipInfo]:
        try:
            with self._file.stream() as file:
                start, entries = file.read(2), _entries_in(file)
        except OSError as error:
            raise self._unreadable(error) from None
        if (entries or not b"PK".startswith(start)) and manifest.FILE not in entries:
            raise MapError(f"{self.path} is not a navcore map; `navcore bake` makes one")
        # Members that overlap could claim any amount of memory.
        if not entries or sum(entry.file_size for entry in entries.values()) > self._file.size:
            raise self.damaged("it is truncated or corrupt")
        return entries

    def _read_manifest(self) -> manifest.Manifest:
        text = self.read(manifest.FILE)
        try:
            header = msgspec.json.decode(text, type=manifest.Header)
            if header.format != manifest.FORMAT or not 1 <= header.version <= manifest.VERSION:
                raise MapError(
                    f"the map {self.path} has format version {header.version}, and this navcore "
                    f"reads up to version {manifest.VERSION}; upgrade navcore"
                )
            return msgspec.json.decode(text, type=manifest.Manifest)
        except (msgspec.DecodeError, RecursionError) as error:
            raise self.damaged(f"its manifest is invalid ({error})") from None


def _entries_in(file: BinaryIO) -> dict[str, zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(file) as archive:
            return {entry.filename: entry for entry in archive.infolist()}
    except _ZIP_FAULTS:
        return {}


class Writer:
    """Adds members to a new map file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add(self, name: str, content: Content) -> None:
        entry = zipfile.ZipInfo(name)  # Its fixed date makes equal bakes equal files.
        entry.external_attr = 0o644 << 16
        start = self._archive.start_dir + _LOCAL_HEADER.size + len(name.encode())
        padding = -(start + 4 + _ZIP64_FIELD_BYTES) % ALIGNMENT
        entry.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
        with self._archive.open(entry, "w", force_zip64=True) as member:
            if isinstance(content, np.ndarray):
                np.lib.format.write_array(member, np.ascontiguousarray(content), (1, 0), False)
            elif isinstance(content, Path):
                with content.open("rb") as file:
                    shutil.copyfileobj(file, member, 1 << 20)
            else:
                member.write(content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Writer]:
    """Write a map beside `path`, and put it in place only if the block succeeds."""
    with drafting(path) as file, zipfile.ZipFile(file, "w") as archive:
        yield Writer(archive)
