"""Ground with walls and storeys: floors, barriers, and the convex polygons cut from them."""
