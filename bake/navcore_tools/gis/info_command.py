"""`navcore info`."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

import navcore
from navcore.cli.options import device_option
from navcore_bake.messages import printable
from navcore_bake.summary import describe
from navcore_tools.gis import options

if TYPE_CHECKING:
    from navcore.storage.manifest import BodyInfo, LevelInfo, Manifest, TerrainInfo


@click.command(short_help="Describe a baked map, and draw it.")
@options.map_argument
@options.output_option(".png", required=False)
@click.option(
    "--profile",
    "profiles",
    metavar="NAME",
    multiple=True,
    help="A profile whose cost and regions are drawn.  [default: all]",
)
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print the description as JSON.")
def info(
    map_path: Path, outputs: tuple[Path, ...], profiles: tuple[str, ...], device: str, as_json: bool
) -> None:
    """Describe a baked map, and draw its ground or floors, and its regions."""
    from navcore.internal.maps import graphs_of, manifest_of

    terrain = navcore.load(map_path, device=device)
    manifest = manifest_of(terrain)
    options.protect_inputs(outputs, [map_path], manifest.sources)
    drawn = graphs_of(terrain).chosen(profiles or None)
    for path in outputs:
        from navcore_tools.gis.pictures import draw_map

        draw_map(path, terrain, drawn)
    if as_json:
        click.echo(_as_json(terrain, manifest))
    else:
        lines = describe(manifest), *_fittings(terrain), f"inference {terrain.provider}"
        click.echo("\n".join(lines))


def _fittings(level: "navcore.Map") -> list[str]:
    def tally(kinds: list[str]) -> list[str]:
        return [f"{count:,} {kind}" for kind, count in Counter(kinds).most_common()]

    lists = {
        "links": tally([kind for kind, *_ in level.links]),
        "doors": list(level.doors),
        "marks": tally([kind for kind, _ in level.marks]),
    }
    return [printable(f"{title:<10}{', '.join(items)}") for title, items in lists.items() if items]


def _fields(manifest: "Manifest") -> dict[str, object]:
    parts = manifest.terrain, manifest.floorplan
    return {
        "is_level": manifest.level is not None,
        "cell_size": manifest.cell_size,
        "source_crs": manifest.georeference.source_crs,
        "crs": manifest.georeference.grid_crs,
        "sources": manifest.sources,
        "notes": [note for part in parts if part for note in part.notes],
        "profiles": [
            {
                "name": info.profile.name,
                "unit": info.profile.unit,
                "regions": info.graph.regions,
                "planner": info.auto,
                "models": list(info.models),
            }
            for info in manifest.profiles
        ],
    }


def _grid(terrain: "TerrainInfo") -> dict[str, object]:
    from navcore_tools.gis.geography import bounds_in_degrees, grid_transform

    return {
        "shape": terrain.shape,
        "ground_cells": terrain.ground_cells,
        "height_range": terrain.height_range,
        "transform": grid_transform(terrain),
        "bounds": bounds_in_degrees(terrain),
    }


def _level(level: "navcore.Map", about: "LevelInfo") -> dict[str, object]:
    from navcore_tools.floors import extent_of

    extent, doors = extent_of(level), level.doors.items()
    return {
        "shape": None,
        "ground_cells": len(level.nodes),
        "height_range": extent[:, 2].tolist(),
        "transform": None,
        "bounds": None,
        "extent": extent.tolist(),
        "up": about.up,
        "scale": about.scale,
        "doors": [{"name": name, "centre": box.centre, "size": box.size} for name, box in doors],
        "marks": [{"kind": kind, "point": point} for kind, point in level.marks],
    }


def _floors(level: "navcore.Map", body: "BodyInfo") -> dict[str, object]:
    import msgspec

    return {
        "body": msgspec.structs.asdict(body),
        "links": [{"kind": kind, "start": start, "end": end} for kind, start, end in level.links],
    }


def _as_json(terrain: "navcore.Map", manifest: "Manifest") -> str:
    fields, level, plan = _fields(manifest), manifest.level, manifest.floorplan
    if manifest.terrain:
        fields |= _grid(manifest.terrain)
    if level:
        fields |= _level(terrain, level)
    if plan:
        fields |= _floors(terrain, level.body if level else plan.voxels.body)
    return json.dumps(fields | {"provider": terrain.provider})
