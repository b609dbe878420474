"""A file to a Table. Each module here that has a ``FORMAT`` is one that geogrid reads."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

LoadPiece = Callable[[Summary], Table]
XML_MEMORY = 14
# Other XML, old Office files, PDF, zip, PNG, JPEG and gzip.
_NO_TABLE = (b"<", b"\xd0\xcf", b"%PDF", b"PK", b"\x89PNG", b"\xff\xd8", b"\x1f\x8b")


class Joiner(NamedTuple):
    """How small files of a format become one table.

    ``load`` gives a key, which files that may be joined share, and the file's content. ``join``
    takes contents and the first one's path, and gives a table and the number of each row's file.
    """

    load: Callable[[Path, Reading, Summary], tuple[Hashable, Any]]
    join: Callable[[list[Any], Path, Reading, Summary], tuple[Table, Ints]]


class Format(NamedTuple):
    """A file format: its extensions, and the function that reads it.

    ``start`` is a pattern for the first bytes of a file that has no known extension. ``pieces``
    cuts a file into parts for Dask. ``memory`` is the bytes needed for each byte of the file.
    """

    suffixes: tuple[str, ...]
    read: Callable[[Path, Reading, Summary], Table | Points]
    start: bytes = b""
    pieces: Callable[[Path, Reading], Iterator[LoadPiece]] | None = None
    memory: int = 6
    joiner: Joiner | None = None


@cache
def by_suffix() -> dict[str, Format]:
    """The format of each known extension."""
    names = (module.name for module in pkgutil.iter_modules(__path__, f"{__name__}."))
    found = (getattr(importlib.import_module(name), "FORMAT", None) for name in names)
    return {suffix: one for one in found if one for suffix in one.suffixes}


def format_of(path: Path) -> Format:
    """Choose by the extension or, where that is missing or unknown, by the file's first bytes."""
    formats = by_suffix()
    if path.suffix.lower() in formats:
        return formats[path.suffix.lower()]
    with path.open("rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    for one in formats.values():
        if one.start and re.match(one.start, start, re.S):
            return one
    if start.startswith(_NO_TABLE):
        raise NoPositions(f"This is in no format that geogrid reads. It reads {' '.join(formats)}.")
    return formats[".txt"]


def choose_layer(names: list[str], usable: list[str], reading: Reading, summary: Summary) -> str:
    """The layer that the user named, or else the only usable one."""
    if reading.layer is not None:
        usable = [name for name in names if name.lower() == str(reading.layer).lower()][:1]
        if not usable:
            raise InputError(f"There is no layer {reading.layer!r}, only: {list_text(names)}.")
    if not usable:
        raise NoPositions("The file has no layer with positions.")
    if len(usable) > 1:
        raise InputError(f"It has several layers: {list_text(usable)}.", "Choose with {layer}.")
    if len(names) > 1:
        summary.say(f"Read the layer {usable[0]!r}, of {len(names)}.", layer=usable[0])
    return usable[0]
