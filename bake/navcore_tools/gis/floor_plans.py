"""A level seen from above, for the pictures of `navcore route` and `navcore info`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.tri import Triangulation
from numpy.typing import NDArray
from scipy.spatial import KDTree

from navcore import Map
from navcore.arrays import Floats
from navcore.internal.floors import KINDS
from navcore.internal.maps import as_points, profile_graph, space_of
from navcore_tools.floors import Floors, bare_floors, extent_of, floors_by_region
from navcore_tools.gis.relief import draw_walls, save_picture

_STOREYS = ListedColormap(colormaps["viridis"](np.linspace(0.25, 1, 256)))
_LINK_INKS = "#1446a0", "#008b5b", "#d1202f", "#8e2bb0", "#f07f00"
_MOST_SAMPLES = 100_000  # along routes


def draw_floors_under(axes: Axes, level: Map, tracks: Sequence[Floats]) -> Collection:
    """Draw a level's floors. Where they overlap, the one nearest these (N, 3) tracks shows."""
    floors = bare_floors(level)
    if not tracks:
        return draw_heights(axes, floors, floors.centres[:, 2])
    starts, ends = (np.vstack([line[part] for line in tracks]) for part in (np.s_[:-1], np.s_[1:]))
    shares = np.linspace(0, 1, np.clip(_MOST_SAMPLES // max(len(starts), 1), 2, 50))[:, None, None]
    samples = np.vstack([*tracks, *(starts + shares * (ends - starts))])
    is_walked = np.isin(
        floors.nodes, space_of(level).locate(as_points(samples), samples[:, 2]).nodes
    )
    distances = KDTree(samples).query(floors.centres)[0]
    return draw_heights(axes, floors, np.where(is_walked, 0, -distances))


def draw_level(path: Path, level: Map, profiles: Sequence[str]) -> None:
    """The highest and lowest floors, the links, doors and marks, and each profile's regions."""
    floors, (width, depth, _) = bare_floors(level), np.ptp(extent_of(level), axis=0)
    heights = floors.centres[:, 2]
    count = math.ceil((3 + len(profiles)) / 2)
    height = 5.5 * min(max(depth / width, 0.3), 1.4) + 0.8
    figure = Figure(figsize=(13, height * count), layout="constrained")
    highest, lowest, fittings, *others = figure.subplots(count, 2).ravel()
    for axes, title, rank in (
        (highest, "Highest floor", heights),
        (lowest, "Lowest floor", -heights),
    ):
        figure.colorbar(draw_heights(axes, floors, rank), ax=axes, label="m", shrink=0.8)
        axes.set_title(title)
    _draw_fittings(fittings, level, floors)
    for axes, profile in zip(others, profiles, strict=False):
        _draw_regions(axes, level, profile)
    for axes in others[len(profiles) :]:
        axes.remove()
    figure.supxlabel("Axes in local metres. White has no floor.", fontsize=9)
    save_picture(figure, path)


def draw_heights(axes: Axes, floors: Floors, rank: Floats) -> Collection:
    """Floors in the colours of their heights. Where they overlap, the highest `rank` shows."""
    heights = floors.corners[..., 2]
    low, high = heights.min(), max(heights.max(), heights.min() + 1)
    return _draw_floors(axes, floors, heights, rank, cmap=_STOREYS, vmin=low, vmax=high)


def _draw_floors(
    axes: Axes, floors: Floors, values: NDArray[Any], rank: NDArray[Any], **style: Any
) -> Collection:
    """Draw (N, 3) values, one for each corner of each triangle, in order of rank."""
    x, y, _ = floors.corners.reshape(-1, 3).T
    triangles = np.arange(len(x)).reshape(-1, 3)[np.argsort(rank, kind="stable")]
    axes.set_aspect("equal")
    return axes.tripcolor(
        Triangulation(x, y, triangles), values.ravel(), shading="gouraud", **style
    )


def _draw_fittings(axes: Axes, level: Map, floors: Floors) -> None:
    image = draw_heights(axes, floors, floors.centres[:, 2])
    image.set_cmap(ListedColormap(colormaps["gray"](np.linspace(0.7, 0.92, 256))))
    draw_walls(axes, level)
    links = level.links
    for kind, ink in zip(KINDS, _LINK_INKS, strict=True):
        if ends := [(start[:2], end[:2]) for name, start, end in links if name == kind]:
            here, there = np.array(ends).transpose(1, 2, 0)
            axes.quiver(
                *here,
                *(there - here),
                color=ink,
                angles="xy",
                scale_units="xy",
                scale=1,
                width=0.003,
            )
            axes.plot(*here, ".", color=ink, markersize=4, label=f"{kind}: {len(ends):,}")
    for number, door in enumerate(level.doors.values()):
        (x, y, _), (width, depth, _) = door.centre, door.size
        label = "" if number else f"doors: {len(level.doors):,}"
        corner = x - width / 2, y - depth / 2
        axes.add_patch(Rectangle(corner, width, depth, color="#6b3e12", alpha=0.7, label=label))
    if marks := [point[:2] for _, point in level.marks]:
        axes.plot(*np.array(marks).T, "k+", markersize=5, label=f"marks: {len(marks):,}")
    if has_any := bool(links or marks or level.doors):
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_title("Links, doors and marks" + ("" if has_any else ": none"))


def _draw_regions(axes: Axes, level: Map, profile: str) -> None:
    graph = profile_graph(level, profile)
    floors, regions = floors_by_region(graph)
    inks = ListedColormap([*colormaps["Set1"](range(8)), "0.8"])
    values = np.where(regions == 0, 8, regions % 8)
    # What is cut off shows through whatever is above it.
    _draw_floors(axes, floors, values.repeat(3), regions != 0, cmap=inks, vmin=-0.5, vmax=8.5)
    title = f"Regions, {profile}: {graph.info.graph.regions:,}; the largest is grey"
    axes.set_title(title, parse_math=False)
