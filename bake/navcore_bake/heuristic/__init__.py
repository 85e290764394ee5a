"""Training a heuristic model on exact cost fields."""
