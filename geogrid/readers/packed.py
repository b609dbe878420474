"""Gzipped and zipped inputs, unpacked into a scratch folder within a limit."""

import gzip
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_PACKED_DEPTH, MAX_UNPACKED_BYTES
from geogrid.readers.guards import check_archive, check_unpacked_size, damage_raises

SUFFIXES = (".zip", ".kmz", ".gz")
_BEST_GZIP_RATIO = 1100


@dataclass
class Unpacker:
    """Unpacks a file and the packed files within it, which share one limit on their size."""

    used: int = 0

    def unpack(self, path: Path, scratch: Path, depth: int) -> Path:
        """Return the unpacked file or folder, under its folder's name, which may be a person's."""
        if depth >= MAX_PACKED_DEPTH:
            raise InputError(f"It is packed over {depth} levels deep. Unpack it yourself first.")
        target = scratch / path.absolute().parent.name / path.stem
        target.parent.mkdir(exist_ok=True)
        # zipfile raises RuntimeError for a password, and for a method that it does not know.
        with damage_raises(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            if path.suffix.lower() != ".gz":
                target.mkdir()
                with zipfile.ZipFile(path) as archive:
                    self.used += check_archive(archive, self.used)
                    archive.extractall(target)
                return target
            with gzip.open(path) as packed, target.open("wb") as out:
                # The size that gzip states wraps at 4 GiB, so it is measured before any is written.
                if self.used + path.stat().st_size * _BEST_GZIP_RATIO > MAX_UNPACKED_BYTES:
                    check_unpacked_size(self.used + packed.seek(MAX_UNPACKED_BYTES + 1))
                    packed.seek(0)
                shutil.copyfileobj(packed, out, 1 << 24)
                self.used += out.tell()
        return target
