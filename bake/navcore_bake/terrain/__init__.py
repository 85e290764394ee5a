"""From a raster on disk to a grid of square cells in metres, and a mesh of it."""
