"""An opened input, in memory or on Dask, and the passes over it."""
