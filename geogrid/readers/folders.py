"""Which files an input's names and folders stand for, in memory and on Dask alike."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from os.path import commonprefix
from pathlib import Path
from typing import Any, TypeVar

from geogrid.base import progress
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.readers import packed
from geogrid.readers.formats import by_suffix
from geogrid.readers.guards import errors_naming_file
from geogrid.readers.options import Reading

T = TypeVar("T")
PathLike = str | os.PathLike[str]
_Tables = dict[frozenset[str], list[str]]
_HIDDEN = (".", "__MACOSX")
# Parts of other files, styles, and the bookkeeping of Spark and Dask.
_NO_INPUT = re.compile(
    r"(?i).*\.(dbf|shx|prj|cpg|qix|sbn|sbx|qmd|qml|tfw|shp\.xml|aux\.xml)|_(SUCCESS|.*metadata|.*ed_\d+)"
)
_MAY_HAVE_LAYERS = re.compile(
    r"(?i).*\.(gpkg|shp|fgb|xls.|gpx|km.|tiff?|.*json.?|rec|zip|gz)|[^.]*"
)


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


def distinct_names(source: object) -> list[PathLike]:
    """The one or more paths of a source, without those that lead to the same file as another."""
    names: Sequence[Any]
    names = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError(
            f"The input must be a path, several paths or a DataFrame, not {type(source).__name__}."
        )
    return list({name == "-" or existing_path(name).resolve(): name for name in names}.values())


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, except hidden ones and those that belong to others."""
    files: list[Path] = []
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: os.path.normcase(entry.name)):
            if entry.name.startswith(_HIDDEN):
                continue
            if entry.is_dir(follow_symlinks=False):
                files += files_in(folder / entry.name)
            elif not _NO_INPUT.fullmatch(entry.name) and Path(entry).is_file():
                files.append(folder / entry.name)
    return files


def chosen_files(files: list[Path], reading: Reading) -> tuple[list[Path], Reading]:
    """The files whose names match the layer, if any do; and the options to read them with."""
    if not (layer := str(reading.layer or "").lower()):
        return files, reading
    # A name with no extension may be that of a layer within the files.
    plain = [p for p in files if p.is_file() and not _MAY_HAVE_LAYERS.fullmatch(p.name)]
    named = {path for path in plain if path.stem.lower() == layer}
    named |= {p for p in files if p.suffix.lower() != ".zip" and _matches(p.name, layer)}
    chosen = [path for path in files if path in named and path.is_file()]
    if files and not chosen and len(plain) == len(files):
        names = list_text(path.name for path in files)
        raise NoPositions(f"There is no layer or file {reading.layer!r}, only: {names}.")
    return (chosen, replace(reading, layer=None)) if chosen else (files, reading)


def _matches(name: str, pattern: str) -> bool:
    name, pattern = name.lower(), pattern.lower().replace("[", "[[]")
    return fnmatchcase(name, pattern) or fnmatchcase(name.removesuffix(".gz"), pattern)


def refuse_unlike_tables(tables: _Tables, summary: Summary) -> None:
    """Files with different columns may list different things, such as crimes and their outcomes."""
    if len(tables) > 1:
        summary.say("The files have different columns. Their rows are pooled.")
    first, *rest = sorted(filter(tables.get, tables), key=len, reverse=True) or [frozenset()]
    if not (others := [kind for kind in rest if not _is_same_kind(kind, first, tables)]):
        return
    own = [name for kind in tables if kind not in others for name in tables[kind]]
    unlike = [name for kind in others for name in tables[kind]]
    start, end = (commonprefix([name[::way] for name in own])[::way] for way in (1, -1))  # noqa: RUF071
    pattern = start if start in own else f"{start}*{end}"
    fits = all(_matches(n, pattern) for n in own) and not any(_matches(n, pattern) for n in unlike)
    choose = "choose files by name, as in {layer}" if fits else "give the files of one kind alone"
    advice = ["If they list the same things, give {layer:*}.", f"If they differ in kind, {choose}."]
    # Two tables for one year or month are likely to list different things.
    periods = ({re.sub(r"\D", "", name) for name in names} - {""} for names in (own, unlike))
    raise InputError(
        f"The files have different columns: {tables[first][0]} has "
        f"{list_text(sorted(first - others[0]), 4)}, which {unlike[0]} lacks.",
        " ".join(advice[::-1] if set.intersection(*periods) else advice),
        layer=pattern,
    )


def _is_same_kind(few: frozenset[str], many: frozenset[str], tables: _Tables) -> bool:
    """Whether files only lack up to half of others' columns, or are named alike but for numbers."""
    names = ({re.sub(r"\d+", "0", name) for name in tables[kind]} for kind in (few, many))
    return (few < many and 2 * len(few) >= len(many)) or bool(set.intersection(*names))


def is_input_in(folder: Path, path: Path) -> bool:
    """Whether reading a folder would take a file for data."""
    if folder not in path.parents:
        return False
    hidden = any(part.startswith(_HIDDEN) for part in path.relative_to(folder).parts)
    return _is_data(path) and not (hidden or _NO_INPUT.fullmatch(path.name))


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in (*by_suffix(), *packed.SUFFIXES, "")


def read_each(
    folder: Path, files: list[Path], read: Callable[[Path], list[T]], summary: Summary
) -> list[T]:
    """Read a folder's files. Data that cannot be read is an error; what is no data is skipped."""
    parts, strays = [], {}
    for done, path in enumerate(files):
        progress.report("Reading", done / len(files))
        name = str(path.relative_to(folder))
        try:
            with errors_naming_file(name):
                parts += read(path)
        except InputError as error:
            if _is_data(path) and not isinstance(error, NoPositions):
                raise
            strays[name] = error
    if strays and not parts:
        raise next(iter(strays.values())).within("No file in it has positions")
    if not parts:
        raise NoPositions("No file in it has positions.")
    summary.strays += strays
    return parts
