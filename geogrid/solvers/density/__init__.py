"""Clusters by density: NDGC, and the two published methods."""
