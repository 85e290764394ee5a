"""The map file: its container and what it says about itself."""
