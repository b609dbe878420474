"""Which reader takes which file. A new format is one module, and one line here."""

from collections.abc import Callable
from pathlib import Path

from geogrid.base.errors import NoPositions
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import text
from geogrid.readers.formats import (
    documents,
    excel,
    fit,
    geolife,
    kml,
    parquet,
    raster,
    tcx,
    vector,
)
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

Reader = Callable[[Path, Reading, Summary], Table | Points]

READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], text.read),
    **dict.fromkeys([".xlsx", ".xlsm"], excel.read),
    **dict.fromkeys([".parquet", ".geoparquet", ".pq"], parquet.read),
    **dict.fromkeys([".geojson", ".json", ".geojsonl", ".jsonl", ".ndjson"], documents.read),
    **dict.fromkeys([".gpkg", ".shp", ".fgb"], vector.read),
    **dict.fromkeys([".tif", ".tiff"], raster.read),
    ".gpx": vector.read_gpx,
    ".kml": kml.read,
    ".tcx": tcx.read,
    ".fit": fit.read,
    ".plt": geolife.read,
}
# Parts of a shapefile, and styles: they belong to another file, and are no input themselves.
COMPANIONS = {".dbf", ".shx", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd", ".qml"}


def reader_for(path: Path) -> Reader:
    """Choose by the extension. A file with none, or an unknown one, is known by how it starts."""
    if reader := READERS.get(path.suffix.lower()):
        return reader
    with path.open("rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"PAR1"):
        return parquet.read
    if start.startswith((b"{", b"[")):
        return documents.read
    if start.startswith(b"<"):
        for mark, suffix in ((b"<gpx", ".gpx"), (b"<kml", ".kml"), (b"<TrainingCenter", ".tcx")):
            if mark in start:
                return READERS[suffix]
    if start.startswith((b"<", b"\xd0\xcf", b"%PDF", b"PK", b"\x89PNG", b"\xff\xd8", b"\x1f\x8b")):
        raise NoPositions(f"This is in no format that geogrid reads. It reads {' '.join(READERS)}.")
    return text.read
