"""Puts a package together: the frozen program, its kernels, the maps and the licences."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navcore import InputError, NavError
from navcore.internal.maps import archive_of, manifest_of
from navcore.jit.linker import build_libraries
from navcore.progress import Report
from navcore.storage.drafts import scratch_folder
from navcore_bridge.packaging import freezing, licences
from navcore_bridge.packaging.server_main import MAPS, NAME, ORDER
from navcore_bridge.serve_command import load_by_name

_PROGRAM = f"{NAME}.exe" if sys.platform == "win32" else NAME
_OWN = {_PROGRAM, MAPS, freezing.LIBRARIES, licences.FOLDER}


def write_package(
    map_paths: Sequence[Path], output: Path, models: bool, cuda: bool, report: Report
) -> tuple[Path, list[str]]:
    """Returns the program's path, and notes for the user."""
    _require_room(output)
    freezing.require_tools(cuda)
    report("checking the maps", 0.0)
    needs = freezing.Needs(_check_maps(map_paths), models, cuda)
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(output.parent) as scratch:
        build_libraries("navcore.", kernels := scratch / "kernels", report)
        report("gathering Python and its libraries", 0.5)
        draft, sources = freezing.freeze(scratch, needs)
        shutil.move(kernels, draft / freezing.LIBRARIES / "navcore/jit/libraries")
        report("copying the maps", 0.9)
        _copy_maps(map_paths, draft / MAPS)
        _try_out(draft / _PROGRAM)
        notes = licences.gather(sources, draft)
        for inner in MAPS, freezing.LIBRARIES:  # Or a Godot project would take them for its own.
            (draft / inner / ".gdignore").touch()
        _put_in_place(draft, output, scratch)
    return output / _PROGRAM, notes


def _require_room(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder for the package")
    taken = {path.name for path in output.glob("*")} & _OWN
    if taken and not (output / freezing.LIBRARIES / "navcore").is_dir():
        raise InputError(f"{output / min(taken)} is in the package's way; name another folder")


def _check_maps(paths: Sequence[Path]) -> bool:
    """Refuse a damaged map here, and not on a player's machine. Returns whether any has a CRS."""
    has_crs = False
    for map in load_by_name(paths, "cpu").values():
        with map:
            for stage in manifest_of(map).stages.values():
                for name in stage.members:
                    archive_of(map).read(name)
            has_crs |= manifest_of(map).georeference.grid_crs is not None
    return has_crs


def _copy_maps(paths: Sequence[Path], folder: Path) -> None:
    folder.mkdir()
    for path in paths:
        shutil.copyfile(path, folder / path.name)
    (folder / ORDER).write_text("".join(f"{path.name}\n" for path in paths), "utf-8")


def _try_out(program: Path) -> None:
    """A library that PyInstaller has missed must not be found out by a player."""
    command = [str(program.absolute()), "--attached", "--bind", "tcp://127.0.0.1:0"]
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, errors="replace", **pipes) as server:
        assert server.stdout is not None
        is_ready, (_, errors) = server.stdout.readline().startswith("ready"), server.communicate("")
    if not is_ready:
        raise NavError(f"the packaged server does not start: {' '.join(errors.splitlines()[-2:])}")


def _put_in_place(draft: Path, output: Path, scratch: Path) -> None:
    """Whatever else is in the folder, such as the game itself, stays."""
    output.mkdir(exist_ok=True)
    for name in sorted(_OWN):
        if (output / name).exists():
            (output / name).rename(scratch / f"old {name}")
        (draft / name).rename(output / name)
