"""What is refused before a library reads it, and how a library's errors are reported."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers import expat

import numpy as np
import psutil

from geogrid.base.errors import InputError, first_line
from geogrid.base.limits import MAX_NESTING, MAX_PACKED_FILES, MAX_UNPACKED_BYTES

_TOO_DEEP = f"The file nests more than {MAX_NESTING} levels deep."


@contextmanager
def damage_raises(*kinds: type[Exception]) -> Iterator[None]:
    """Report a library's errors of these kinds as damage. Any other error is a fault of ours."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except kinds as error:
        raise InputError(f"The file cannot be read: {first_line(error)}.") from error


@contextmanager
def errors_naming_file(name: object) -> Iterator[None]:
    """Put a file's name in the errors that reading it raises."""
    try:
        with damage_raises(OSError):
            yield
    except InputError as error:
        raise error.within(name) from error.__cause__
    except MemoryError:
        raise too_large().within(name) from None


def too_large(figures: str = "") -> InputError:
    """The error for an input that does not fit in memory."""
    advice = "To work in parts, save it as Parquet or CSV, and use {dask}."
    return InputError(f"The input is too large for memory{figures}.", advice)


def require_memory(needed: float) -> None:
    """Refuse an input that needs more bytes than are free."""
    if needed > (free := psutil.virtual_memory().available):
        raise too_large(f": it needs {needed / 2**30:,.1f} GiB, and {free / 2**30:,.1f} is free")


def check_unpacked_size(size: int) -> None:
    """Refuse a packed file that unpacks to too much."""
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 2**30:g} GiB"
        raise InputError(f"It unpacks to more than {limit}. Unpack it yourself first.")


def check_archive(archive: zipfile.ZipFile) -> None:
    """Check the sizes that a zip file states. Python reads no member past its stated size."""
    check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    if len(archive.infolist()) > MAX_PACKED_FILES:
        raise InputError(f"It holds more than {MAX_PACKED_FILES:,} files.")


def check_json(data: bytes) -> None:
    """Refuse JSON that nests too deep."""
    unescaped = re.sub(rb"\\.", b"", data) if b"\\" in data else data
    others = bytes(set(range(256)) - set(b'"[]{}'))
    marks = np.frombuffer(unescaped.translate(None, others), np.uint8)
    outside_text = ~np.logical_xor.accumulate(marks == ord('"'))
    steps = np.isin(marks, list(b"[{")).astype(np.int8) - np.isin(marks, list(b"]}"))
    if np.cumsum(steps * outside_text, dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(_TOO_DEEP)


def checked_xml(path: Path, root: str) -> bytes:
    """A file's XML, unless it is malformed, has another root, defines entities or nests deeply."""
    depth = 0

    def start(tag: str, _: object) -> None:
        nonlocal depth
        if depth == 0 and tag.rpartition(":")[2] != root:
            raise InputError(f"The file's root element is <{tag[:40]}>, not <{root}>.")
        if (depth := depth + 1) > MAX_NESTING:
            raise InputError(_TOO_DEEP)

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse(*_: object) -> None:
        raise InputError("The file defines XML entities, which geogrid does not expand.")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse
    data = path.read_bytes().lstrip()  # Some devices write blanks before the declaration.
    with damage_raises(expat.ExpatError, LookupError, ValueError):
        parser.Parse(data, True)
    return data
