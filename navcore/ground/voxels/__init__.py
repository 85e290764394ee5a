"""From triangles to floors, tile by tile: voxels, regions, outlines and links."""
