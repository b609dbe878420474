"""Outputs appear whole, and together, or not at all."""

import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import TracebackType
from typing import Self

from geogrid.base.errors import InputError, first_line

# An index of an earlier shapefile would hide features of the new one.
_STALE_BESIDE_SHAPEFILE = (".qix", ".sbn", ".sbx")
_LOCK_WAIT_SECONDS = 3.0


class Staging:
    """Files are written in hidden folders beside their targets, and moved there at the end."""

    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self.commit()
        finally:
            self.discard()

    def path_for(self, target: Path) -> Path:
        """Where to write what is meant for a target. Files written beside it move with it."""
        target = writable_path(target)
        if target.parent not in self._folders:
            self._folders[target.parent] = Path(
                tempfile.mkdtemp(prefix=".geogrid-", dir=target.parent)
            )
        return self._folders[target.parent] / target.name

    def put(self, content: bytes, target: Path) -> None:
        """Write a file that is ready in memory."""
        self.path_for(target).write_bytes(content)

    def commit(self) -> None:
        """Move everything into place."""
        for home, folder in self._folders.items():
            # A GeoPackage goes first, since only it can be locked.
            for file in sorted(folder.iterdir(), key=lambda file: file.suffix.lower() != ".gpkg"):
                target = home / file.name
                if file.suffix.lower() == ".gpkg" and is_database(target):
                    copy_database(file, target)
                    continue
                if target.exists():
                    shutil.copymode(target, file)
                file.replace(target)
                for suffix in _STALE_BESIDE_SHAPEFILE if file.suffix.lower() == ".shp" else ():
                    target.with_suffix(suffix).unlink(missing_ok=True)

    def discard(self) -> None:
        """Remove whatever was not moved."""
        for folder in list(self._folders.values()):
            shutil.rmtree(folder, ignore_errors=True)


def writable_path(target: Path) -> Path:
    """The real path of an output, if a file can be put there."""
    try:
        real = target.expanduser().resolve()
        if real.exists() and not real.is_file():
            raise InputError(f"{target} is not a regular file. Give the name of one.")
        if not real.parent.is_dir():
            raise InputError(
                f"{target} cannot be written: the folder {target.parent} does not exist."
            )
    except OSError as error:
        raise InputError(f"{target} cannot be written: {first_line(error)}.") from None
    if not os.access(real.parent, os.W_OK):
        raise InputError(f"{target} cannot be written: its folder is read-only.")
    return real


def is_database(path: Path) -> bool:
    """Whether a file exists and is SQLite, as a GeoPackage is."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def copy_database(source: Path, target: Path) -> None:
    """Copy in one transaction, which is safe while QGIS has either file open."""
    with closing(sqlite3.connect(source, 0.1)) as old, closing(sqlite3.connect(target, 0.1)) as new:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS

        def give_up_if_locked(status: int, *_: int) -> None:
            if (
                status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
                and time.monotonic() > deadline
            ):
                raise InputError(
                    f"{target.name} is locked. Finish editing it in the other program first."
                )

        old.backup(new, progress=give_up_if_locked)
