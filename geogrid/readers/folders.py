"""Which files an input's names and folders stand for, in memory and on Dask alike."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from geogrid.base import progress
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.readers import packed
from geogrid.readers.formats import by_suffix
from geogrid.readers.guards import errors_naming_file

T = TypeVar("T")
PathLike = str | os.PathLike[str]
_HIDDEN = (".", "__MACOSX")
# Parts of other files, styles, and the bookkeeping of Spark and Dask.
_NO_INPUT = re.compile(
    r"(?i).*\.(dbf|shx|prj|cpg|qix|sbn|sbx|qmd|qml|tfw|shp\.xml|aux\.xml)|_(SUCCESS|.*metadata|.*ed_\d+)"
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


def is_input_in(folder: Path, path: Path) -> bool:
    """Whether reading a folder would take a file for data."""
    return folder in path.parents and _is_listed(folder, path) and _is_data(path)


def _is_listed(folder: Path, path: Path) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in path.relative_to(folder).parts)
    return not (hidden or _NO_INPUT.fullmatch(path.name))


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
