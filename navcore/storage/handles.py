"""What Windows and POSIX do differently with a file that is open."""

import contextlib
import os
import sys
import threading
from pathlib import Path

if sys.platform == "win32":
    import _winapi
    import msvcrt

    _SHARE_ALL, _SHARE_NONE = 7, 0  # Whether others may read, write, and rename or delete.
    _CREATE_NEW, _DELETE, _DELETE_ON_CLOSE = 1, 0x10000, 0x4000000
    _seeking = threading.Lock()

    def open_to_read(path: Path) -> int:
        """A descriptor that lets others rename and delete the file, which Python's own do not."""
        return _open(path, _winapi.GENERIC_READ, _winapi.OPEN_EXISTING)

    def read_at(descriptor: int, buffer: memoryview, offset: int) -> int:
        """Read into `buffer`, from any thread. Returns the number of bytes."""
        with _seeking, open(descriptor, "rb", 0, closefd=False) as file:
            file.seek(offset)
            return file.readinto(buffer)

    def create_held(path: Path) -> int:
        """A new file, which `remove_unless_held` spares until this descriptor is closed."""
        return _open(path, _winapi.GENERIC_WRITE, _CREATE_NEW)

    def remove_unless_held(path: Path) -> None:
        """Delete a file, or raise OSError if a living process holds it."""
        _winapi.CloseHandle(
            _winapi.CreateFile(
                str(path), _DELETE, _SHARE_NONE, 0, _winapi.OPEN_EXISTING, _DELETE_ON_CLOSE, 0
            )
        )

    def _open(path: Path, access: int, disposition: int) -> int:
        handle = _winapi.CreateFile(str(path), access, _SHARE_ALL, 0, disposition, 0, 0)
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

else:
    import fcntl

    def open_to_read(path: Path) -> int:
        return os.open(path, os.O_RDONLY)

    def read_at(descriptor: int, buffer: memoryview, offset: int) -> int:
        return os.preadv(descriptor, [buffer], offset)  # Forked children share the position.

    def create_held(path: Path) -> int:
        while True:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
            # Where a file system has no locks, `remove_unless_held` fails too.
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if path.exists():  # Or else it was removed in the instant before the lock.
                return descriptor
            os.close(descriptor)

    def remove_unless_held(path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), path.stat()):  # Or it has been made anew.
                path.unlink()
        finally:
            os.close(descriptor)
