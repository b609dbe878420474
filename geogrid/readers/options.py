"""The options that say how to read an input."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pyproj import CRS

from geogrid.base.errors import InputError
from geogrid.earth.clock import checked_timezone
from geogrid.earth.crs import parse_crs
from geogrid.points import END_AT

_OF_FIXES = ("lon", "lat", "wkt", "time", "date", "end", "user", "device", "accuracy", "outlier")
ROLES: tuple[str, ...] = (*_OF_FIXES, *END_AT)
ORDERS = ("latlon", "lonlat")
_SYNONYMS = {
    "x": "lon", "longitude": "lon", "lng": "lon", "y": "lat", "latitude": "lat",
    "tracked_at": "time", "timestamp": "time", "user_id": "user", "finished_at": "end",
    "geometry": "wkt", "h3": "wkt",
}  # fmt: skip
_WHY_UNUSED = {
    "columns": "a raster has no columns",
    "layer": "the input has no layers to choose from",
    "encoding": "the input is not a text file",
    "decimal": "no number in the input is written with that mark",
    "date_order": "the input has no dates that could have that order",
    "input_timezone": "the input has no times that lack a zone. Epoch times are always UTC",
}
TimesWanted = bool | Literal["of a trace", "if clear"]


@dataclass(frozen=True)
class Reading:
    """Checked options.

    ``named`` maps roles to column names; ``listed`` is what ``columns`` gave without roles, and
    ``off`` the roles that it set to none.
    ``order`` is "latlon" or "lonlat", where ``columns`` gave that for a column of both.
    ``times`` is off where the job has no use for them, so that their spelling cannot stop it;
    nor can it where only those "of a trace" matter, and the rows do not look like one; nor
    where they are wanted only "if clear".
    With ``rides``, a row that has two positions, named as a start and an end, is a ride.
    ``fallback_crs`` is for an input with no CRS whose coordinates cannot be degrees.
    ``kind``, such as "Point", is the geometry to look for among several layers.
    ``in_folder`` is for files that the user did not name one by one, and ``pooled`` is layer="*".
    Without ``has_positions``, a text table's header is left among its rows.
    ``evidence`` is what earlier pieces of the same file have shown; see `shown`.
    """

    crs: CRS | None = None
    named: dict[str, str] = field(default_factory=dict)
    listed: tuple[str, ...] = ()
    off: frozenset[str] = frozenset()
    order: str = ""
    bbox: tuple[float, float, float, float] | None = None
    layer: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    input_timezone: str | None = None
    missing: tuple[str, ...] = ()
    pooled: bool = False
    times: TimesWanted = True
    rides: bool = False
    weight: str | None = None
    fallback_crs: CRS | None = None
    kind: str = ""
    in_folder: bool = False
    has_positions: bool = True
    evidence: dict[str, set[Any]] | None = None

    def shown(self, question: str, answers: set[Any]) -> set[Any]:
        """The answers that some values support, with those of the file's other pieces."""
        if self.evidence is None:
            return answers
        self.evidence[question] = self.evidence.get(question, set()) | answers
        return self.evidence[question]

    def unused(self, *used: str) -> dict[str, str]:
        """The options that were given, other than some, each with why it has no effect."""
        given = vars(self) | {"columns": self.named or self.listed or self.off}
        if re.fullmatch(r"(?i)utf.?8", self.encoding or ""):  # Binary formats keep text in UTF-8.
            used += ("encoding",)
        return {name: why for name, why in _WHY_UNUSED.items() if given[name] and name not in used}

    @classmethod
    def of(cls, options: Mapping[str, Any], **for_the_job: Any) -> "Reading":
        """Parse the keywords of `ReadOptions`, among any others."""
        crs, zone = options.get("crs"), options.get("input_timezone")
        pooled = options.get("layer") == "*"
        return cls(
            None if crs is None else parse_crs(crs, "crs"),
            *_columns(options.get("columns")),
            checked_box(options.get("bbox"), "bbox"),
            None if pooled else options.get("layer"),
            options.get("encoding"),
            options.get("decimal"),
            options.get("date_order"),
            zone if zone in (None, "local") else checked_timezone(zone, "input_timezone"),
            _codes(options.get("missing")),
            pooled,
            **for_the_job,
        )


def _codes(missing: Any) -> tuple[str, ...]:
    codes = missing.split(",") if isinstance(missing, str) else np.ravel(missing).tolist()
    return tuple(str(code).strip() for code in codes if code is not None)


def role_named(word: str) -> str | None:
    """The role that a word in ``columns`` stands for, if any."""
    role = _SYNONYMS.get(word.lower(), word.lower())
    return role if role in ROLES else None


def _columns(
    columns: str | Sequence[str] | Mapping[str, str] | None,
) -> tuple[dict[str, str], tuple[str, ...], frozenset[str], str]:
    listed, named, order = [], {}, ""
    if not isinstance(columns, Mapping):
        items = [*map(str, columns.split(",") if isinstance(columns, str) else columns or ())]
        listed = [item.strip() for item in items if "=" not in item]
        columns = {a.strip(): b.strip() for a, sign, b in (i.partition("=") for i in items) if sign}
    for word, name in columns.items():
        if word.lower() in ORDERS:
            named["lon"], named["lat"], order = name, name, word.lower()
        elif (role := role_named(word)) and name != "":
            named[role] = name
        else:
            raise InputError(
                f"takes pairs such as lon=X,lat=Y, not {word}={name}. "
                f"The roles are {', '.join(ROLES + ORDERS)}.",
                about="columns",
            )
    off = frozenset(role for role, name in named.items() if str(name).lower() == "none")
    return {r: name for r, name in named.items() if r not in off}, tuple(listed), off, order


def checked_box(
    bbox: str | Sequence[float] | None, keyword: str
) -> tuple[float, float, float, float] | None:
    """Read west, south, east and north."""
    if bbox is None:
        return None
    try:
        west, south, east, north = map(float, bbox.split(",") if isinstance(bbox, str) else bbox)
        if -90 <= south < north <= 90 and abs(west) <= 180 and abs(east) <= 180:
            return west, south, east, north
    except (TypeError, ValueError):
        pass
    raise InputError(f"takes west,south,east,north in degrees, not {bbox!r}.", about=keyword)
