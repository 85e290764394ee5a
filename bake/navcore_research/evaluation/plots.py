"""The figures: the terrain, one query's routes and searches, and work against path cost."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, ListedColormap
from matplotlib.figure import Figure

from navcore.arrays import Floats, Ints
from navcore.internal.maps import Surface
from navcore.internal.search import ProfileGraph
from navcore_research.evaluation.contenders import cell_routes
from navcore_research.evaluation.footprints import expanded_cells
from navcore_research.evaluation.measuring import Result
from navcore_research.evaluation.tables import are_usual, by_contender, column
from navcore_tools.floors import floors_of
from navcore_tools.gis.floor_plans import draw_heights
from navcore_tools.gis.relief import png_of

_MOST_PIXELS, _COST_BINS = 600, 20
_png = partial(png_of, dpi=90)


def draw_all(
    graphs: Mapping[str, ProfileGraph], results: Sequence[Result]
) -> Iterator[tuple[str, bytes]]:
    """The name and content of each PNG."""
    name, graph = next(iter(graphs.items()))
    firsts = [result for result in results if result.map == name]
    # A long route shows more than a middling one.
    query = firsts[0].queries[np.argsort(firsts[0].optimal)[3 * len(firsts[0].optimal) // 4]]
    cost = f"path cost ({graph.profile.unit})"
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        yield "terrain.png", _png(_terrain(graphs))
        yield "routes.png", _png(_routes(graph, firsts, query))
        yield "expanded.png", _png(_searches(graph, firsts, query))
        yield "expansions.png", _png(_trends(results, cost, {"expanded": "nodes expanded"}))
        times = {"total_ms": "ms, with inference", "search_ms": "ms, search alone"}
        yield "time.png", _png(_trends(results, cost, times))


def _terrain(graphs: Mapping[str, ProfileGraph]) -> Figure:
    across = min(len(graphs), 2)
    down = math.ceil(len(graphs) / across)
    figure = Figure(figsize=(8 * across, min(2.5 * down, 400)), layout="constrained")
    for place, (name, graph) in enumerate(graphs.items()):
        ground, elevation, slope = (
            figure.add_subplot(down, 3 * across, 3 * place + part) for part in (1, 2, 3)
        )
        heights, slopes = _heights_and_slopes(graph)
        _shade(ground, graph, name)
        elevation.hist(heights, 40)
        elevation.set(xlabel="elevation (m)", yticks=[])
        slope.hist(np.degrees(np.arctan(slopes)), 30, range=(0, 90))
        slope.set(xlabel="slope (°)", yticks=[])
    return figure


def _heights_and_slopes(graph: ProfileGraph) -> tuple[Floats, Floats]:
    """Of the terrain's cells, or of a level's polygons."""
    if graph.shared.is_level:
        gradients = graph.shared.bare_ground().polygons["gradient"]
        return graph.space.floor_centres()[:, 2], np.abs(gradients)
    heights, size = graph.space.surface.heights, graph.space.surface.cell_size
    rises = np.hypot(*np.gradient(np.pad(heights, 1, "reflect", reflect_type="odd")))
    return heights[np.isfinite(heights)].astype(float), rises[np.isfinite(rises)] / size


def _shade(axes: Axes, graph: ProfileGraph, title: str) -> None:
    if graph.shared.is_level:
        floors = floors_of(graph.shared.bare_ground())
        greys = ListedColormap(colormaps["gray"](np.linspace(0.5, 0.9, 256)))
        draw_heights(axes, floors, floors.centres[:, 2]).set_cmap(greys)
    else:
        _shade_terrain(axes, graph.space.surface)
    axes.set(xticks=[], yticks=[], facecolor="lightblue")  # It shows through holes.
    axes.set_title(title, fontsize=10)


def _shade_terrain(axes: Axes, surface: Surface) -> None:
    (rows, columns), size = surface.heights.shape, surface.cell_size
    step = -(-max(rows, columns) // _MOST_PIXELS)
    heights = np.pad(surface.heights[::step, ::step].astype(float), 1, "edge")
    light = LightSource().hillshade(heights, dx=size * step, dy=size * step)
    extent = -size / 2, (columns - 0.5) * size, -size / 2, (rows - 0.5) * size
    light[np.isnan(heights)] = np.nan
    axes.imshow(light[1:-1, 1:-1], cmap="gray", vmin=-0.5, vmax=1, extent=extent)


def _routes(graph: ProfileGraph, results: Sequence[Result], query: Ints) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    axes = figure.add_subplot()
    _shade(axes, graph, results[0].map)
    # Each is thinner than the last, so that none hides another.
    for result, width in zip(results, np.linspace(7, 1, len(results)), strict=True):
        (route,) = cell_routes(graph, result.contender.method, query[None], threads=1)
        label = f"{result.contender.name}: {route.cost:,.1f} {graph.profile.unit}"
        axes.plot(route.points[:, 0], route.points[:, 1], label=label, linewidth=width)
    _mark_ends(axes, graph, query)
    figure.legend(loc="outside right upper")
    return figure


def _searches(graph: ProfileGraph, results: Sequence[Result], query: Ints) -> Figure:
    down = math.ceil(len(results) / 4)
    figure = Figure(figsize=(14, 3.7 * down), layout="constrained")
    for place, result in enumerate(results):
        axes = figure.add_subplot(down, 4, place + 1)
        cells = expanded_cells(graph, result.contender.method, query)
        _shade(axes, graph, f"{result.contender.name}: {len(cells):,} nodes")
        axes.plot(*graph.points_of(cells)[:, :2].T, "o", markersize=1.6, mew=0)
        _mark_ends(axes, graph, query)
    return figure


def _mark_ends(axes: Axes, graph: ProfileGraph, query: Ints) -> None:
    points = graph.space.centres(query).points
    for point, name in zip(points, ("start", "goal"), strict=True):
        axes.plot(point.real, point.imag, "o", color="C3", markeredgecolor="white")
        axes.annotate(name, (point.real, point.imag), (5, 5), textcoords="offset points")


def _trends(results: Sequence[Result], cost: str, responses: Mapping[str, str]) -> Figure:
    """Plot each response against path cost, as means in bins that hold equal numbers of paths."""
    figure = Figure(figsize=(3.5 + 6 * len(responses), 5), layout="constrained")
    for place, (response, label) in enumerate(responses.items()):
        axes = figure.add_subplot(1, len(responses), place + 1, xlabel=cost, ylabel=label)
        for name, group in by_contender(results).items():
            costs, values = column(group, "costs"), column(group, response)
            costs, values = costs[are_usual(costs)], values[are_usual(costs)]
            bins = np.array_split(np.argsort(costs), min(_COST_BINS, len(costs)))
            points = [(np.median(costs[rows]), values[rows].mean()) for rows in bins]
            axes.plot(*np.transpose(points), marker=".", label=None if place else name)
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.yaxis.set_minor_formatter("")
    figure.legend(loc="outside right upper")
    return figure
