"""The pictures that `navcore route` and `navcore info` draw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from navcore import Map
from navcore.arrays import Floats
from navcore.internal.maps import COLUMNS, ROWS, graphs_of, profile_graph
from navcore.internal.search import ProfileGraph, TerrainGraph
from navcore_tools.gis.cells import labels_by_cell
from navcore_tools.gis.floor_plans import draw_floors_under, draw_level
from navcore_tools.gis.geography import metres_along
from navcore_tools.gis.journeys import Journey
from navcore_tools.gis.relief import (
    Cells,
    cells_in_view,
    draw_cells,
    draw_relief,
    gradients,
    save_picture,
)

_INKS = "#d1202f", "#1446a0", "#111111", "#8e2bb0", "#f07f00", "#008b8b", "#e0479e", "#6b3e12"


def draw_routes(path: Path, terrain: Map, journeys: Sequence[Journey]) -> None:
    """The ground round the routes, above their elevation profiles."""
    found = [journey for journey in journeys if len(journey.route.points)]
    routes = [journey.route.points for journey in found]
    figure = Figure(figsize=(10, 10), layout="constrained")
    plan, side = figure.subplots(2, height_ratios=[3, 1])
    image = (
        draw_floors_under(plan, terrain, routes)
        if terrain.is_level
        else draw_relief(plan, terrain, _cells_round(terrain, found))
    )
    figure.colorbar(image, ax=plan, label="height (m)", shrink=0.7)
    inks = [_INKS[place % len(_INKS)] for place in range(len(found))]
    width = 2.0 if len(found) <= len(_INKS) else 0.7
    tracks = [points[:, :2] for points in routes]
    climbs = [np.column_stack([metres_along(points), points[:, 2]]) for points in routes]
    for axes, lines in (plan, tracks), (side, climbs):
        axes.add_collection(LineCollection(lines, colors=inks or None, linewidths=width))
        _mark_links(axes, found, lines)
    side.autoscale()
    for end, marker in (0, "o"), (-1, "s"):
        ends = np.array([track[end] for track in tracks]).reshape(-1, 2)
        plan.plot(*ends.T, marker, color="white", markeredgecolor="black", markersize=3 * width + 1)
    if 1 < len(found) <= len(_INKS):
        for journey, ink in zip(found, inks, strict=True):
            # Otherwise matplotlib takes $ for mathematics, and hides a label that begins with _.
            plan.plot([], color=ink, label=" " + journey.title[:60].replace("$", r"\$"))
        plan.legend(fontsize=9)
    many = (
        f"{len(found):,} of {len(journeys):,} routes, from circles to squares, "
        f"planner {journeys[0].planner}"
    )
    figure.suptitle(journeys[0].summary if len(journeys) == 1 else many, fontsize=11, wrap=True)
    plan.set(xlabel="local x (m)", ylabel="local y (m)")
    side.set(xlabel="distance (m)", ylabel="height (m)")
    side.grid(alpha=0.3)
    save_picture(figure, path)


def _mark_links(axes: Axes, journeys: Sequence[Journey], lines: Sequence[Floats]) -> None:
    """Draw the links that routes take as dashes, and name them if there is only one route."""
    for journey, line in zip(journeys, lines, strict=True):
        for at, kind in journey.links.items():
            axes.plot(*line[at : at + 2].T, color="white", linestyle=(0, (2, 2)), linewidth=2.2)
            if len(journeys) == 1:
                box = {"color": "white", "alpha": 0.7, "pad": 1}
                middle = tuple(line[at : at + 2].mean(axis=0))
                axes.annotate(kind, middle, (6, 6), textcoords="offset points", bbox=box)


def draw_map(path: Path, terrain: Map, profiles: Sequence[str]) -> None:
    """Height and slope, and under them the cost and regions of each profile."""
    if terrain.is_level:
        draw_level(path, terrain, profiles)
        return
    cells, (rows, columns) = cells_in_view(terrain), terrain.shape
    height = 5 * min(max(rows / columns, 0.3), 1.4) + 0.8
    figure = Figure(figsize=(13, height * (1 + len(profiles))), layout="constrained")
    (relief, steepness), *panels = figure.subplots(1 + len(profiles), 2)
    figure.colorbar(draw_relief(relief, terrain, cells), ax=relief, label="m")
    slopes = np.degrees(np.arctan(np.hypot(*gradients(terrain, cells))))
    most = max(np.nanmax(slopes, initial=0), 1)
    image = draw_cells(steepness, terrain, cells, slopes, cmap="YlOrRd", vmin=0, vmax=most)
    figure.colorbar(image, ax=steepness, label="degrees")
    relief.set_title("Height")
    steepness.set_title("Slope")
    for (costs, regions), profile in zip(panels, profiles, strict=True):
        _draw_costs(costs, terrain, cells, graphs_of(terrain).baked(profile))
        _draw_regions(regions, terrain, cells, profile_graph(terrain, profile))
    figure.supxlabel("Axes in local metres. White has no ground.", fontsize=9)
    save_picture(figure, path)


def _cells_round(terrain: Map, journeys: Sequence[Journey]) -> Cells:
    if not journeys:
        return cells_in_view(terrain)
    points = np.concatenate([journey.route.points[:, :2] for journey in journeys])
    low, high = points.min(axis=0), points.max(axis=0)
    half = max(*((high - low) / (4, 3)), 10 * terrain.cell_size) * np.array([2.4, 1.8])
    return cells_in_view(terrain, (low + high) / 2 - half, (low + high) / 2 + half)


def _draw_costs(axes: Axes, terrain: Map, cells: Cells, graph: ProfileGraph) -> None:
    assert isinstance(graph, TerrainGraph)
    arcs = graph.costs.whole().reshape(*graph.shape, -1)[cells]
    runs = np.hypot(ROWS, COLUMNS)[: arcs.shape[-1]] * terrain.cell_size
    is_open = np.isfinite(arcs)
    ways = is_open.sum(axis=-1)
    rates = np.where(ways, (arcs / runs).sum(axis=-1, where=is_open) / ways.clip(1), np.nan)
    # A few cliffs would leave the rest of the map one colour.
    low, high = np.nanquantile(rates, (0, 0.99)) if ways.any() else (1, 1)
    scale = LogNorm(low, max(high, 1.1 * low))
    image = draw_cells(axes, terrain, cells, rates, cmap="viridis", norm=scale)
    shut = np.where((ways == 0) & np.isfinite(terrain.heights[cells]), 0, np.nan)
    draw_cells(axes, terrain, cells, shut, cmap="gray", vmin=0, vmax=1)
    bar = axes.figure.colorbar(image, ax=axes, label=f"{graph.profile.unit} per m", extend="max")
    bar.ax.set_yticks(ticks := np.geomspace(*image.get_clim(), 5), [f"{x:.3g}" for x in ticks])
    bar.minorticks_off()
    title = f"Mean cost of leaving a cell, {graph.profile.name}; black is impassable"
    axes.set_title(title, parse_math=False)


def _draw_regions(axes: Axes, terrain: Map, cells: Cells, graph: ProfileGraph) -> None:
    regions = labels_by_cell(graph, graph.reach.regions(), missing=-1)
    count, regions = len(np.unique(regions[regions >= 0])), regions[cells]
    largest = np.bincount(regions[regions >= 0], minlength=1).argmax()
    colours = colormaps["Set1"](regions % 8)
    colours[regions == largest], colours[regions < 0] = (0.8, 0.8, 0.8, 1), (0, 0, 0, 1)
    colours[np.isnan(terrain.heights[cells])] = 1
    draw_cells(axes, terrain, cells, colours)
    title = f"Regions, {graph.profile.name}: {count:,}; the largest is grey"
    axes.set_title(title, parse_math=False)
