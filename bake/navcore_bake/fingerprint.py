"""Identifies the code that bakes, so that nothing made by other code is taken for its work."""

import functools
import hashlib
from pathlib import Path

import navcore


@functools.cache
def code_fingerprint() -> str:
    packages = Path(navcore.__file__).parent, Path(__file__).parent
    files = (file for package in packages for file in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
