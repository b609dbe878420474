"""Files, folders, archives and standard input, to one set of points."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.errors import InputError, NoPositions, first_line
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.earth.crs import WGS84, crs_name
from geogrid.points import END, TIME, USER, Points
from geogrid.polygons.reproject import to_crs
from geogrid.readers import packed
from geogrid.readers.formats import COMPANIONS, READERS, reader_for
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.guards import ADVICE, require_memory
from geogrid.readers.options import Reading
from geogrid.readers.table import to_points

PathLike = str | os.PathLike[str]
PERSON_BY_FILE = "file"
_ARCHIVES = (".zip", ".kmz")
_MEMORY_PER_BYTE = 6


def existing_path(name: PathLike) -> Path:
    """The path of a file or folder that exists. Nothing is ever fetched."""
    if re.match(r"\w\w+://|/vsi", str(name)):
        raise InputError(
            f"{name} is not a local file, and geogrid opens no connection. Download it first."
        )
    path = Path(name).expanduser()
    with errors_naming_file(path):
        if not path.exists():
            raise InputError("No such file or folder.")
    return path


def distinct_paths(names: Sequence[PathLike]) -> list[PathLike]:
    """Some names, less those that lead to the same file as another."""
    return list(
        {name if name == "-" else existing_path(name).resolve(): name for name in names}.values()
    )


@contextmanager
def errors_naming_file(name: object) -> Iterator[None]:
    """Name a file in whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error.message}") from error.__cause__
    except MemoryError:
        raise InputError(f"{name}: The input is too large for memory. {ADVICE}") from None
    except Exception as error:
        # The libraries behind the formats raise errors of every kind on a damaged file.
        raise InputError(f"{name}: The file cannot be read: {first_line(error)}.") from error


def read_files(names: Sequence[PathLike], reading: Reading, summary: Summary) -> Points:
    """Read files and folders as one input. A name of "-" is standard input."""
    parts: list[Points] = []
    for name in distinct_paths(names):
        if name == "-":
            with errors_naming_file("Standard input"):
                parts += _read_stream(sys.stdin.buffer, "stdin", reading, summary)
        else:
            with errors_naming_file(name):
                parts += _read_path(Path(name).expanduser(), reading, summary, packed_in=0)
    summary.facts["files"] = len(parts)
    return _joined([part for part in parts if len(part)] or parts[:1], summary)


def _read_stream(stream: BinaryIO, name: str, reading: Reading, summary: Summary) -> list[Points]:
    """Standard input or a pipe, by way of a file, since readers look at their input twice."""
    with TemporaryDirectory(prefix="geogrid-") as scratch:
        (path := Path(scratch) / name / name).parent.mkdir()
        with path.open("w+b") as file:
            shutil.copyfileobj(stream, file)
            file.seek(0)
            gzipped = file.read(2) == b"\x1f\x8b"
        path = path.rename(path.with_name(name.removesuffix(".gz") + ".gz")) if gzipped else path
        return _read_path(path, reading, summary, packed_in=0)


def _read_path(path: Path, reading: Reading, summary: Summary, packed_in: int) -> list[Points]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _read_folder(path, reading, summary, packed_in)
    if not path.is_file():
        with path.open("rb") as pipe:
            return _read_stream(pipe, path.name, reading, summary)
    if path.stat().st_size == 0:
        raise NoPositions("The file is empty.")
    if suffix in (*_ARCHIVES, ".gz"):
        if packed_in:
            raise InputError("It is packed within a packed file. Unpack the outer one first.")
        with TemporaryDirectory(prefix="geogrid-") as scratch:
            unpack = packed.gunzip if suffix == ".gz" else packed.unzip
            return _read_path(unpack(path, Path(scratch)), reading, summary, packed_in + 1)
    if suffix not in (".tif", ".tiff"):
        require_memory(path.stat().st_size * _MEMORY_PER_BYTE)
    formats = summary.facts.get("format", "").split(" + ")
    points = _read_file(path, reading, summary)
    summary.facts["format"] = " + ".join(
        filter(None, dict.fromkeys([*formats, summary.facts["format"]]))
    )
    return [points]


