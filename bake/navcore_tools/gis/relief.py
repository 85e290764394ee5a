"""A map as a picture to draw on, with axes in local metres."""

import io
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from navcore import Map
from navcore.arrays import Floats
from navcore.internal.maps import graphs_of
from navcore_bake.files import write_file

Cells = tuple[slice, slice]

_LAND = ListedColormap(colormaps["gist_earth"](np.linspace(0.45, 0.95, 256)))
_MOST_PIXELS = 1500  # along a side
_SUN = np.array([-0.5, 0.5, math.sqrt(0.5)])  # north-west, and 45 degrees up


def cells_in_view(terrain: Map, low: Floats | None = None, high: Floats | None = None) -> Cells:
    """The cells between two local corners, or all, thinned to as many as a picture can show."""
    last = np.array(terrain.shape[::-1]) - 1
    west, south = (0, 0) if low is None else np.clip(low // terrain.cell_size, 0, last)
    east, north = last if high is None else np.clip(high // terrain.cell_size + 1, 0, last)
    step = int(max(east - west, north - south) // _MOST_PIXELS + 1)
    rows = slice(int(last[1] - north), int(last[1] - south) + 1, step)
    return rows, slice(int(west), int(east) + 1, step)


def draw_cells(
    axes: Axes, terrain: Map, cells: Cells, values: NDArray[Any], **style: Any
) -> AxesImage:
    """Draw `values`, one for each of the `cells`, in local metres. `style` goes to `imshow`."""
    (rows, columns), size = cells, terrain.cell_size
    west = (columns.start - columns.step / 2) * size
    north = (terrain.shape[0] - 1 - rows.start + rows.step / 2) * size
    height, width = np.array(values.shape[:2]) * rows.step * size
    return axes.imshow(values, extent=(west, west + width, north - height, north), **style)


def draw_relief(axes: Axes, terrain: Map, cells: Cells) -> AxesImage:
    """Heights in colour, under a hillshade. A colour bar of the result reads in metres."""
    heights = terrain.heights[cells]
    image = draw_cells(axes, terrain, cells, heights, cmap=_LAND)
    east, north = gradients(terrain, cells)
    light = (_SUN[2] - _SUN[0] * east - _SUN[1] * north) / np.sqrt(1 + east**2 + north**2)
    # White on slopes that face the sun, black on the others, and clear on the flat.
    veil = np.empty((*heights.shape, 4))
    veil[..., :3] = (light > _SUN[2])[..., None]
    veil[..., 3] = np.nan_to_num(np.abs(light - _SUN[2])).clip(0, 0.7)
    draw_cells(axes, terrain, cells, veil)
    draw_walls(axes, terrain)
    return image


def draw_walls(axes: Axes, terrain: Map) -> None:
    """Outline the floors of all storeys, and the feet of structures."""
    walls = graphs_of(terrain).shared.bare_ground().walls
    lines = np.column_stack([walls["start"], walls["end"]]).view(float).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(lines), colors="0.2", linewidths=0.5), autolim=False)


def gradients(terrain: Map, cells: Cells) -> tuple[Floats, Floats]:
    """Rise over run to the east and north, from whichever neighbours have ground."""
    padded = np.pad(terrain.heights, 1, constant_values=np.nan)
    here = terrain.heights[cells].astype(np.float64)

    def rise(ahead: NDArray[Any], behind: NDArray[Any]) -> Floats:
        steps = np.array([ahead[cells] - here, here - behind[cells]])
        mean = np.nansum(steps, axis=0) / np.isfinite(steps).sum(axis=0).clip(1)
        return np.where(np.isnan(here), np.nan, mean / terrain.cell_size)

    return rise(padded[1:-1, 2:], padded[1:-1, :-2]), rise(padded[:-2, 1:-1], padded[2:, 1:-1])


def save_picture(figure: Figure, path: Path) -> None:
    write_file(path, png_of(figure, dpi=110))


def png_of(figure: Figure, **settings: Any) -> bytes:
    """Render a figure. `settings` go to `savefig`."""
    with io.BytesIO() as file, warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format="png", **settings)
        return file.getvalue()
