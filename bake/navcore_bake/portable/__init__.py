"""The model that is trained on some maps, and attached to others."""
