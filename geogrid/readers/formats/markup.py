"""XML, checked to stand alone before anything reads it."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_NESTING


def check_xml(path: Path, root: str) -> None:
    """Refuse a file that is malformed, has another root, defines entities or nests too deep."""
    depth = 0

    def start(tag: str, _: object) -> None:
        nonlocal depth
        if depth == 0 and tag.rpartition(":")[2] != root:
            raise InputError(f"The file's root element is <{tag[:40]}>, not <{root}>.")
        depth += 1
        if depth > MAX_NESTING:
            raise InputError(f"The file nests more than {MAX_NESTING} levels deep.")

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse(*_: object) -> None:
        raise InputError("The file defines XML entities, which geogrid does not expand.")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = (
        start,
        end,
        refuse,
    )
    # Some devices write blanks before the declaration.
    parser.Parse(path.read_bytes().lstrip(), True)


def elements(path: Path, root: str, tag: str) -> Iterator[ElementTree.Element]:
    """The elements with a tag, in any namespace."""
    check_xml(path, root)
    return ElementTree.fromstring(path.read_bytes().lstrip()).iterfind(f".//{{*}}{tag}")
