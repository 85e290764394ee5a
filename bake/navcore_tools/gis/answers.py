"""What each `navcore export` for a GIS works out, and the files that it writes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import navcore
from navcore import InputError
from navcore.arrays import Bools, Floats
from navcore.internal.maps import Places, manifest_of, profile_graph
from navcore.internal.search import NO_NODE
from navcore.progress import progress_bar
from navcore.storage.manifest import TerrainInfo
from navcore_bake.texts.output import write_table
from navcore_tools.gis import analyses, sight
from navcore_tools.gis.cells import costs_by_cell
from navcore_tools.gis.geography import info_of
from navcore_tools.gis.isochrone_levels import IsochroneLevel, costs_in
from navcore_tools.gis.options import (
    GEOJSON,
    GEOTIFF,
    HideFrom,
    PointSource,
    SightOptions,
    protect_inputs,
)
from navcore_tools.gis.sites import Locator, Sites

# A label for each cell, and the properties of the area of each label above 0.
Labelled = tuple[NDArray[Any], Callable[[int], Mapping[str, object]]]


class GisExport:
    """The options that the GIS exports share, with the map open and the points placed on it."""

    def __init__(
        self,
        map_path: Path,
        starts: Sequence[PointSource],
        outputs: Sequence[Path],
        crs: str | None,
        snap: float | None,
        goals: Sequence[PointSource] = (),
        profile: str | None = None,
        hiding: HideFrom | None = None,
        needs_grid: bool = True,
        on_foot: bool = True,
    ) -> None:
        terrain = navcore.load(map_path)
        if needs_grid and terrain.is_level:
            raise InputError(
                f"{map_path} is a level, and this export needs terrain's grid; "
                "a level has `export matrix` and `export mesh`"
            )
        inputs = map_path, *starts, *goals, *(hiding.observers if hiding else ())
        protect_inputs(outputs, inputs, manifest_of(terrain).sources)
        self.outputs, locator = outputs, Locator(terrain, crs, snap)
        self.starts, self.goals = locator.locate(starts, "--from"), locator.locate(goals, "--to")
        self.locator = locator
        if hiding:
            sight.hide(locator, hiding, profile)
        self.graph = profile_graph(terrain, profile)  # Only now, since an edit replaces it.
        self.unit = self.graph.profile.unit
        for sites in (self.starts, self.goals) if on_foot else ():
            sites.nodes[:] = self.places_of(sites).nodes

    @property
    def info(self) -> TerrainInfo:
        return info_of(self.locator.terrain)

    def places_of(self, sites: Sites) -> Places:
        """As for a route: the nearest ground that the profile may use, or NO_NODE."""
        return self.graph.enter(self.graph.space.snap(sites.points, self.locator.snap, "point"))

    @property
    def sources(self) -> tuple[Sites, bool]:
        """The points of whichever of --from and --to was given, and whether it was --to."""
        sites, backwards = (self.starts, False) if self.starts.names else (self.goals, True)
        if (sites.nodes == NO_NODE).all():
            raise InputError(f"there is nothing to export{self.barred}")
        return sites, backwards

    @property
    def barred(self) -> str:
        """A clause for messages about the points on ground that the profile cannot use, or ""."""
        names, nodes = self.starts.names + self.goals.names, (self.starts.nodes, self.goals.nodes)
        lost = np.flatnonzero(np.concatenate(nodes) == NO_NODE)
        if not len(lost):
            return ""
        others = f" and {len(lost) - 1:,} more" if len(lost) > 1 else ""
        return (
            f"; {self.graph.profile.name} is barred from the ground at {names[lost[0]]!r}{others}, "
            "and --snap looks further"
        )

    @property
    def ends(self) -> tuple[Sites, Sites]:
        """The starts and the goals. Without goals, the starts serve as both."""
        return self.starts, self.goals if self.goals.names else self.starts

    def field(self, sites: Sites, backwards: bool) -> Floats:
        return costs_by_cell(self.graph, sites.nodes, backwards)

    def write(self, writers: Mapping[tuple[str, ...], Callable[[Path], None]], gist: str) -> None:
        """Write each output with the writer for its suffix, and print `gist`."""
        for path in self.outputs:
            next(write for kind, write in writers.items() if path.suffix.lower() in kind)(path)
        click.echo(f"wrote {', '.join(map(str, self.outputs))}: {gist}{self.barred}")

    def write_raster(self, path: Path, values: NDArray[Any], name: str, **details: Any) -> None:
        from navcore_tools.gis.geotiff import write_geotiff

        description = f"{name}, {self.graph.profile.name}"
        write_geotiff(path, self.info, values.reshape(self.info.shape), description, **details)

    def write_areas(self, path: Path, rasters: Iterable[Labelled]) -> None:
        from navcore_tools.gis.geojson import areas, write_geojson

        features = (
            (area, {**describe(label), "area": round(area.area, 3)})
            for labels, describe in rasters
            for label, area in areas(self.info, labels.reshape(self.info.shape)).items()
        )
        write_geojson(path, self.info, features)


def cost(export: GisExport) -> None:
    field, unit = export.field(*export.sources), export.unit
    reached = np.isfinite(field)
    export.write(
        {GEOTIFF: lambda path: export.write_raster(path, field, "cost", unit=unit)},
        f"costs up to {field.max(where=reached, initial=0):,.1f} {unit}, "
        f"over {reached.sum() / export.info.ground_cells:.1%} of the ground",
    )


def isochrones(export: GisExport, levels: Sequence[IsochroneLevel]) -> None:
    unit = export.unit
    steps = costs_in(levels, unit)
    field = export.field(*export.sources)
    steps = steps or _round_levels(field)

    def raster(path: Path) -> None:
        bands = np.array([*steps, np.nan])[np.searchsorted(steps, field)]
        export.write_raster(path, bands, "isochrones", unit=unit)

    def within(level: float) -> Labelled:
        return field <= level, lambda _: {"cost": level, "unit": unit}

    # The largest comes first, so that a GIS draws the others on top of it.
    export.write(
        {GEOTIFF: raster, GEOJSON: lambda path: export.write_areas(path, map(within, steps[::-1]))},
        f"isochrones at {', '.join(f'{level:g}' for level in steps)} {unit}",
    )


def allocation(export: GisExport) -> None:
    (names, _, nodes), backwards = export.sources
    numbers = analyses.allocation(export.graph, nodes, backwards)
    legend = {f"source_{number}": name for number, name in enumerate(names, 1)}
    zones = numbers, lambda number: {"source": number, "name": names[number - 1]}
    placed = nodes[nodes != NO_NODE].tolist()
    shared = len(placed) - len(set(placed))
    export.write(
        {
            GEOTIFF: lambda path: export.write_raster(
                path, numbers, "nearest source", nodata=0, tags=legend
            ),
            GEOJSON: lambda path: export.write_areas(path, [zones]),
        },
        f"the areas of {len(placed) - shared:,} sources"
        + (f"; {shared:,} more share a cell with an earlier one, and have none" if shared else ""),
    )


def density(export: GisExport) -> None:
    starts, goals = export.ends
    with progress_bar() as report:
        counts = analyses.density(export.graph, starts.nodes, goals.nodes, report)
    counts[np.isnan(export.locator.terrain.heights).ravel()] = -1
    tracks = counts, lambda count: {"routes": count}
    export.write(
        {
            GEOTIFF: lambda path: export.write_raster(path, counts, "routes", nodata=-1),
            GEOJSON: lambda path: export.write_areas(path, [tracks]),
        },
        f"up to {counts.max():,} routes through a cell",
    )


def matrix(export: GisExport) -> None:
    starts, goals = export.ends
    with progress_bar() as report:
        places = export.places_of(starts), export.places_of(goals)
        costs = analyses.matrix(export.graph, *places, report)

    def table(path: Path) -> None:
        rows = ([name, *row.tolist()] for name, row in zip(starts.names, costs, strict=True))
        write_table(path, ["from", *goals.names], rows)

    export.write(
        {(".csv",): table},
        f"costs in {export.unit} from {len(costs):,} points to {len(goals.names):,}, "
        f"with {np.isinf(costs).sum():,} pairs out of reach",
    )


def viewshed(export: GisExport, sight_params: SightOptions) -> None:
    counts = sight.viewshed(export.locator, export.starts.points, sight_params)
    counts[np.isnan(export.locator.terrain.heights)] = -1
    _write_sight(export, counts > 0, counts, "observers who see it", nodata=-1)


def exposure(export: GisExport, sight_params: SightOptions, factor: float) -> None:
    factor = sight.checked_factor(factor)
    seen = sight.viewshed(export.locator, export.starts.points, sight_params) > 0
    factors = np.where(seen, np.float32(factor), np.float32(1))
    factors[np.isnan(export.locator.terrain.heights)] = np.nan
    _write_sight(export, seen, factors, "cost factor")


def _write_sight(
    export: GisExport, seen: Bools, values: NDArray[Any], name: str, nodata: int | None = None
) -> None:
    from navcore_tools.gis.geotiff import write_geotiff

    export.write(
        {GEOTIFF: lambda path: write_geotiff(path, export.info, values, name, nodata=nodata)},
        f"{seen.sum() / export.info.ground_cells:.1%} of the ground is in view",
    )


def _round_levels(field: Floats) -> list[float]:
    """Up to ten even steps. They leave out the dearest cells, which may lie behind cliffs."""
    most = float(np.quantile(field[np.isfinite(field)], 0.95)) or 1.0
    power = 10.0 ** math.floor(math.log10(most / 10))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if most <= 10 * power * factor)
    return [float(f"{step * count:.3g}") for count in range(1, math.ceil(most / step) + 1)]
