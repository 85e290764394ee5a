"""The Jacksboro fault in Tennessee: USGS elevations, from matplotlib's sample data."""

from pathlib import Path

import matplotlib
import numpy as np
import rasterio

CREDIT = "Jacksboro fault, Tennessee. Elevations: U.S. Geological Survey, as shipped by matplotlib."


def write_dem(path: Path, rows: slice = slice(0, None), columns: slice = slice(0, None)) -> None:
    """Save the DEM, or a part of it, as a GeoTIFF in degrees."""
    with np.load(Path(matplotlib.get_data_path(), "sample_data/jacksboro_fault_dem.npz")) as sample:
        heights, across, down = sample["elevation"], float(sample["dx"]), float(sample["dy"])
        # The sample's "ymin" is the edge of its first row, which is the northern one.
        west, north = float(sample["xmin"]), float(sample["ymin"])
    west, north = west + columns.start * across, north - rows.start * down
    transform, part = rasterio.Affine(across, 0, west, 0, -down, north), heights[rows, columns]
    height, width = part.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, "EPSG:4326", transform, "int16"
    ) as dem:
        dem.write(part, 1)
