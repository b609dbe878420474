"""What geogrid raises and warns, and the checks of options that several modules share."""

import copy
import importlib
import re
import sys
from collections.abc import Collection
from numbers import Real
from types import ModuleType
from typing import Self, TypeVar

from geogrid.base.messages import Message

T = TypeVar("T")


class InputError(ValueError):
    """The input or an option cannot be used. The message says why, and what to do.

    The arguments are those of `Message`, which ``message`` holds.

    Examples
    --------
    >>> print(InputError("The coordinates are not degrees.", "Give {crs:EPSG:3067}."))
    The coordinates are not degrees. Give `crs='EPSG:3067'`.
    """

    def __init__(self, text: str, advice: str = "", /, *, about: str = "", **values: object):
        self.message = Message(text, advice, about, values)
        super().__init__(self.message.spelled())

    def within(self, name: object) -> Self:
        """The same error, with the name of the file or input that it arose in."""
        error = copy.copy(self)
        error.message = self.message._replace(text=f"{name}: {self.message.text}")
        error.args = (error.message.spelled(),)
        return error


class NoPositions(InputError):
    """A file holds no positions at all. In a folder, it is a stray file."""


class ResultError(RuntimeError):
    """A result failed geogrid's own check of it. That is a fault in geogrid, not in the input.

    Examples
    --------
    >>> print(ResultError("a zone is over its capacity"))  # doctest: +ELLIPSIS
    The result failed geogrid's own check: a zone is over its capacity. This is a fault in ...
    """

    def __str__(self) -> str:
        return (
            f"The result failed geogrid's own check: {self.args[0]}. This is a fault in geogrid."
            " Please report it, with the options and, if you can share it, the input."
        )


class GeogridWarning(UserWarning):
    """Rows of the input were left out. ``result.attrs["geogrid"]["skipped"]`` counts them."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        from importlib import metadata  # Slow to import.

        # Naming the packages, and not the extra, works however geogrid itself was installed.
        listed = (line.partition(";") for line in metadata.requires("geogrid") or ())
        wanted = (name.strip() for name, _, when in listed if extra in re.findall(r"\w+", when))
        command = "python -m pip install " + " ".join(f'"{name}"' for name in wanted)
        remedy = f"With geogrid's Python, {sys.executable}, run: {command}"
        raise InputError(f"{purpose} needs {module}, which is not installed. {remedy}") from None


def whole_number(value: object, keyword: str, most: int, least: int = 1) -> int:
    """Return an option that must be a whole number within limits."""
    if not isinstance(value, Real) or not least <= float(value) <= most or float(value) % 1:
        wanted = f"a whole number from {least} to {most:,}"
        raise InputError(f"must be {wanted}, not {value!r}.", about=keyword)
    return int(float(value))


def positive_number(value: object, keyword: str, *, or_zero: bool = False) -> float:
    """Return an option that must be a finite number above zero."""
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (0 < number < float("inf") or (or_zero and number == 0)):
        wanted = "zero or more" if or_zero else "above zero"
        raise InputError(f"must be a number {wanted}, not {value!r}.", about=keyword)
    return number


def one_of(value: T, keyword: str, choices: Collection[str]) -> T:
    """Return an option that must be one of some choices."""
    if value not in list(choices):
        wanted = ", ".join(map(repr, choices))
        raise InputError(f"must be one of {wanted}, not {value!r}.", about=keyword)
    return value


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it fits in one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
