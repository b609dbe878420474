"""A layer's features in a form that loses nothing when QGIS writes them to a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from osgeo import ogr
from qgis import core
from qgis.PyQt.QtCore import QDateTime, Qt, QVariant

from .sources import ogr_layer, opened

# OGR gives a time's zone in quarter hours from this number. 0 and 1 mean that it has none.
_OGR_UTC = 100


def times_as_text(fields: core.QgsFields) -> core.QgsFields:
    """QGIS 3.22 writes a field of times without their zones, so they are written as text."""
    changed = core.QgsFields()
    for field in fields:
        is_time = field.type() == QVariant.DateTime
        changed.append(core.QgsField(field.name(), QVariant.String) if is_time else field)
    return changed


def plain_features(source: Any, layer: Any) -> Iterator[core.QgsFeature]:
    """The features with no curves, and with their times as text."""
    times = [field.name() for field in source.fields() if field.type() == QVariant.DateTime]
    offsets = _time_offsets(layer) if times else {}
    for feature in source.getFeatures():
        if feature.hasGeometry() and core.QgsWkbTypes.isCurvedType(feature.geometry().wkbType()):
            feature.setGeometry(core.QgsGeometry(feature.geometry().constGet().segmentize()))
        for name in times:
            if isinstance(time := feature[name], QDateTime):
                if time.timeSpec() == Qt.TimeSpec.LocalTime and (feature.id(), name) in offsets:
                    time.setOffsetFromUtc(offsets[feature.id(), name])
                feature[name] = time.toString(Qt.DateFormat.ISODateWithMs) or None
        yield feature


def _time_offsets(layer: Any) -> dict[tuple[int, str], int]:
    """The seconds from UTC of each time in a layer's file, by feature id and field.

    QGIS 3.22 drops them as it reads.
    """
    if layer is None or layer.providerType() != "ogr" or not (dataset := opened(layer)):
        return {}
    rows = ogr_layer(dataset, layer)
    names = [field.GetName() for field in rows.schema if field.GetType() == ogr.OFTDateTime]
    offsets = {}
    for row in rows if names else ():
        for name in filter(row.IsFieldSetAndNotNull, names):
            if (zone := row.GetFieldAsDateTime(name)[6]) > 1:
                offsets[row.GetFID(), name] = (zone - _OGR_UTC) * 900
    return offsets
