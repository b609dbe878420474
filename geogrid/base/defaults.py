"""Defaults that the library uses and the command's help shows."""

RADIUS = "100m"
MIN_DURATION = "5min"
MAX_GAP = "24h"
PLACE_RADIUS = "150m"
