"""Finds the DEMs in a file: itself, one of its subdatasets, or the members of an archive."""

import fnmatch
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import msgspec
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader

from navcore import InputError
from navcore_bake.terrain.archives import is_archive, unpack
from navcore_bake.terrain.dem import Dem
from navcore_bake.terrain.offline import open_raster
from navcore_bake.terrain.options import RasterOptions
from navcore_bake.terrain.raster import raster_dem
from navcore_bake.terrain.raw import RAW_FLAGS, TYPE_BY_SUFFIX, raw_dem
from navcore_bake.terrain.text_grids import mended

# Bare numbers can begin like any format, so only these may claim a file with a RAW suffix.
_WITH_HEADERS = ("EHdr", "ENVI", "GenBin", "PAux", "SRTMHGT")
_SIDE_FILES = (".aux", ".hdr", ".msk", ".ovr", ".prj", ".rrd", ".xml")
_MODELS = (".3ds", ".blend", ".dae", ".fbx", ".map", ".ply", ".stl", ".usd", ".usdz", ".vmf")
_PREVIEWS = (".jpeg", ".jpg", ".kml", ".kmz", ".pdf")


def dems_in(path: Path, options: RasterOptions, new_folder: Callable[[], Path]) -> list[Dem]:
    """`new_folder` gives a place to unpack into, which must last until the DEMs are read."""
    try:
        if not path.is_dir():
            path.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    if not is_archive(path):
        return [_dem(path, str(path), options, new_folder)]
    folder = new_folder()
    files = unpack(path, folder)
    rasters = {file.relative_to(folder).as_posix(): file for file in _rasters(files, options)}
    if not rasters:
        raise InputError(f"{path} holds no raster that GDAL can read")
    # A lone file leaves --subdataset to choose among its variables, unless it is what is named.
    if len(rasters) > 1 or _matches(rasters, options.subdataset):
        rasters = {name: rasters[name] for name in _chosen(str(path), rasters, options.subdataset)}
        options = msgspec.structs.replace(options, subdataset=None)
    return [
        _dem(file, f"{name} in {path}", options, new_folder)._replace(files=[path])
        for name, file in rasters.items()
    ]


def _rasters(files: list[Path], options: RasterOptions) -> list[Path]:
    rasters, parts = [], set[Path]()
    for file in files:
        if file.suffix.lower() in _SIDE_FILES + _PREVIEWS or file in parts:
            continue
        if file.suffix.lower() in TYPE_BY_SUFFIX:
            rasters.append(file)
        elif (dataset := open_raster(file, file.name)) is not None:
            with dataset:
                # A header claims every file of its name, even one that is far too short.
                cells = dataset.width * dataset.height
                if dataset.driver not in _WITH_HEADERS or file.stat().st_size >= cells:
                    rasters.append(file)
                # Any one of the files of an ArcInfo grid opens all of it.
                parts.update(map(Path, dataset.files if dataset.driver == "AIG" else ()))
    return rasters or (files if options.given(*RAW_FLAGS) else [])


def _matches(names: Collection[str], pattern: str | None) -> list[str]:
    """Those that a name or a pattern means, with or without their folders."""
    wanted = (pattern or "").lower()
    return [name for name in names if name == pattern] or [
        name
        for name in names
        if any(fnmatch.fnmatchcase(name.lower(), form) for form in (wanted, f"*/{wanted}"))
    ]


def _chosen(name: str, members: Collection[str], pattern: str | None) -> list[str]:
    if chosen := _matches(members, pattern):
        return chosen
    listed = ", ".join(member[-60:] for member in list(members)[:8]) + ", ..." * (len(members) > 8)
    cause = f"has no {pattern[:60]!r}" if pattern else f"holds {len(members)} rasters"
    raise InputError(f"{name} {cause}; choose with --subdataset from {listed}")


def _dem(path: Path, name: str, options: RasterOptions, new_folder: Callable[[], Path]) -> Dem:
    is_raw = path.suffix.lower() in TYPE_BY_SUFFIX
    dataset = open_raster(path, name, _WITH_HEADERS if is_raw else None)
    if dataset is None:
        if path.suffix.lower() in _MODELS:
            raise InputError(
                f"{name} is a kind of level that navcore cannot read; export it as glTF or OBJ"
            )
        headers = [path.parent / f"{stem}.hdr" for stem in (path.stem, path.name)]
        if not options.given(*RAW_FLAGS) and (not is_raw or any(map(os.path.exists, headers))):
            raise InputError(
                f"{name} is not a raster that GDAL can read, or is damaged; "
                "if it is bare numbers with no header, give --raw-type"
            )
        return raw_dem(path, name, options)
    with dataset:
        for flag in options.given(*RAW_FLAGS):
            raise InputError(f"{name} has a header, so {flag} does not apply to it")
        if dataset.count and options.subdataset is None:
            files = _files_of(dataset, path)
            with mended(dataset, name, new_folder) as true:
                return raster_dem(true, path, name, options, files)
        with _subdataset(dataset, name, options.subdataset) as chosen:
            return raster_dem(chosen, path, name, options, _files_of(chosen, path))


def _files_of(dataset: Any, path: Path) -> list[Path]:
    return [Path(file) for file in dataset.files if Path(file).is_file()] or [path]


def _subdataset(dataset: Any, name: str, wanted: str | None) -> Any:
    tags = dataset.tags(ns="SUBDATASETS")
    addresses = [address for key, address in tags.items() if key.endswith("_NAME")]
    # GDAL puts the name of the variable last, but the number of a TIFF's page second.
    place = 1 if dataset.driver == "GTiff" else -1
    by_name = {address.split(":")[place].strip('/"'): address for address in addresses}
    if not by_name:
        variable = dataset.tags(1).get("NETCDF_VARNAME") if dataset.count else None
        if variable is None:
            raise InputError(f"{name} has no {'subdatasets' if dataset.count else 'bands'}")
        by_name = {variable: dataset.name}
    chosen = _chosen(name, by_name, wanted)
    if len(chosen) > 1:
        raise InputError(f"--subdataset means {len(chosen)} of the rasters in {name}; name one")
    try:
        return DatasetReader(by_name[chosen[0]], driver=[dataset.driver, "HDF5Image"])
    except RasterioError:
        raise InputError(f"{chosen[0]} in {name} is not a raster that GDAL can read") from None
