"""From pairs of points to finished routes."""
