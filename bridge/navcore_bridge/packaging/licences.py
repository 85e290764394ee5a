"""Copies the licence of everything that a package holds."""

import importlib.metadata
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

FOLDER = "licences"
_LICENCE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)
# navcore may be installed from a clone, and PyInstaller's launcher is not among the sources.
_ALWAYS = "navcore-engine", "pyinstaller"
_SYSTEM_NOTICES = Path("/usr/share/doc"), Path("/usr/share/licenses")


def gather(sources: Iterable[Path], package: Path) -> list[str]:
    """Fill the package's folder of licences. Returns a note for each that it could not find."""
    unclaimed, notices = {source.resolve() for source in sources}, {"python": [*_pythons_own()]}
    others: list[Path] = []
    for distribution in importlib.metadata.distributions():
        files = {Path(str(one.locate())) for one in distribution.files or ()}
        held = unclaimed & {file.resolve() for file in files if file.suffix != ".h"}
        if held or distribution.name in _ALWAYS:
            notices[distribution.name] = [file for file in files if _is_licence(file)]
            unclaimed -= held
            others += _not_named_in(distribution.name, notices[distribution.name], held)
    for library in [*filter(_is_systems_library, unclaimed), *others]:
        notices[_name_of(library)] = [*_system_notices(_name_of(library))]
    for name, found in notices.items():
        _copy(sorted(found), package / FOLDER / name)
    missing = sorted(name for name, files in notices.items() if not files)
    return [f"add the licence of {name} to {FOLDER}/, since none was found" for name in missing]


def _name_of(library: Path) -> str:
    return re.split(r"[-.]", library.name)[0]


def _not_named_in(wheel: str, notices: list[Path], held: set[Path]) -> list[Path]:
    """The libraries that a wheel has brought along without their licences."""
    texts = (f"{one.name} {one.read_text(errors='replace')}" for one in notices)
    text = " ".join([wheel, *texts]).lower()
    brought = (file for file in held if file.parent.suffix == ".libs")
    return [
        one for one in brought if re.sub(r"^lib|[\d_].*", "", _name_of(one).lower()) not in text
    ]


def _is_licence(file: Path) -> bool:
    is_code = file.suffix in (".py", ".pyc", ".pyi")
    return (
        not is_code and file.is_file() and bool(_LICENCE.search(f"{file.parent.name}/{file.name}"))
    )


def _pythons_own() -> Iterator[Path]:
    """On Windows it also covers the C runtime and the other DLLs that come with Python."""
    for folder in sysconfig.get_path("stdlib"), sys.base_prefix:
        yield from Path(folder).glob("LICENSE*.txt")


def _is_systems_library(file: Path) -> bool:
    is_library = file.name.startswith("lib") and (".so" in file.suffixes or file.suffix == ".dylib")
    return (is_library or file.match("Library/bin/*.dll")) and "python" not in file.name


def _system_notices(library: str) -> Iterator[Path]:
    for folder in _SYSTEM_NOTICES:
        yield from filter(_is_licence, folder.glob(f"{library}*/*"))


def _copy(files: list[Path], folder: Path) -> None:
    """Files of one name are numbered."""
    folder.mkdir(parents=True, exist_ok=True)
    for count, file in enumerate(files):
        is_taken = (folder / file.name).exists()
        shutil.copyfile(file, folder / (f"{count}-{file.name}" if is_taken else file.name))
