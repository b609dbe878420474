"""GeoTIFF rasters of people per pixel, through rasterio."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyproj import Transformer

from geogrid.base.errors import InputError, require
from geogrid.base.limits import MAX_POPULATED_PIXELS, MAX_RASTER_PIXELS
from geogrid.base.summary import Summary
from geogrid.earth.crs import parse_crs
from geogrid.points import Description, Points
from geogrid.readers.formats import Format
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table.positions import drop_invalid_positions

_CORNERS = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
_STRIP_PIXELS = 1 << 24
_TAKE_A_PART = "Take a part with {bbox}."


def read(path: Path, reading: Reading, summary: Summary) -> Points:
    """One row for each pixel that has people. Nodata, NaN and zero are nobody."""
    rasterio = require("rasterio", "raster", "Reading GeoTIFF")
    # GDAL is kept from the files beside this one, since they may refer to yet others.
    alone = rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO")
    with (
        warnings.catch_warnings(action="ignore"),
        damage_raises(rasterio.errors.RasterioError, rasterio.errors.CRSError),
        alone,
        rasterio.open(path.resolve(), driver="GTiff") as raster,
    ):
        if raster.transform.is_identity or not (reading.crs or raster.crs):
            raise InputError(
                "The raster is not georeferenced.", "If it only lacks a CRS, give {crs}."
            )
        crs = reading.crs or parse_crs(raster.crs.to_wkt())
        bands = [str(band) for band in raster.indexes]
        band = int(choose_layer(bands, bands, reading, summary))
        column, row, people = _populated(raster, band, _window(raster, crs, reading))
        indices = column[:, None] + _CORNERS[:, 0], row[:, None] + _CORNERS[:, 1]
        corners = np.stack(raster.transform * indices, axis=2)
    x, y = corners.mean(axis=1).T.copy()
    rows = pd.DataFrame({"population": people})
    points = Points(rows, x, y, crs, areas=corners, about=Description(("GeoTIFF",)))
    return drop_invalid_positions(points, reading, {}, summary)


def _window(raster: Any, crs: Any, reading: Reading) -> tuple[range, range]:
    """The rows and columns that may lie in the box, so that a part of a huge raster can be read."""
    rows, columns = range(raster.height), range(raster.width)
    box = reading.bbox
    if box and box[0] < box[2] and (crs.is_projected or raster.bounds.right <= 181):
        west, south, east, north = Transformer.from_crs(4326, crs, always_xy=True).transform_bounds(
            *box
        )
        across, down = ~raster.transform * np.array([[west, west, east, east], [south, north] * 2])
        if np.isfinite([across, down]).all():
            rows = rows[max(int(down.min()) - 1, 0) : max(int(down.max()) + 2, 0)]
            columns = columns[max(int(across.min()) - 1, 0) : max(int(across.max()) + 2, 0)]
    if len(rows) * len(columns) > MAX_RASTER_PIXELS:
        raise InputError(f"The raster has more than {MAX_RASTER_PIXELS:,} pixels.", _TAKE_A_PART)
    return rows, columns


def _populated(raster: Any, band: int, window: tuple[range, range]) -> tuple[np.ndarray, ...]:
    rows, columns = window
    found, n = [(np.empty(0, int), np.empty(0, int), np.empty(0))], 0
    step = max(_STRIP_PIXELS // max(len(columns), 1), 1)
    for top in rows[::step] if columns else ():
        strip = ((top, min(top + step, rows.stop)), (columns.start, columns.stop))
        values = raster.read(band, window=strip, masked=True)
        fill = np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1e30
        if np.ma.filled(values >= fill, False).mean() > 0.01:
            raise InputError(
                f"Many pixels hold {values.max():g}, which looks like no data. Set it as the"
                " raster's nodata value."
            )
        values = values.astype(float)
        values = (values * raster.scales[band - 1] + raster.offsets[band - 1]).filled(0)
        if (values < 0).any():
            raise InputError(
                f"The raster has negative values, such as {np.nanmin(values):g}. If that means "
                "no data, set it as the raster's nodata value."
            )
        row, column = np.nonzero(values > 0)
        found.append((column + columns.start, row + top, values[row, column]))
        n += len(row)
        if n > MAX_POPULATED_PIXELS:
            raise InputError(
                f"More than {MAX_POPULATED_PIXELS:,} pixels have people.", _TAKE_A_PART
            )
    return tuple(np.concatenate(part) for part in zip(*found))


FORMAT = Format((".tif", ".tiff"), read, memory=0)
