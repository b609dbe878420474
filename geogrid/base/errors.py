"""What geogrid raises and warns, and the checks that several doors share."""

import importlib
import re
from numbers import Real
from types import ModuleType

_KEYWORDS = {"--zones": "n_zones", "--map": None, "--dask": None, "--overwrite": None}


class InputError(ValueError):
    """The input or an option cannot be used. The message says why, and what to do.

    Messages name options as the command line spells them; Python callers get the keywords too.

    Examples
    --------
    >>> print(InputError("The coordinates are not degrees. Give --crs."))
    The coordinates are not degrees. Give --crs. (In Python: crs=)
    """

    @property
    def message(self) -> str:
        """The text without the Python keywords."""
        return super().__str__()

    def __str__(self) -> str:
        options = dict.fromkeys(re.findall(r"(?<![\w-])--[a-z][a-z-]+", self.message))
        keywords = [_KEYWORDS.get(option, option[2:].replace("-", "_")) for option in options]
        spelled = ", ".join(f"{keyword}=" for keyword in keywords if keyword)
        return f"{self.message} (In Python: {spelled})" if spelled else self.message


class NoPositions(InputError):
    """A file holds no positions at all. In a folder, it is a stray file."""


class GeogridWarning(UserWarning):
    """Rows of the input were left out. ``result.attrs["geogrid"]["skipped"]`` counts them."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. "
            f"In geogrid's source folder, run: pip install '.[{extra}]'"
        ) from None


def whole_number(value: object, name: str, most: int, least: int = 1) -> int:
    """Return an option that must be a whole number within limits."""
    if not isinstance(value, Real) or not least <= float(value) <= most or float(value) % 1:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(float(value))


def positive_number(value: object, name: str, *, or_zero: bool = False) -> float:
    """Return an option that must be a finite number above zero."""
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (0 < number < float("inf") or (or_zero and number == 0)):
        wanted = "zero or more" if or_zero else "above zero"
        raise InputError(f"{name} must be a number {wanted}, not {value!r}.")
    return number


def first_line(error: BaseException) -> str:
    """Shorten a library's complaint so that it fits in one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
