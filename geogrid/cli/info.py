"""What ``geogrid info`` shows."""

from typing import Any

import pandas as pd
import shapely

from geogrid import readers
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.cli.options import as_flag
from geogrid.earth.crs import to_lonlat
from geogrid.options.shared import ReadOptions
from geogrid.points import END, STANDARD_NAMES, TIME, USER, Points
from geogrid.readers.options import Reading


def facts_about(inputs: list[str], options: ReadOptions) -> dict[str, Any]:
    """Read an input, and describe it in plain values."""
    summary = Summary()
    points = readers.read(inputs, Reading.of(options.given()), summary)
    rows, roles = points.rows, points.about.columns
    times = [rows[name] for name in (TIME, END) if name in rows and rows[name].dtype.kind == "M"]
    used = {*roles.values(), *map(STANDARD_NAMES.get, roles)}
    return summary.facts | {
        "skipped": summary.skipped.total(),
        "skipped_reasons": dict(summary.skipped),
        "stray_files": summary.strays,
        "bounds": _bounds(points),
        "first_time": pd.concat(times).min().isoformat() if times else None,
        "last_time": pd.concat(times).max().isoformat() if times else None,
        "times_have_zone": times[0].dt.tz is not None if times else None,
        "n_people": int(rows[USER].nunique()) if USER in rows else None,
        "other_columns": [str(name) for name in rows if name not in used],
        "notes": summary.sentences(as_flag),
    }


def lines_about(facts: dict[str, Any]) -> list[str]:
    """The same facts as lines of text."""
    span = f"{facts['first_time']} to {facts['last_time']}" if facts["first_time"] else "none"
    layout = (facts[key] for key in ("format", "separator") if key in facts)
    used = ", ".join(f"{role}={name}" for role, name in facts["columns"].items())
    shown = {
        "Format": ", separated by ".join(layout),
        "Files": f"{facts['files']:,}" if facts["files"] > 1 else None,
        "Rows read": f"{facts['n_points']:,}",
        "Rows skipped": f"{facts['skipped']:,}",
        "Columns used": used or "the geometry",
        "Other columns": list_text(facts["other_columns"], 30),
        "CRS": facts["crs"],
        "Extent": ",".join(f"{edge:.6f}" for edge in facts["bounds"]) + " (west,south,east,north)",
        "Time span": span + " (no zone)" * (facts["times_have_zone"] is False),
        "People": facts["n_people"],
    }
    return [f"{name:<14} {value}" for name, value in shown.items() if value] + [*facts["notes"]]


def _bounds(points: Points) -> list[float]:
    lon, lat = points.lonlat
    if points.areas is not None:
        pixels = points.areas.ndim == 3
        corners = points.areas.reshape(-1, 2) if pixels else shapely.get_coordinates(points.areas)
        lon, lat = to_lonlat(corners[:, 0].copy(), corners[:, 1].copy(), points.crs)
    return [float(lon.min()), float(lat.min()), float(lon.max()), float(lat.max())]
