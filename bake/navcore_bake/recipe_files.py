"""Finds every file that the bake of a recipe may read, for a worker that has none of them."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from navcore import InputError
from navcore_bake.layers.files import local_file
from navcore_bake.level.formats import is_level, side_files
from navcore_bake.profiles.shipped import is_profile_file
from navcore_bake.recipe import Recipe
from navcore_bake.terrain.archives import is_archive
from navcore_bake.terrain.offline import offline_gdal, open_raster

_NEVER_SIDE_FILES = (".nav", ".toml", ".zip", ".gz")


def files_of(recipe: Recipe) -> list[str | Path]:
    """The paths that a recipe names, even those that are missing, and then their side files."""
    named = [*recipe.source, *filter(is_profile_file, recipe.profiles), *recipe.layer_files]
    named += recipe.structures
    others: set[Path] = set()
    for source in map(Path, recipe.source):
        if is_level(source):
            others.update(side_files(source))
        elif not is_archive(source):
            _add_raster(source, others, set())
    for name in recipe.structures:
        others.update(side_files(Path(name)))
    for name in recipe.layer_files:
        others.update(_namesakes(local_file(name)))
    for layer in recipe.layers:
        path = Path(layer.file)
        if layer.kind in ("land_cover", "cost") and not is_archive(path):
            _add_raster(path, others, set())
    return [*named, *sorted(others)]


def _namesakes(path: Path) -> Iterator[Path]:
    """Files with the same stem, such as `dem.prj`, since GDAL does not list all that it reads."""
    start = f"{path.stem.lower()}."
    for file in path.parent.iterdir():
        if file.name.lower().startswith(start) and file.suffix.lower() not in _NEVER_SIDE_FILES:
            yield file


def _add_raster(path: Path, files: set[Path], seen: set[Path]) -> None:
    if not path.exists() or path.resolve() in seen:
        return
    seen.add(path.resolve())
    files.update([path, *_namesakes(path)])
    with offline_gdal():
        dataset = open_raster(path, str(path))
        if dataset is None:
            return
        with dataset:
            is_virtual, listed = dataset.driver == "VRT", dataset.files
    if is_virtual:
        for member in _members(path):
            _add_raster(member, files, seen)
    else:
        files.update(map(Path, listed))


def _members(vrt: Path) -> Iterator[Path]:
    for node in ElementTree.fromstring(vrt.read_bytes().strip()).iter():
        if node.tag.lower() in ("sourcefilename", "sourcedataset"):
            text = (node.text or "").strip()
            quoted = re.fullmatch(r'\w+:"([^"]+)".*', text)  # as in NETCDF:"file":variable
            name = quoted[1] if quoted else text
            flags = {flag.lower(): value for flag, value in node.items()}
            if flags.get("relativetovrt", "0") == "0" or Path(name).is_absolute():
                raise InputError(
                    f"{vrt} names {name[-80:]!r} by a path that a cluster's workers lack; "
                    'give it from the VRT\'s folder, with relativeToVRT="1"'
                )
            yield vrt.parent / name
