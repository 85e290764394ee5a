"""3D levels: their files, and the floors in them."""
