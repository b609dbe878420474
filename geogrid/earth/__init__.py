"""Coordinate systems, the working projection, and time zones."""
