"""Many cost fields at once."""
