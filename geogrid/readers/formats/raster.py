"""GeoTIFF rasters of people per pixel or per unit of area, through rasterio."""

import re
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError, require
from geogrid.base.limits import MAX_POPULATED_PIXELS, MAX_RASTER_PIXELS
from geogrid.base.summary import Summary
from geogrid.earth.crs import box_in, parse_crs, quadrilateral_areas, to_lonlat
from geogrid.points import Description, Points
from geogrid.polygons.reproject import metres_per_unit
from geogrid.readers.formats import Format, choose_layer
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table.numbers import MAX_CODES
from geogrid.readers.table.skipping import drop_invalid_positions
from geogrid.readers.text import read_xml

_CORNERS = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
_STRIP_PIXELS = 1 << 24
_PER_AREA = r"(?i)(?:/|\bper |\s(?=\w+\^?[-⁻]))\s*(?:sq\w*\.? ?)?"
_PER_AREA += r"(km|kilomet|ha\b|hectare|mi\b|mile|m[2²^⁻-]|met)"
_IN_KM2 = {"km": 1, "ki": 1, "ha": 100, "he": 100, "mi": 1 / 2.589988}
_TAKE_A_PART = "Take a part with {bbox}."
_IF_NO_DATA = "If that means no data, give {missing}."


class _Band(NamedTuple):
    """A band's number and what its values mean."""

    number: int
    nodata: tuple[str, ...]
    scale: float
    offset: float
    unit: str

    @classmethod
    def of(cls, raster: Any, number: int, aux: Element, reading: Reading) -> "_Band":
        found, i = aux.iterfind(f"PAMRasterBand[@band='{number}']/*"), number - 1
        own: dict[str, Any] = {"Scale": raster.scales[i], "Offset": raster.offsets[i]}
        own |= {"NoDataValue": "nan", "UnitType": raster.units[i]} | {e.tag: e.text for e in found}
        tags = [v for k, v in (raster.tags() | raster.tags(number)).items() if "unit" in k.lower()]
        unit = " ".join(filter(None, [own["UnitType"], *tags, raster.descriptions[i]]))
        with damage_raises(TypeError, ValueError):
            nodata, scale, offset = (float(own[k]) for k in ("NoDataValue", "Scale", "Offset"))
        return cls(number, (str(nodata), *reading.missing), scale, offset, unit)


def read(path: Path, reading: Reading, summary: Summary) -> Points:
    """One row for each pixel that has people. Nodata, NaN and zero are nobody."""
    rasterio = require("rasterio", "raster", "Reading GeoTIFF")
    # GDAL is kept from the files beside this one, since they may refer to yet others.
    alone = rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO")
    with warnings.catch_warnings(action="ignore"), alone, ExitStack() as stack:
        stack.enter_context(damage_raises(rasterio.errors.RasterioError, rasterio.errors.CRSError))
        raster, *mask = (
            stack.enter_context(rasterio.open(file.resolve(), driver="GTiff"))
            for file in (path, Path(f"{path}.msk"))
            if file.exists()
        )
        if any("OVERVIEW_FILE" in file.tags(ns="OVERVIEWS") for file in (raster, *mask)):
            raise InputError("The raster links to another file, which geogrid does not follow.")
        aux = Element("PAMDataset")
        if (beside := Path(f"{path}.aux.xml")).exists():
            aux = read_xml(beside, aux.tag, Reading(), Summary())
        transform, crs = _georeference(raster, aux, path, reading)
        bands = [str(band) for band in raster.indexes]
        band = _Band.of(raster, int(choose_layer(bands, bands, reading, summary)), aux, reading)
        window = _window(raster, transform, crs, reading)
        column, row, values = _populated(raster, band, mask, window)
        indices = column[:, None] + _CORNERS[:, 0], row[:, None] + _CORNERS[:, 1]
        corners = np.stack(transform * indices, axis=2)
    x, y = np.einsum("ijk->ki", corners, order="C") / 4
    rows = _people(values, band.unit, corners, crs, path, summary)
    unused = reading.unused("layer", *["decimal"] * (reading.decimal == "."))
    points = Points(rows, x, y, crs, areas=corners, about=Description(("GeoTIFF",), unused=unused))
    return drop_invalid_positions(points, reading, {}, summary)


def _georeference(raster: Any, aux: Element, path: Path, reading: Reading) -> tuple[Any, CRS]:
    """In GDAL's order: the .aux.xml beside the file, the file itself, and then its world file."""
    from affine import Affine, loadsw  # It is in the raster extra.

    transform = raster.transform
    with damage_raises(TypeError, ValueError):
        if numbers := aux.findtext("GeoTransform"):
            transform = Affine.from_gdal(*map(float, numbers.split(",")))
        elif transform.is_identity and (world := path.with_suffix(".tfw")).exists():
            transform = loadsw(world.read_text("ascii"))
    if transform.is_identity or transform.is_degenerate:
        raise InputError("The raster is not georeferenced: it does not say where its pixels lie.")
    own = aux.findtext("SRS") or aux.findtext(".//SpatialReference/WKT") or raster.crs
    if not (reading.crs or own):
        raise InputError("The raster has no coordinate system.", "Give it with {crs}.")
    return transform, reading.crs or parse_crs(own)


