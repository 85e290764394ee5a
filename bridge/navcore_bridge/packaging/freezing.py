"""Has PyInstaller gather Python, the runtime and their libraries into a folder."""

import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from navcore import NavError
from navcore_bridge.packaging import server_main

LIBRARIES = "_internal"

# These are imported on first use, where PyInstaller cannot follow.
_FACADES = "navcore.map", "navcore.world"
# What the runtime or its libraries can import, and a server never does.
_UNUSED = """
    navcore_bake navcore_research navcore_tools navcore.jit.in_place navcore.jit.compiler
    navcore.jit.caching navcore_bridge.warming numba llvmlite
    PIL cffi charset_normalizer chardet colorlog embreex httpx jsonschema lxml manifold3d
    mapbox_earcut matplotlib meshio networkx pandas pycollada collada pyglet rasterio rich rtree
    scipy setuptools pkg_resources skimage svg sympy torch tornado gevent xxhash yaml xarray onnx
    attr attrs distutils mpl_toolkits
    numpy.distutils numpy.f2py numpy.testing shapely.plotting shapely.tests trimesh.viewer
    onnxruntime.backend onnxruntime.quantization onnxruntime.tools onnxruntime.transformers
    _bz2 _curses _hashlib _lzma _sqlite3 _ssl _tkinter _uuid _decimal doctest pdb pydoc pydoc_data
    readline tkinter unittest
"""
# Every Linux has these, and a newer one's own must not be hidden by ours.
_SYSTEM_LIBRARIES = "libgcc_s.so", "libstdc++.so", "libz.so"
_GPU_LIBRARIES = "onnxruntime_providers_cuda", "onnxruntime_providers_tensorrt"

_SPEC = """
import json, os
from PyInstaller.utils import hooks

given = json.load(open("given.json"))
datas = hooks.collect_data_files("trimesh")
binaries = []
if "onnxruntime" in given["added"]:
    datas += hooks.collect_data_files("onnxruntime.datasets")
if given["cuda"]:
    datas += hooks.copy_metadata("onnxruntime-gpu")
    binaries += hooks.collect_dynamic_libs("nvidia", search_patterns=["*.dll", "lib*.so*"])
found = Analysis(
    [given["program"]],
    binaries=binaries,
    datas=datas,
    hiddenimports=given["added"],
    excludes=given["unused"],
)
binaries, datas = (
    [row for row in rows if not any(part in row[0] for part in given["dropped"])]
    for rows in (found.binaries, found.datas)
)
program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name=given["name"], upx=False)
COLLECT(program, binaries, datas, name="draft", upx=False)
json.dump([row[1] for row in found.pure + binaries], open("sources.json", "w"))
"""


class Needs(NamedTuple):
    """The large libraries that a package holds only if it must."""

    projections: bool
    models: bool
    cuda: bool


def require_tools(cuda: bool) -> None:
    if importlib.util.find_spec("PyInstaller") is None:
        raise NavError('this needs the `package` extra: pip install ".[package]"')
    if cuda and importlib.util.find_spec("nvidia") is None:
        raise NavError('--cuda needs the `cuda` extra: pip install ".[cuda]"')


def freeze(scratch: Path, needs: Needs) -> tuple[Path, list[Path]]:
    """Returns the new folder, and the files that its code and its libraries came from."""
    wanted = {"pyproj": needs.projections, "onnxruntime": needs.models}
    added = [name for name, is_wanted in wanted.items() if is_wanted]
    given = {
        "name": server_main.NAME,
        "program": server_main.__file__,
        "cuda": needs.cuda,
        "added": [*_FACADES, *added, *["onnxruntime.datasets"] * needs.models],
        "unused": [*_UNUSED.split(), *(wanted.keys() - added)],
        "dropped": [*_SYSTEM_LIBRARIES, *_GPU_LIBRARIES[needs.cuda :]],
    }
    (scratch / "given.json").write_text(json.dumps(given))
    (scratch / "server.spec").write_text(_SPEC)
    command = [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "server.spec"]
    # conda's Python for Windows has DLLs there, which a virtual environment leaves off the path.
    path = os.pathsep.join([str(Path(sys.base_prefix, "Library/bin")), os.environ.get("PATH", "")])
    environment = os.environ | {"PYINSTALLER_CONFIG_DIR": str(scratch.absolute()), "PATH": path}
    ended = subprocess.run(
        command, cwd=scratch, env=environment, input="", capture_output=True, text=True
    )
    if ended.returncode:
        raise NavError(f"PyInstaller failed: {' '.join(ended.stderr.splitlines()[-2:])}")
    if sys.platform == "linux":
        _strip(scratch / "dist/draft" / LIBRARIES)
    sources = json.loads((scratch / "sources.json").read_text())
    return scratch / "dist/draft", [Path(source) for source in sources if source not in ("-", None)]


def _strip(libraries: Path) -> None:
    """Debugging tables are a fifth of the package. PyInstaller needs binutils on Linux anyway.

    The libraries that wheels bring in `*.libs` have none, and have been patched in ways that
    `strip` can spoil.
    """
    files = (file for file in libraries.rglob("*.so*") if not file.is_symlink())
    own = [file for file in files if file.parent.suffix != ".libs" and "nvidia" not in file.parts]
    subprocess.run(["strip", "--strip-debug", *own], check=True)
