"""Polygons that tell the truth about the points in them, in any CRS."""
