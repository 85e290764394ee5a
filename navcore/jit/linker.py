"""Links the catalogue's kernels into the shared libraries that `prebuilt` loads.

The linker is LLVM's, which comes with Zig's wheel for every platform.
"""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from navcore.errors import NavError
from navcore.jit import prebuilt
from navcore.jit.signatures import Signature
from navcore.progress import Report


def build_libraries(packages: str, folder: Path, report: Report) -> None:
    """Write a library for each class of processor, with the kernels of modules that start so."""
    if prebuilt.FOLDER.is_dir():
        shutil.copytree(prebuilt.FOLDER, folder)
        return
    if importlib.util.find_spec("ziglang") is None:
        raise NavError('this needs a linker, from the `package` extra: pip install ".[package]"')
    from navcore.jit.in_place import compile_all
    from navcore.jit.objects import object_code

    signatures = compile_all(packages, list(prebuilt.PROCESSORS), report)
    report("linking kernels", 1.0)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for processor in prebuilt.PROCESSORS:
            for signature in signatures:
                (scratch / f"{signature.symbol}.o").write_bytes(object_code(signature, processor))
            _link(signatures, scratch, name := prebuilt.file_name(processor))
            shutil.move(scratch / name, folder / name)


def _link(signatures: Sequence[Signature], scratch: Path, library: str) -> None:
    symbols = [signature.symbol for signature in signatures]
    (scratch / "objects").write_text("".join(f"{symbol}.o\n" for symbol in symbols))
    if sys.platform == "win32":
        imports = [_import_library(scratch, *one) for one in prebuilt.WINDOWS_IMPORTS.items()]
        (scratch / "kernels.def").write_text("\n".join(["EXPORTS", *symbols]))
        # Code that uses floats names `_fltused`, which only a C runtime's start-up would read.
        options = "/dll", "/noentry", "/def:kernels.def", f"/alternatename:_fltused={symbols[0]}"
        _zig(scratch, "lld-link", *options, f"/out:{library}", "@objects", *imports)
    elif sys.platform == "darwin":
        target = "x86_64-macos" if platform.machine() == "x86_64" else "aarch64-macos"
        options = "-shared", "-Wl,-undefined,dynamic_lookup", "-target", target
        _zig(scratch, "cc", *options, "-o", library, "@objects")
    else:
        _zig(scratch, "ld.lld", "-shared", "--strip-all", "-o", library, "@objects")


def _import_library(scratch: Path, dll: str, symbols: str) -> str:
    (scratch / "imports.def").write_text("\n".join([f"LIBRARY {dll}", "EXPORTS", *symbols.split()]))
    _zig(scratch, "dlltool", "-m", "i386:x86-64", "-d", "imports.def", "-l", f"{dll}.lib")
    return f"{dll}.lib"


def _zig(scratch: Path, *arguments: str) -> None:
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(scratch)}
    command = [sys.executable, "-m", "ziglang", *arguments]
    ended = subprocess.run(
        command, cwd=scratch, env=environment, input="", capture_output=True, text=True
    )
    if ended.returncode:
        raise NavError(f"the kernels could not be linked: {ended.stderr.strip()[:600]}")
