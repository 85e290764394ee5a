"""Cuts floors and cells along outlines into convex polygons, and finds their walls and gates."""
