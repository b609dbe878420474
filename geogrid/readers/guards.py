"""What is refused before a library reads it, and how a library's errors are reported."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from geogrid.base.errors import InputError, first_line
from geogrid.base.limits import MAX_NESTING, MAX_PACKED_FILES, MAX_UNPACKED_BYTES
from geogrid.base.memory import require_memory

USE_DASK = "To work in parts, use {dask}."
CONVERT = "Split it into smaller files; or save its points as Parquet or CSV, and use {dask}."
_BYTES_PER_TAG = 120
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
        raise InputError("The file is too large for memory.", CONVERT).within(name) from None


def check_unpacked_size(size: int) -> None:
    """Refuse a packed file that unpacks to too much."""
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 2**30:g} GiB"
        raise InputError(f"It unpacks to more than {limit}. Unpack it yourself first.")


def check_archive(archive: zipfile.ZipFile, used: int = 0) -> int:
    """The size that a zip file states, within limits. Python reads no member past its size."""
    check_unpacked_size(used + (size := sum(member.file_size for member in archive.infolist())))
    if len(archive.infolist()) > MAX_PACKED_FILES:
        raise InputError(f"It holds more than {MAX_PACKED_FILES:,} files.")
    return size


def check_json(data: bytes) -> None:
    """Refuse JSON that nests too deep."""
    unescaped = re.sub(rb"\\.", b"", data) if b"\\" in data else data
    others = bytes(set(range(256)) - set(b'"[]{}'))
    marks = np.frombuffer(unescaped.translate(None, others), np.uint8)
    outside_text = ~np.logical_xor.accumulate(marks == ord('"'))
    steps = np.isin(marks, list(b"[{")).astype(np.int8) - np.isin(marks, list(b"]}"))
    if np.cumsum(steps * outside_text, dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(_TOO_DEEP)


def parse_xml(data: bytes, root: str) -> Element:
    """Parse UTF-8 XML that stands alone. Tags lose their prefixes, which files often misdeclare."""
    if b"<!ENTITY" in data:
        raise InputError("The file defines XML entities, which geogrid does not expand.")
    require_memory(data.count(b"<") * _BYTES_PER_TAG, "The file", CONVERT)
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    with damage_raises(expat.ExpatError):
        try:
            parser.Parse(data.lstrip(), True)  # Some devices write blanks before the declaration.
        finally:
            level = [top] if (top := builder.close()) is not None else []
            for _ in range(MAX_NESTING):
                for element in (element for element in level if ":" in element.tag):
                    element.tag = element.tag.rpartition(":")[2]
                level = [child for element in level for child in element]
            if level:
                raise InputError(_TOO_DEEP)
    if top.tag != root:
        raise InputError(f"The file's root element is <{top.tag[:40]}>, not <{root}>.")
    return top
