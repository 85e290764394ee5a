"""Passwords for ZeroMQ's PLAIN, and keys for its CURVE."""

import codecs
import contextlib
import os
import struct
from pathlib import Path
from typing import NamedTuple

from navcore import InputError

_LONGEST_PASSWORD = 255  # bytes, in ZMTP
_LONGEST_FILE = 4096


class Guard(NamedTuple):
    """The credentials that a server asks for: a PLAIN password, CURVE keys, or none."""

    password: bytes | None = None
    secret_key: bytes | None = None
    client_keys: frozenset[bytes] = frozenset()

    @property
    def is_open(self) -> bool:
        return self.password is None and self.secret_key is None


def guard_for(password_file: Path | None, keys: Path | None) -> Guard:
    if password_file is not None and keys is not None:
        raise InputError("a server takes --password-file or --keys, but not both")
    if keys is None:
        return Guard(None if password_file is None else read_password(password_file))
    secret = read_key(keys / "server.secret")
    clients = [read_key(path) for path in keys.glob("*.public") if path.stem != "server"]
    if not clients:
        raise InputError(f"{keys} has no client's key; add one with `navcore keys {keys} NAME`")
    return Guard(None, secret, frozenset(clients))


def checked_password(password: object) -> bytes:
    encoded = password.encode(errors="replace") if isinstance(password, str) else b""
    if not 0 < len(encoded) <= _LONGEST_PASSWORD:
        raise InputError(f"a password is text of 1 to {_LONGEST_PASSWORD} bytes")
    return encoded


def read_password(path: Path) -> bytes:
    return checked_password(_line_in(path, "password"))


def read_key(path: str | os.PathLike[str]) -> bytes:
    from zmq.utils import z85

    key = _line_in(Path(path), "key").encode()
    with contextlib.suppress(KeyError, ValueError, struct.error):
        if len(z85.decode(key)) == 32:
            return key
    raise InputError(f"{path} is not a key from `navcore keys`")


def make_keys(folder: Path, name: str) -> bool:
    """Write NAME.public and NAME.secret. Returns False, and writes none, if either exists."""
    import zmq

    public, secret = zmq.curve_keypair()
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / f"{name}.public").exists() or (folder / f"{name}.secret").exists():
        return False
    descriptor = os.open(folder / f"{name}.secret", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(secret + b"\n")
    (folder / f"{name}.public").write_bytes(public + b"\n")
    return True


def _line_in(path: Path, noun: str) -> str:
    """A file's one line, as any editor or shell saves it."""
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST_FILE)
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        line = data.decode("utf-16" if is_wide else "utf-8-sig").strip()
    except OSError as error:
        raise InputError(f"cannot read the {noun} in {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        line = "\0"
    if "\0" in line:
        raise InputError(f"{path} must be saved as UTF-8")
    if len(line.splitlines()) != 1:
        raise InputError(f"{path} must hold the {noun} alone, on one line")
    return line
