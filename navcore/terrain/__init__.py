"""A height grid as a continuous surface, as a graph, and as a place on the earth."""
