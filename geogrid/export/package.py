"""A GeoPackage is changed in a copy, which then replaces its content in one transaction.

That is safe while QGIS has the file open, and leaves it as it was if anything fails.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from geogrid.base.errors import InputError

_LOCK_WAIT_SECONDS = 3.0
_ATTEMPTS = 8


class _Changed(Exception):
    """Another program wrote to the file after it was copied."""


class Package:
    """The changes to one GeoPackage. If another program gets there first, they are made again."""

    def __init__(self, target: Path, staged: Path) -> None:
        self.target, self.staged = target, staged
        self._edits: list[Callable[[Path], object]] = []
        self._watcher: sqlite3.Connection | None = None
        self._start()

    def edit(self, change: Callable[[Path], list[str]]) -> list[str]:
        """Make a change in the copy, and return its notes."""
        self._edits.append(change)
        return change(self.staged)

    def publish(self) -> None:
        """Put the copy in place."""
        for _ in range(_ATTEMPTS):
            try:
                return self._replace() if self._watcher else self._create()
            except _Changed:
                self._start()
        raise InputError(f"{self.target.name} keeps changing. Wait for the other program to end.")

    def close(self) -> None:
        """Close the connection that watches the file for changes."""
        if self._watcher:
            self._watcher.close()

    def _start(self) -> None:
        self.close()
        self.staged.unlink(missing_ok=True)
        self._watcher = None
        if is_database(self.target):
            self._watcher = sqlite3.connect(self.target, check_same_thread=False)
            self._version = self._data_version()
            copy_database(self.target, self.staged)
        for change in self._edits:
            change(self.staged)

    def _data_version(self) -> object:
        assert self._watcher
        return self._watcher.execute("PRAGMA data_version").fetchall()

    def _replace(self) -> None:
        assert self._watcher
        is_wal = self._watcher.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
        written = self.target.stat().st_mtime_ns
        if self._data_version() != self._version:
            raise _Changed

        def check_again() -> None:
            # Without a write-ahead log, our own lock keeps the watcher from reading.
            is_touched = not is_wal and self.target.stat().st_mtime_ns != written
            if is_touched or (is_wal and self._data_version() != self._version):
                raise _Changed

        copy_database(self.staged, self.target, check_again)
        # While another program has the file open, the old content would stay in it and its log.
        self._watcher.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _create(self) -> None:
        try:
            os.link(self.staged, self.target)  # Unlike a move, this fails if the name is taken.
        except OSError:
            if is_database(self.target):
                raise _Changed from None
            self.staged.replace(self.target)


def is_database(path: Path) -> bool:
    """Whether a file exists and is SQLite, as a GeoPackage is."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def copy_database(
    source: Path, target: Path, once_locked: Callable[[], None] | None = None
) -> None:
    """Copy in one transaction. ``once_locked`` runs when no other program can write the target."""
    deadline, waiting = time.monotonic() + _LOCK_WAIT_SECONDS, [once_locked] if once_locked else []

    def after_step(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_OK and waiting:
            waiting.pop()()
        elif status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() > deadline:
            raise InputError(f"{target.name} is locked. Finish editing it in the other program.")

    with closing(sqlite3.connect(source, 0.1)) as old, closing(sqlite3.connect(target, 0.1)) as new:
        old.backup(new, pages=8 if once_locked else -1, progress=after_step, sleep=0.05)
