"""Gzipped and zipped inputs, unpacked into a scratch folder within a limit."""

import gzip
import zipfile
from pathlib import Path

from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_PACKED_FILES, MAX_UNPACKED_BYTES

_TOO_LARGE = (
    f"It unpacks to more than {MAX_UNPACKED_BYTES / 2**30:g} GiB. Unpack it yourself first."
)


def check_archive(path: Path) -> None:
    """Refuse a zip file that would unpack to too much. Python holds members to their word."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(_TOO_LARGE)
    if len(members) > MAX_PACKED_FILES:
        raise InputError(f"It holds more than {MAX_PACKED_FILES:,} files.")


def unzip(path: Path, scratch: Path) -> Path:
    """Unpack a zip file, and return the folder."""
    check_archive(path)
    folder = scratch / path.stem
    folder.mkdir()
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    return folder


def gunzip(path: Path, scratch: Path) -> Path:
    """Unpack a gzip file. Its folder keeps its name, which may be a person's."""
    target = scratch / path.absolute().parent.name / path.stem
    target.parent.mkdir(exist_ok=True)
    # The size that gzip states wraps at 4 GiB, so it is measured, before any of it is written.
    with gzip.open(path) as packed:
        if (
            path.stat().st_size * 1100 > MAX_UNPACKED_BYTES
            and packed.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES
        ):
            raise InputError(_TOO_LARGE)
        packed.seek(0)
        with target.open("wb") as out:
            while block := packed.read(1 << 24):
                out.write(block)
    return target
