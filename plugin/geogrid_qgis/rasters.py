"""A raster as QGIS shows it: one band, without the user's no-data values, inside an extent."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsGeometry, QgsProcessingException, QgsRectangle

# The files beside a GeoTIFF that geogrid reads, or that make no difference.
_UNDERSTOOD = (".tif", ".tiff", ".aux.xml", ".msk", ".ovr")
_STRIP_PIXELS = 1 << 22


def shown_band(layer: Any) -> int | None:
    """The band that QGIS draws, unless it draws several."""
    bands = set(layer.renderer().usesBands()) if layer.renderer() else set()
    return 1 if layer.bandCount() == 1 else bands.pop() if len(bands) == 1 else None


def is_as_saved(layer: Any, band: int) -> bool:
    """Whether geogrid finds the same values in the layer's own file."""
    provider, files = layer.dataProvider(), _opened(layer).GetFileList() or [""]
    return (
        all(name.lower().endswith(_UNDERSTOOD) and Path(name).exists() for name in files)
        and not provider.userNoDataValues(band)
        and provider.useSourceNoDataValue(band) == provider.sourceHasNoDataValue(band)
    )


def save(layer: Any, band: int, extent: Any, folder: Path) -> str:
    """Copy a band to a GeoTIFF, with zero where QGIS shows no data and outside an extent."""
    provider, source = layer.dataProvider(), _opened(layer)
    original, options = source.GetRasterBand(band), {}
    if provider.bandScale(band) != 1 or provider.bandOffset(band):
        options.update(unscale=True, outputType=gdal.GDT_Float64)
    if not provider.useSourceNoDataValue(band):
        options.update(noData="none")
    if extent is not None:
        options.update(srcWin=_window(source, extent.boundingBox()))
    # The name stays, since it may say that the values are densities.
    path = str(folder / f"{Path(source.GetDescription()).stem}.tif")
    large = ["COMPRESS=DEFLATE", "BIGTIFF=IF_SAFER"]
    copy = gdal.Translate(path, source, bandList=[band], creationOptions=large, **options)
    if copy is None:
        raise QgsProcessingException(f"The raster cannot be copied: {gdal.GetLastErrorMsg()}")
    copy.GetRasterBand(1).SetUnitType(original.GetUnitType())
    _clear_ranges(copy.GetRasterBand(1), provider.userNoDataValues(band))
    if extent is not None:
        _clear_outside(copy, extent, layer.extent())
    del copy  # That closes the file.
    return path


def _opened(layer: Any) -> Any:
    if layer.providerType() != "gdal":
        raise QgsProcessingException("The raster must be a file. Export it as a GeoTIFF.")
    return gdal.Open(layer.source())


def _window(source: Any, box: Any) -> list[int]:
    """The first column and row, the width and the height of the pixels that cover a box."""
    inverse = gdal.InvGeoTransform(source.GetGeoTransform())
    xs, ys = (box.xMinimum(), box.xMaximum()), (box.yMinimum(), box.yMaximum())
    corners = [gdal.ApplyGeoTransform(inverse, x, y) for x in xs for y in ys]
    corners = np.clip(corners, 0, [source.RasterXSize, source.RasterYSize])
    first, last = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    if (first == last).any():
        raise QgsProcessingException("The raster lies outside the extent.")
    return [int(n) for n in (*first, *(last - first))]


def _clear_ranges(band: Any, ranges: list[Any]) -> None:
    step = max(_STRIP_PIXELS // band.XSize, 1)
    for top in range(0, band.YSize, step) if ranges else ():
        values = band.ReadAsArray(0, top, band.XSize, min(step, band.YSize - top))
        for one in ranges:  # An open end is NaN.
            values[~((values < one.min()) | (values > one.max()))] = 0
        band.WriteArray(values, 0, top)


def _clear_outside(raster: Any, extent: Any, whole: QgsRectangle) -> None:
    """A pixel is inside if its centre is."""
    holder = ogr.GetDriverByName("Memory").CreateDataSource("")
    shapes = holder.CreateLayer("", raster.GetSpatialRef())
    feature = ogr.Feature(shapes.GetLayerDefn())
    around = QgsGeometry.fromRect(whole)
    feature.SetGeometry(ogr.CreateGeometryFromWkt(around.difference(extent).asWkt()))
    shapes.CreateFeature(feature)
    gdal.RasterizeLayer(raster, [1], shapes, burn_values=[0])
