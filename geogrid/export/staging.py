"""Where outputs may go, and how they appear there: whole and together, or not at all."""

import os
import platform
import re
import secrets
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from geogrid.base.errors import InputError, first_line
from geogrid.export.package import Package, copy_database, is_database
from geogrid.readers.folders import is_input_in

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")
_PREFIX = f".geogrid-{zlib.crc32(platform.node().encode()):08x}-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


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


class Staging:
    """Files are written in hidden folders beside their targets, and moved there by `commit`."""

    def __init__(self) -> None:
        self.protected = Protected()
        # The text of each style file to write, or None to remove it.
        self.styles: dict[Path, str | None] = {}
        self.obsolete: list[Path] = []
        self._folders: dict[Path, Path] = {}
        self._packages: dict[Path, Package] = {}

    @contextmanager
    def file(self, target: Path) -> Iterator[Path]:
        """Where to write what is meant for a target. Files written beside it move with it."""
        real = real_path(target)
        with _writing(real):
            if real.parent not in self._folders:
                _remove_abandoned_folders(real.parent)
                # mkdtemp would make it private, and on Windows its files would stay so.
                folder = real.parent / f"{_PREFIX}{os.getpid()}-{secrets.token_hex(4)}"
                self._folders[real.parent] = folder
                (folder / "old").mkdir(parents=True)
            yield self._folders[real.parent] / real.name

    def put(self, content: bytes, target: Path) -> None:
        """Write a file that is ready in memory."""
        with self.file(target) as path:
            path.write_bytes(content)

    def package(self, real: Path, staged: Path) -> Package:
        """The changes to a GeoPackage, which several outputs may share."""
        if real not in self._packages:
            self._packages[real] = Package(real, staged)
        return self._packages[real]

    def commit(self) -> None:
        """Move everything into place. If one move fails, the earlier ones are undone."""
        moves = {
            home / file.name: file
            for home, folder in self._folders.items()
            for file in sorted(folder.iterdir())
            if file.is_file()
        }
        for target in moves:
            self.protected.check(target)
        for target, style in self.styles.items():
            if style is None:
                self.obsolete.append(target)
            else:
                moves[target] = self._folders[target.parent] / target.name
                with _writing(target):
                    moves[target].write_bytes(style.encode())
        with ExitStack() as undo:
            for target in filter(Path.exists, self.obsolete):
                self._replace(target, None, undo)
            for target in (target for target in moves if target not in self._packages):
                self._replace(target, moves[target], undo)
            # These go last, since undoing one takes a copy of all its layers.
            for still_to_do, target in reversed(list(enumerate(self._packages))):
                self._publish(target, undo, undoable=still_to_do > 0)
            undo.pop_all()

    def close(self) -> None:
        """Remove whatever was not moved."""
        for package in list(self._packages.values()):
            package.close()
        for folder in list(self._folders.values()):
            shutil.rmtree(folder, ignore_errors=True)

    def _replace(self, target: Path, new: Path | None, undo: ExitStack) -> None:
        old = self._folders[target.parent] / "old" / target.name
        with _writing(target):
            if existed := target.exists():
                try:
                    os.link(target, old)
                except OSError:  # Not every file system has hard links.
                    shutil.copy2(target, old)
            if new is None:
                target.unlink()
            else:
                with new.open("rb+") as file:
                    os.fsync(file.fileno())  # Some file systems report a full disk only now.
                if existed:
                    shutil.copymode(target, new)
                new.replace(target)
        undo.callback(old.replace, target) if existed else undo.callback(target.unlink)

    def _publish(self, target: Path, undo: ExitStack, *, undoable: bool) -> None:
        old, existed = self._folders[target.parent] / "old" / target.name, is_database(target)
        with _writing(target):
            if existed and undoable:
                copy_database(target, old)
            self._packages[target].publish()
        if undoable:
            undo.callback(copy_database, old, target) if existed else undo.callback(target.unlink)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    """Name the target, and not its hidden copy, in an error of the disk."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise OSError(f"{target.name} cannot be written: {reason}") from error


def _remove_abandoned_folders(home: Path) -> None:
    """Clean up after killed runs: this machine's at once, and any other's after a day."""
    for folder in home.glob(".geogrid-*"):
        with suppress(OSError):
            if own := re.fullmatch(rf"{re.escape(_PREFIX)}(\d{{1,9}})-\w+", folder.name):
                abandoned = not psutil.pid_exists(int(own[1]))
            else:
                last = max(path.stat().st_mtime for path in [folder, *folder.iterdir()])
                named_so = re.fullmatch(r"\.geogrid-\w{8}(-\d+-\w{8})?", folder.name)
                abandoned = bool(named_so) and time.time() - last > _ABANDONED_AFTER_SECONDS
            if abandoned:
                shutil.rmtree(folder)
