"""The jobs and their parameters. `make options` writes options.json from geogrid's records."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

_OPTIONS = json.loads(Path(__file__).with_name("options.json").read_text(encoding="utf-8"))


class Parameter(NamedTuple):
    """``detail`` lists the choices, or names the layer of a field or the formats of a file."""

    flag: str
    kind: str
    label: str
    help: str
    detail: tuple[str, ...] = ()
    is_advanced: bool = False
    is_required: bool = False

    @property
    def name(self) -> str:
        """As Processing spells it."""
        return self.flag.upper().replace("-", "_")


class Job(NamedTuple):
    """A command, and the name of its result's layer."""

    command: str
    layer: str
    label: str
    help: str

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The command's options, and a switch for the weight that a list of fields cannot give."""
        found = [Parameter(**dict(p, detail=tuple(p["detail"]))) for p in _OPTIONS[self.command]]
        if any(p.flag == "weight" for p in found):
            found.append(_COUNT_ROWS)
        return tuple(
            p for p in found if p.flag != "labels" or self.command not in ("flows", "trips")
        )


_COUNT_ROWS = Parameter(
    "count-rows",
    "switch",
    "Count each feature as 1",
    "Ignore any population field, and the hours of a trace.",
    is_advanced=True,
)
JOBS = (
    Job(
        "regions",
        "regions",
        "Activity regions",
        "Finds where points concentrate, each region at the scale of its own points. No parameter"
        " is needed.",
    ),
    Job(
        "zones",
        "zones",
        "Zones of equal population",
        "Balanced clustering: cuts points, polygons or a raster into zones of equal size, with a"
        " station in each. Give a number of zones, a capacity, existing stations or an earlier"
        " plan.",
    ),
    Job(
        "coverage",
        "coverage",
        "Coverage",
        "Places the fewest stations of a limited range that serve a share of the people, or those"
        " that help most. Range is a straight line, with no terrain. Existing stations alone give"
        " today's coverage.",
    ),
    Job(
        "evaluate",
        "zones",
        "Evaluate a plan",
        "Gives the population, balance, distances, parts and compactness of any polygons.",
    ),
    Job(
        "habits",
        "places",
        "Location habits",
        "Finds each person's stays and places in a trace, home and work among them. The result"
        " shows where people live: guard it as you would addresses.",
    ),
    Job(
        "trips",
        "trips",
        "Trips and routes",
        "Finds each person's trips in a trace, as lines with their length, mode (walk, bike or"
        " motor) and usual routes. The result shows where people live: guard it as you would"
        " addresses.",
    ),
    Job(
        "flows",
        "flows",
        "Flows between areas",
        "Counts the trips of a trace, of stays or of a table of rides between any areas; and the"
        " people in each area by the hour.",
    ),
    Job(
        "cells",
        "cells",
        "Grid cells",
        "Counts the input in square cells or in H3 hexagons. Give a size or a resolution.",
    ),
)
