"""The files that an output will touch, and whether it may."""

import os
from pathlib import Path
from typing import NamedTuple

from geogrid.base.errors import InputError, first_line
from geogrid.readers.folders import is_input_in

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def as_written(target: Path) -> Path:
    """The name that a file gets. GDAL writes a shapefile's extensions in lower case."""
    return target.with_suffix(".shp") if target.suffix.lower() == ".shp" else target


def real_path(target: Path) -> Path:
    """Where an output will be, if a file can be put there."""
    try:
        real = as_written(as_written(target).expanduser().resolve())
        if real.exists() and not real.is_file():
            raise InputError(f"{target} is not a regular file. Give the name of one.")
        if not real.parent.is_dir():
            raise InputError(f"{target} cannot be written: its folder does not exist.")
    except OSError as error:
        raise InputError(f"{target} cannot be written: {first_line(error)}.") from None
    if real.suffix.lower() != target.suffix.lower():
        raise InputError(f"{target} is a link to {real.name}, which is another kind of file.")
    if not os.access(real.parent, os.W_OK):
        raise InputError(f"{target} cannot be written: its folder is read-only.")
    return real


def files_of(path: Path) -> list[Path]:
    """A file, or all the names that GDAL looks for in a shapefile."""
    if path.suffix.lower() != ".shp":
        return [path]
    return [path.with_suffix(case) for part in SHAPEFILE_PARTS for case in (part, part.upper())]


class Protected(NamedTuple):
    """What must not be written: the ``inputs``, and without ``overwrite`` whatever exists."""

    inputs: tuple[Path, ...] = ()
    overwrite: bool = True

    def check(self, real: Path) -> None:
        """Refuse to create or replace a file."""
        for source in (name.resolve() for name in self.inputs):
            if is_input_in(source, real):
                where = f"{real.name} would be inside the input folder {source.name}"
                raise InputError(f"{where}, and the next run would read it. Write it elsewhere.")
            for part in {source, *files_of(source)}:
                if real == part or (real.exists() and part.exists() and real.samefile(part)):
                    raise InputError(f"{real.name} is an input. Write to another file.")
        if real.exists() and not self.overwrite:
            raise InputError(f"{real.name} exists.", "Give {overwrite} to replace it.")
