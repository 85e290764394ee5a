"""Draws the demo: routes over the whole map, the crowd's routes, and its detours from close by."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LightSource, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from navcore import AgentState, Route
from navcore.arrays import Floats, Floats32
from navcore.jacksboro import CREDIT
from navcore_bridge.demo.march import STEP_SECONDS, March

_ROUTE, _DETOUR, _INK = "#1446a0", "#e4572e", "#141414"
_LAND = ListedColormap(colormaps["gist_earth"](np.linspace(0.42, 0.95, 256)))
_CLOSE_UP = 75.0  # metres from the wall's centre to the frame


def draw(
    path: Path, heights: Floats32, cell_size: float, long_routes: Sequence[Route], march: March
) -> None:
    figure = Figure(figsize=(16, 8.4), layout="constrained")
    panels = figure.subplot_mosaic([["map", "walk"], ["map", "wall"]], height_ratios=[1, 1.35])
    for axes in panels.values():
        _hillshade(axes, heights, cell_size)
    low, high = march.tracks.min(axis=(0, 1)) - 45, march.tracks.max(axis=(0, 1)) + 45
    _draw_map(panels["map"], long_routes, low, high)
    _draw_walk(panels["walk"], heights, cell_size, march, low, high)
    _draw_wall(panels["wall"], march)
    figure.supxlabel(f"{CREDIT} Axes in local metres.", fontsize=9)
    figure.savefig(path, dpi=110, bbox_inches="tight")


def _hillshade(axes: Axes, heights: Floats32, size: float) -> None:
    ground = np.nan_to_num(heights, nan=float(np.nanmin(heights)))
    light = LightSource(azdeg=315, altdeg=45)
    colours = light.shade(ground, _LAND, blend_mode="soft", vert_exag=1.5, dx=size, dy=size)
    colours[..., 3] = 0.8 * np.isfinite(heights)
    north, east = (np.array(heights.shape) - 0.5) * size
    axes.imshow(colours, extent=(-size / 2, east, -size / 2, north), interpolation="bicubic")
    axes.tick_params(labelsize=8)


def _draw_routes(axes: Axes, routes: Sequence[Route], width: float, alpha: float) -> None:
    lines = [route.points[:, :2] for route in routes]
    planned = LineCollection(lines, colors=_ROUTE, linewidths=width, alpha=alpha, label="route")
    axes.add_collection(planned, autolim=False)


def _draw_map(axes: Axes, routes: Sequence[Route], low: Floats, high: Floats) -> None:
    _draw_routes(axes, routes, 1.1, 0.9)
    width, height = high - low
    axes.add_patch(Rectangle(tuple(low), width, height, fill=False, color=_DETOUR, lw=2, zorder=3))
    axes.set_title(f"{len(routes)} routes on foot from the box, which is shown on the right")


def _draw_walk(
    axes: Axes, heights: Floats32, size: float, march: March, low: Floats, high: Floats
) -> None:
    rows, columns = heights.shape
    levels = np.arange(0, np.nanmax(heights), 10)
    x, y = np.arange(columns) * size, np.arange(rows)[::-1] * size
    axes.contour(x, y, heights, levels, colors=_INK, linewidths=0.4, alpha=0.4)
    _draw_routes(axes, march.routes[::4], 0.5, 0.35)
    axes.fill(*march.wall.T, color=_INK, zorder=3)
    axes.plot(*march.tracks[0].T, ".", markersize=1, color="white", zorder=3)
    axes.plot(*march.tracks[-1].T, ".", markersize=1, color=_INK, zorder=3)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_title(f"{len(march.routes):,} agents from white to black, and a wall; contours 10 m")


def _draw_wall(axes: Axes, march: March) -> None:
    x, y = centre = march.wall.mean(axis=0)
    _draw_routes(axes, march.routes[::9], 0.6, 0.5)
    tracks = list(march.tracks[:, ::9].swapaxes(0, 1))
    walked = LineCollection(tracks, colors=_DETOUR, linewidths=0.7, alpha=0.7, label="walked")
    axes.add_collection(walked, autolim=False)
    nearby = np.abs(march.tracks[..., 0] - centre[0]) < 30
    busiest = int((nearby & (march.states == AgentState.AVOIDING)).sum(axis=1).argmax())
    label = f"agents at {busiest * STEP_SECONDS:.0f} s"
    axes.plot(*march.tracks[busiest].T, ".", markersize=2, color=_INK, zorder=3, label=label)
    axes.fill(*march.wall.T, color=_INK, zorder=3)
    axes.set(xlim=(x - 1.7 * _CLOSE_UP, x + 1.7 * _CLOSE_UP), ylim=(y - _CLOSE_UP, y + _CLOSE_UP))
    axes.legend(loc="lower left", fontsize=8, markerscale=3)
    axes.set_title("The Q-table steers them round the wall and back to their routes")
