"""The files behind QGIS's layers, and the layers in a GeoPackage."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis import core
from qgis.PyQt.QtCore import QUrl

SINGLE_FILES = (".gpkg", ".geojson", ".fgb")
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")


def decoded(layer: Any) -> dict[str, Any]:
    """The parts of a layer's source, such as its path and its layerName."""
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return {key: value for key, value in parts.items() if value not in (None, "", core.NULL)}


def files_behind(layer: Any, context: Any) -> list[Path]:
    """The files that a layer is read from, through joins, virtual layers and VRT files too."""
    names, others = [decoded(layer).get("path", "")], []
    has_parts = layer.providerType() in ("ogr", "gdal") and not names[0].endswith(SINGLE_FILES)
    if has_parts and (dataset := opened(layer)):
        names += dataset.GetFileList() or []
    if isinstance(layer, core.QgsVectorLayer):
        others += [join.joinLayer() for join in layer.vectorJoins()]
    if layer.providerType() == "virtual":
        others += [
            context.getMapLayer(one.layerId()) for one in layer.dataProvider().dependencies()
        ]
        url = core.QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode()))
        embedded = (one for one in url.sourceLayers() if not one.isReferenced())
        others += [core.QgsVectorLayer(one.source(), "", one.provider()) for one in embedded]
    files = [Path(name) for name in filter(os.path.exists, names)]
    return files + [file for other in filter(None, others) for file in files_behind(other, context)]


def would_replace(output: str, file: Path) -> bool:
    """Whether writing an output changes a file, under any name that leads to it."""
    real = Path(output).expanduser().resolve()
    parts = [real]
    if real.suffix.lower() == ".shp":
        parts += [
            real.with_suffix(end) for part in _SHAPEFILE_PARTS for end in (part, part.upper())
        ]
    return any(part.exists() and part.samefile(file) for part in parts)


def shown_layer_name(layer: Any) -> str:
    """The layer of a file that QGIS shows. If the source names none, that is the first."""
    dataset = opened(layer)
    return ogr_layer(dataset, layer).GetName()


def written_layers(path: str, main: str, sides: tuple[str, ...]) -> list[str]:
    """A layer that was just written to a GeoPackage, and its side layers, which follow it there.

    A side layer has the main one's name before its own, if that was taken.
    """
    with closing(sqlite3.connect(Path(path).expanduser())) as database:
        rows = database.execute("SELECT table_name FROM gpkg_contents ORDER BY rowid").fetchall()
    names = [name for (name,) in rows]
    first = [name.lower() for name in names].index(main)
    wanted = re.compile(rf"(?i)({main}_)?({'|'.join(sides)})")
    return [names[first], *filter(wanted.fullmatch, names[first + 1 :])]


def opened(layer: Any) -> Any:
    """A layer's file as GDAL opens it, or None."""
    parts = decoded(layer)
    name = "".join(parts.get(key, "") for key in ("vsiPrefix", "path", "vsiSuffix"))
    try:
        return gdal.OpenEx(name, open_options=parts.get("openOptions", []))
    except RuntimeError:  # GDAL raises or returns None, as other plug-ins have set it.
        return None


def ogr_layer(dataset: Any, layer: Any) -> Any:
    """The layer of an opened file that QGIS shows."""
    parts = decoded(layer)
    return dataset.GetLayer(parts.get("layerName", parts.get("layerId", 0)))