def _read_file(path: Path, reading: Reading, summary: Summary) -> Points:
    by_file = reading.named.get("user") == PERSON_BY_FILE
    others = {role: name for role, name in reading.named.items() if role != "user"}
    own = replace(reading, named=others) if by_file else reading
    found = reader_for(path)(path, own, summary)
    if isinstance(found, Points):
        return found
    if by_file:
        rows = found.rows.assign(**{PERSON_BY_FILE: found.rows.get(PERSON_BY_FILE, path.stem)})
        found = found._replace(rows=rows, text=(*found.text, PERSON_BY_FILE))
    return to_points(found, reading, summary)


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, but for hidden ones and the companions of others."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix.lower() not in COMPANIONS
        and not path.name.lower().endswith((".shp.xml", ".aux.xml"))
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]


def _read_folder(folder: Path, reading: Reading, summary: Summary, packed_in: int) -> list[Points]:
    files = files_in(folder)
    parts, strays = [], {}
    layers = {
        str(path.relative_to(folder).with_suffix("")): path
        for path in files
        if path.suffix.lower() == ".shp"
    }
    if packed_in and layers:
        if len({path.stem for path in layers.values()}) == len(layers):
            layers = {path.stem: path for path in layers.values()}
        strays = {
            str(path.relative_to(folder)): "" for path in files if path not in layers.values()
        }
        files = [layers[choose_layer(list(layers), list(layers), reading, summary)]]
        reading = replace(reading, layer=None)
    for done, path in enumerate(files):
        progress.report("Reading", done / len(files))
        name = str(path.relative_to(folder))
        try:
            with errors_naming_file(name):
                parts += _read_path(path, reading, summary, packed_in)
        except InputError as error:
            # Data that cannot be read stops the run; a file that is no data at all does not.
            known = path.suffix.lower() in (*READERS, *_ARCHIVES, ".gz", "")
            if known and not isinstance(error, NoPositions):
                raise
            strays[name] = error.message
    if not parts:
        raise NoPositions(" ".join(["No file in it has positions.", *list(strays.values())[:1]]))
    summary.strays += strays
    return parts


def _joined(parts: list[Points], summary: Summary) -> Points:
    if len(parts) == 1:
        return parts[0]
    if len({part.areas is None for part in parts}) > 1:
        raise InputError("Some inputs are points and some are polygons or rasters. Give one kind.")
    for column in (TIME, END):
        kinds = {part.rows[column].dtype for part in parts if column in part.rows}
        if sum(kind.kind == "M" for kind in kinds) > 1:
            raise InputError(
                "Some files have times with a zone and some without. Give --input-timezone."
            )
    if len({USER in part.rows for part in parts}) > 1:
        summary.say("Only some of the files name a person.")
    elif USER not in parts[0].rows and TIME in parts[0].rows:
        summary.say(
            "The files are taken as one person's. If each is a person, give --columns user=file."
        )
    crs = parts[0].crs
    if any(part.crs != crs for part in parts):
        systems = dict.fromkeys(crs_name(part.crs) for part in parts)
        summary.say(
            f"The files are in {count_text(len(systems), 'CRS')} ({list_text(systems)}), and are"
            " joined in WGS84."
        )
        crs, parts = WGS84, [_in_wgs84(part) for part in parts]
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    if USER in rows and rows[USER].dtype == object:
        rows[USER] = rows[USER].astype("str")
    areas = None
    if parts[0].areas is not None:
        pixels = all(part.areas is not None and part.areas.ndim == 3 for part in parts)
        areas = np.concatenate([part.areas if pixels else part.geometry() for part in parts])
    return Points(
        rows,
        np.concatenate([p.x for p in parts]),
        np.concatenate([p.y for p in parts]),
        crs,
        areas=areas,
    )


def _in_wgs84(points: Points) -> Points:
    areas = None if points.areas is None else to_crs(points.geometry(), points.crs, WGS84)
    return replace(points, x=points.lonlat[0], y=points.lonlat[1], crs=WGS84, areas=areas)
