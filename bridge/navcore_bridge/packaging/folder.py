"""Puts a package together: the frozen program, its kernels, the maps and the licences."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from navcore import InputError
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


def _put_in_place(draft: Path, output: Path, scratch: Path) -> None:
    """Whatever else is in the folder, such as the game itself, stays."""
    output.mkdir(exist_ok=True)
    for name in sorted(_OWN):
        if (output / name).exists():
            (output / name).rename(scratch / f"old {name}")
        (draft / name).rename(output / name)