def _people(
    values: Floats, unit: str, corners: Floats, crs: CRS, path: Path, summary: Summary
) -> pd.DataFrame:
    """Each pixel's population. If only the file's name says density, the user must choose."""
    per = re.search(_PER_AREA, unit)
    if not per and (unit or not re.search("(?i)densit|_pd_", path.name)):
        return pd.DataFrame({"population": values})
    area = quadrilateral_areas(*to_lonlat(corners[..., 0].ravel(), corners[..., 1].ravel(), crs))
    # Publishers divide by a pixel's size on the map, unless that is far from its size on Earth.
    on_map = shapely.area(shapely.polygons(corners[:1])) * metres_per_unit(crs) ** 2
    km2 = (on_map if crs.is_projected and np.allclose(area, on_map, rtol=0.01) else area) / 1e6
    if not per:
        return pd.DataFrame({"per_pixel": values, "per_km2": values * km2})
    summary.say(f"The raster's unit is {unit[:60]}, so values are multiplied by the pixel's area.")
    return pd.DataFrame({"population": values * km2 * _IN_KM2.get(per[1].lower()[:2], 1e6)})


def _window(raster: Any, transform: Any, crs: CRS, reading: Reading) -> tuple[range, range]:
    """The rows and columns that may lie in the box, so that a part of a huge raster can be read."""
    rows, columns = range(raster.height), range(raster.width)
    box = reading.bbox
    if box and box[0] < box[2] and (crs.is_projected or (transform * (raster.width, 0))[0] <= 181):
        west, south, east, north = box_in(box, crs)
        across, down = ~transform * np.array([[west, west, east, east], [south, north] * 2])
        if np.isfinite([across, down]).all():
            rows = rows[max(int(down.min()) - 1, 0) : max(int(down.max()) + 2, 0)]
            columns = columns[max(int(across.min()) - 1, 0) : max(int(across.max()) + 2, 0)]
    if len(rows) * len(columns) > MAX_RASTER_PIXELS:
        raise InputError(f"The raster has more than {MAX_RASTER_PIXELS:,} pixels.", _TAKE_A_PART)
    return rows, columns


def _populated(
    raster: Any, band: _Band, mask: list[Any], window: tuple[range, range]
) -> tuple[np.ndarray, ...]:
    rows, columns = window
    found, n = [(np.empty(0, int), np.empty(0, int), np.empty(0))], 0
    step = max(_STRIP_PIXELS // max(len(columns), 1), 1)
    for top in rows[::step] if columns else ():
        strip = ((top, min(top + step, rows.stop)), (columns.start, columns.stop))
        values = raster.read(band.number, window=strip, masked=True)
        for code in pd.to_numeric(band.nodata, errors="coerce"):
            if not np.isnan(code):
                values[np.isclose(values.data, code, rtol=1e-7, atol=0)] = np.ma.masked
        for file in mask:
            values[file.read(min(band.number, file.count), window=strip) == 0] = np.ma.masked
        largest = np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1e30
        if (too_high := np.ma.filled(values >= largest, False)).any():
            full = np.argwhere(too_high)
            raise InputError(
                f"{len(full):,} pixels hold {values.max():.10g}, which looks like no data;"
                f" the first is in row {full[0, 0] + top}, column {full[0, 1] + columns.start}.",
                "If it is a count, save the raster in a wider type. " + _IF_NO_DATA,
                missing=",".join([*band.nodata[1:], str(values.max())]),
            )
        stored, values = values.data, (values.astype(float) * band.scale + band.offset).filled(0)
        if len(codes := np.unique(stored[values < 0])):
            raise InputError(
                f"The raster has negative values, such as {np.nanmin(values):g}.",
                _IF_NO_DATA * (len(codes) <= MAX_CODES),
                missing=",".join([*band.nodata[1:], *map(str, codes[:MAX_CODES])]),
            )
        row, column = np.nonzero(values > 0)
        found.append((column + columns.start, row + top, values[row, column]))
        if (n := n + len(row)) > MAX_POPULATED_PIXELS:
            raise InputError(f"Over {MAX_POPULATED_PIXELS:,} pixels have people.", _TAKE_A_PART)
    return tuple(np.concatenate(part) for part in zip(*found))


FORMAT = Format((".tif", ".tiff"), read, memory=0)
