"""geogrid in QGIS's Processing toolbox. Each algorithm runs the ``geogrid`` command."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """What QGIS calls to load the plug-in."""
    from .plugin import Plugin

    return Plugin(iface)
