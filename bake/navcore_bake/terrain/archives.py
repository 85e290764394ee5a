"""Unpacks zip, tar and gzip files, as DEMs are downloaded."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from navcore import InputError, LimitError, limits

_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".gz", *_TARS)) and path.is_file()


def unpack(path: Path, folder: Path) -> list[Path]:
    """Writes an archive's files under a folder, and returns them."""
    files, size = [], 0
    try:
        for count, (name, member) in enumerate(_members(path), 1):
            limits.PACKED_FILES.check(count)
            # No name may lead out of the folder. macOS adds hidden twins of the files.
            parts = [part for part in re.split(r"[/\\:]", name) if part.strip(". ")]
            if not parts or parts[-1].startswith("._"):
                continue
            files.append(folder.joinpath(*parts))
            files[-1].parent.mkdir(parents=True, exist_ok=True)
            with member, files[-1].open("wb") as file:
                while block := member.read(1 << 20):
                    limits.UNPACKED_BYTES.check(size := size + len(block))
                    file.write(block)
    except LimitError:
        raise
    except (*_DAMAGE, OSError, RuntimeError) as error:
        raise InputError(f"cannot unpack {path}: {str(error)[:100]}") from None
    return sorted(set(files))


def _members(path: Path) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    if path.name.lower().endswith(_TARS):
        with tarfile.open(path) as tar:
            for entry in tar:
                limits.UNPACKED_BYTES.check(entry.size)
                if entry.isfile() and (member := tar.extractfile(entry)):
                    yield entry.name, member
    elif path.suffix.lower() == ".gz":
        yield path.stem, gzip.GzipFile(path)
    else:
        with zipfile.ZipFile(path) as archive:
            limits.UNPACKED_BYTES.check(sum(item.file_size for item in archive.infolist()))
            for item in archive.infolist():
                if not item.filename.endswith("/"):
                    yield item.filename, archive.open(item)
