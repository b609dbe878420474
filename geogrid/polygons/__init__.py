"""Polygons that hold the same points in any CRS, and the location of points in them."""
