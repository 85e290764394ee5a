"""Land cover, costs, roads, rivers and barriers, on the cells of a map."""
