"""The search graph of ground that has polygons: a navmesh, laid over the grid if there is one."""
