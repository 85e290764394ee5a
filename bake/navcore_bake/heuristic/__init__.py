"""The model that `--learn auto` trains."""
