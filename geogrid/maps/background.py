"""The background of a web map."""

import re
from typing import Any, TypeAlias

import xyzservices

from geogrid.base.errors import InputError

# OpenFreeMap asks for no key and sets no limit on how it is used. OpenStreetMap's servers
# refuse a request with no Referer, and a page that is opened from disk sends none.
DEFAULT_TILES = "OpenFreeMap"
_CDN = "https://cdn.jsdelivr.net/npm/"
_OPEN_FREE_MAP = {
    "style": "https://tiles.openfreemap.org/styles/positron",
    "css": f"{_CDN}maplibre-gl@5.24.0/dist/maplibre-gl.css",
    "scripts": [
        f"{_CDN}maplibre-gl@5.24.0/dist/maplibre-gl.js",
        f"{_CDN}@maplibre/maplibre-gl-leaflet@0.1.4/leaflet-maplibre-gl.js",
    ],
}
Tiles: TypeAlias = str | xyzservices.TileProvider | None


def background(tiles: Tiles) -> dict[str, Any] | None:
    """The layer for the tiles that a user named, if any."""
    layer = {"type": "tiles", "name": "Background"}
    if tiles is None or str(tiles).lower() == "none":
        return None
    if str(tiles).lower() == DEFAULT_TILES.lower():
        return layer | _OPEN_FREE_MAP | {"type": "vector"}
    if isinstance(tiles, str) and "://" in tiles:
        has_axes = all(f"{{{axis}}}" in tiles.replace("{-y}", "{y}") for axis in "xyz")
        if not has_axes or re.search(r"\{[{#%]", tiles):
            wanted = "needs {z}, {x} and {y} in a URL, and no other template."
            raise InputError(wanted, about="tiles")
        credit = {"attribution": "Tiles from your own source"}
        return layer | {"url": tiles, "options": credit, "is_own": True}
    try:
        name = "OpenStreetMap.Mapnik" if str(tiles).lower() == "openstreetmap" else tiles
        provider = xyzservices.providers.query_name(name) if isinstance(name, str) else name
    except ValueError:
        wanted = "Give a name such as OpenTopoMap, a URL, or none."
        raise InputError(f"{tiles!r} is not known. {wanted}", about="tiles") from None
    if provider.requires_token():
        raise InputError(f"{provider.name} needs a key. Give its URL with the key.", about="tiles")
    options = {
        "attribution": provider.get("html_attribution", provider["attribution"]),
        "maxNativeZoom": provider.get("max_zoom", 18),
    }
    return layer | {"url": provider.build_url(), "options": options}
