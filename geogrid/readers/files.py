"""Files, folders, archives and standard input, to one set of points."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.memory import collection_paused, require_memory
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.earth.crs import WGS84, crs_name
from geogrid.points import DEVICE, TIME, USER, Description, Points
from geogrid.polygons.reproject import to_crs
from geogrid.readers import packed
from geogrid.readers.folders import chosen_files, distinct_names, files_in, read_each
from geogrid.readers.formats import choose_layer, format_of
from geogrid.readers.guards import CONVERT, USE_DASK, errors_naming_file
from geogrid.readers.options import Reading
from geogrid.readers.origin import file_points, for_one_file
from geogrid.readers.table.names import find_roles
from geogrid.readers.table.numbers import numbers_if_safe
from geogrid.readers.together import SmallFile, read_together


def read_files(source: object, reading: Reading, summary: Summary) -> Points:
    """Read files and folders as one input. A name of "-" is standard input."""
    parts: list[Points] = []
    names = distinct_names(source)
    paths = {name: Path(name).expanduser() for name in names if name != "-"}
    chosen, reading = chosen_files([*paths.values()], reading)
    reader = _PathReader(reading, summary, read_together(chosen, reading))
    left_out = {*paths.values()} - {*chosen}
    for name in (name for name in names if paths.get(name) not in left_out):
        with errors_naming_file("Standard input" if name == "-" else name):
            if name == "-":
                parts += reader.read_stream(sys.stdin.buffer, "stdin")
            else:
                parts += reader.read(paths[name])
    if any("user" not in part.about.columns for part in parts if len(part)):
        parts = [_without_device_as_user(part) for part in parts]
    about = Description.merge([part.about for part in parts])
    points = _join([part for part in parts if len(part)] or parts[:1], summary).changed(about=about)
    return with_numeric_ids(points) if about.text_ids else points


def _without_device_as_user(points: Points) -> Points:
    """Where other files have no user ids, a device's id must not count as a second person."""
    columns = dict(points.about.columns)
    if not find_roles([columns.get("user", "")], Reading(off=frozenset(["user"])), position=False):
        return points
    columns["device"], rows = columns.pop("user"), points.rows.rename(columns={USER: DEVICE})
    return points.changed(rows=rows, about=replace(points.about, columns=columns))


class _PathReader(NamedTuple):
    """``ready`` has the small files that were read ahead, and ``within`` each enclosing archive."""

    reading: Reading
    summary: Summary
    ready: dict[Path, SmallFile]
    within: tuple[packed.Unpacker, ...] = ()

    def read(self, path: Path) -> list[Points]:
        if path in self.ready:
            self.summary.absorb(self.ready[path].summary)
            return self.ready[path].parts
        if path.is_dir():
            return self._read_folder(path)
        if not path.is_file():
            with path.open("rb") as pipe:
                return self.read_stream(pipe, path.name)
        if path.stat().st_size == 0:
            raise NoPositions("The file is empty.")
        if path.suffix.lower() in packed.SUFFIXES:
            unpacker = self.within[0] if self.within else packed.Unpacker()
            with TemporaryDirectory(prefix="geogrid-", ignore_cleanup_errors=True) as scratch:
                inner = unpacker.unpack(path, Path(scratch), len(self.within))
                return self._replace(within=(*self.within, unpacker)).read(inner)
        file_format = format_of(path)
        advice = ("Unpack it. " * bool(self.within) + USE_DASK) if file_format.pieces else CONVERT
        require_memory(path.stat().st_size * file_format.memory, "The file", advice)
        with collection_paused():
            found = file_format.read(path, for_one_file(self.reading), self.summary)
        if isinstance(found, Points):
            return [found.changed(about=replace(found.about, files=1))]
        return [file_points(found, [path], self.reading, self.summary)]

    def read_stream(self, stream: BinaryIO, name: str) -> list[Points]:
        """Standard input or a pipe, by way of a file, since readers look at their input twice."""
        with TemporaryDirectory(prefix="geogrid-", ignore_cleanup_errors=True) as scratch:
            (path := Path(scratch) / name / name).parent.mkdir()
            with path.open("w+b") as file:
                shutil.copyfileobj(stream, file)
                file.seek(0)
                gzipped = file.read(2) == b"\x1f\x8b"
            gzip_path = path.with_name(name.removesuffix(".gz") + ".gz")
            return self.read(path.rename(gzip_path) if gzipped else path)

    def _read_folder(self, folder: Path) -> list[Points]:
        files, reading = chosen_files(files_in(folder), replace(self.reading, in_folder=True))
        # The shapefiles of a zip are its layers.
        shapefiles = [path for path in files if path.suffix.lower() == ".shp"]
        if self.within and shapefiles and not reading.pooled:
            layers = {path.stem: path for path in shapefiles}
            if len(layers) < len(shapefiles):
                layers = {str(p.relative_to(folder).with_suffix("")): p for p in shapefiles}
            others = (path for path in files if path not in shapefiles)
            self.summary.strays.extend(str(path.relative_to(folder)) for path in others)
            files = [layers[choose_layer(list(layers), list(layers), reading, self.summary)]]
            reading = replace(reading, layer=None)
        reader = self._replace(reading=reading, ready=read_together(files, reading))
        return read_each(folder, files, reader.read, self.summary)


def with_numeric_ids(points: Points) -> Points:
    """Turn user ids that were kept as text into numbers, if they all are."""
    ids = numbers_if_safe(points.rows[USER], ".", is_code=True)
    return points.changed(rows=points.rows.assign(**{USER: ids}))


def _join(parts: list[Points], summary: Summary) -> Points:
    if sum(part.about.files for part in parts) == 1:
        return parts[0]
    if len({part.areas is None for part in parts}) > 1:
        raise InputError("Some inputs are points and some are polygons or rasters. Give one kind.")
    if len({USER in part.rows for part in parts}) > 1:
        summary.say("Only some of the files name a person.")
    elif USER not in parts[0].rows and TIME in parts[0].rows:
        advice = "If each is a person, give {columns:user=file}."
        summary.say("The files are taken as one person's.", advice)
    if any(part.crs != parts[0].crs for part in parts):
        systems = dict.fromkeys(crs_name(part.crs) for part in parts)
        several = f"{count_text(len(systems), 'CRS')} ({list_text(systems)})"
        summary.say(f"The files are in {several}, and are joined in WGS84.")
        parts = [_in_wgs84(part) for part in parts]
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    if USER in rows and rows[USER].dtype == object:
        rows[USER] = rows[USER].astype("str")
    areas = None
    if parts[0].areas is not None:
        pixels = all(part.areas is not None and part.areas.ndim == 3 for part in parts)
        areas = np.concatenate([part.areas if pixels else part.geometry() for part in parts])
    x, y = np.concatenate([part.x for part in parts]), np.concatenate([part.y for part in parts])
    return Points(rows, x, y, parts[0].crs, areas=areas)


def _in_wgs84(points: Points) -> Points:
    areas = None if points.areas is None else to_crs(points.geometry(), points.crs, WGS84)
    return replace(points, x=points.lonlat[0], y=points.lonlat[1], crs=WGS84, areas=areas)
