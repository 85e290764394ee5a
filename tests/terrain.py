"""Generated terrain, and ways to place things on it."""

import numpy as np
import rasterio
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

ALL_PROFILES = ("length", "tobler", "langmuir", "adult")


def write_dem(path, values, size=10.0, crs="EPSG:32611", transform=None, **options):
    bands = values.reshape(-1, *values.shape[-2:])
    transform = transform or rasterio.Affine(size, 0, 400_000, 0, -size, 3_800_000)
    count, rows, columns = bands.shape
    with rasterio.open(
        path, "w", "GTiff", columns, rows, count, crs, transform, values.dtype, **options
    ) as dataset:
        dataset.write(bands)
    return path


def hills(rows, columns, seed, relief=12.0, smoothness=4.0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(rows, columns)), smoothness)
    return (50 + relief * noise / noise.std()).astype(np.float32)


@st.composite
def random_terrain(draw):
    """Heights for 10 m cells: from dead flat to cliffs, and from whole to riddled with holes."""
    rows, columns = draw(st.integers(1, 18)), draw(st.integers(2, 18))
    seed = draw(st.integers(0, 2**31))
    relief, holes = draw(st.sampled_from([0, 1, 4, 15])), draw(st.sampled_from([0, 0.1, 0.35]))
    random = np.random.default_rng(seed)
    heights = hills(rows, columns, seed, relief, smoothness=0.7) - 55
    heights = np.round(heights) if draw(st.booleans()) else heights
    heights[random.random(heights.shape) < holes] = np.nan
    heights[0, 0] = 0
    return heights, random


def centres(terrain, nodes):
    """The local points of cells, numbered row by row from the north-west."""
    row, column = np.divmod(nodes, terrain.shape[1])
    return np.stack([column, terrain.shape[0] - 1 - row], axis=-1) * terrain.cell_size


def ground_nodes(terrain, random, count):
    return random.choice(np.flatnonzero(np.isfinite(terrain.heights)), count)


def ground_points(terrain, random, count):
    jitter = random.uniform(-0.499, 0.499, (count, 2)) * terrain.cell_size
    return centres(terrain, ground_nodes(terrain, random, count)) + jitter


def is_on_ground(terrain, points):
    east, north = np.floor(np.asarray(points)[..., :2] / terrain.cell_size + 0.5).astype(int).T
    padded = np.pad(np.isfinite(terrain.heights)[::-1], 1)
    return padded[north + 1, east + 1].T


def formation(columns, rows, spacing, centre):
    places = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2)
    return (places - places.mean(axis=0)) * spacing + centre


def densely(points, count=400):
    """Many points along a polyline."""
    shares = np.linspace(0, 1, count)[:, None, None]
    return (points[:-1] * (1 - shares) + points[1:] * shares).reshape(-1, points.shape[1])


def nodes_at(terrain, points):
    east, north = np.round(np.asarray(points)[..., :2] / terrain.cell_size).astype(int).T
    return (terrain.shape[0] - 1 - north) * terrain.shape[1] + east


def mirrored(heights, side):
    """A square of any size, from a DEM and its reflections."""
    short = [(0, max(side - count, 0)) for count in heights.shape]
    return np.ascontiguousarray(np.pad(heights, short, "reflect")[:side, :side])


def costs_of(graph):
    """All of a terrain graph's arc costs, by row and column."""
    graph.costs.load_all()
    return graph.costs.array
