"""`navcore demo`: the whole product, on the DEM that matplotlib ships."""
