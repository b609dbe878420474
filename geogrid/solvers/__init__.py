"""The methods, on arrays and with no GIS."""
