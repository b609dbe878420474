"""The habits report: one page with the map, the places, and the week of each main place."""

from typing import Any

import geopandas as gpd
import jinja2
import numpy as np

from geogrid.base.arrays import floats
from geogrid.base.units import amount_text, count_text, length_text
from geogrid.habits.tables import inferred_hours, missing_roles, mobility, trips, weekly_hours
from geogrid.maps.background import DEFAULT_TILES, Tiles, background
from geogrid.maps.scene import Scene, first_view
from geogrid.maps.web import drawn, script_safe_json, source
from geogrid.options.shared import WindowOptions
from geogrid.points import USER, rows_by_person
from geogrid.readers import Source
from geogrid.results.kinds import checked_result
from geogrid.results.palette import ROLES

_MOST_PEOPLE, _MOST_TRIPS = 100, 40


def report(
    stays: Source,
    places: gpd.GeoDataFrame,
    *,
    tiles: Tiles = DEFAULT_TILES,
    title: str | None = None,
    **window: Any,
) -> str:
    """Make a page of people's habits. It shows where they live: share it with care.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`.
    tiles, title : str, optional
        As for `explore`.
    **window
        ``hours``, ``weekdays``, ``dates`` and ``timezone``, as given to `find_places`.

    Returns
    -------
    str
        HTML, to be saved as UTF-8.

    Examples
    --------
    >>> import pandas as pd, geogrid as gg
    >>> times = pd.date_range("2024-06-03", periods=500, freq="10min", tz="UTC")
    >>> stays = gg.find_stays(pd.DataFrame({"lon": 29.76, "lat": 62.6, "time": times}))
    >>> "Here at night" in report(stays, gg.find_places(stays))
    True
    """
    places, _ = checked_result(places)
    places = places.assign(inferred_hours=inferred_hours(stays, places, WindowOptions(**window)))
    scene, title = Scene.of(places, None), "Location habits" if title is None else str(title)
    people = _people(stays, places, window)
    loader = jinja2.PackageLoader("geogrid.maps", "page")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters |= {"amount": amount_text, "counted": count_text, "metres": length_text}
    context = {"people": people, "n_people": places[USER].nunique(), "colours": ROLES}
    context |= {"title": title, "caption": scene.caption}
    context["no_stays"] = getattr(stays, "attrs", {}).get("geogrid", {}).get("no_stays")
    parts = vars(environment.get_template("report.html").make_module(context))
    data = script_safe_json([_for_the_map(person, scene) for person in people])
    script = f"<script>geogrid.people = {data};{source('report.js')}</script>"
    page: str = drawn(scene, None, background(tiles), title, is_in_page=True).get_root().render()
    head, body = page.split("</head>", 1)
    body = body.replace("<body>", f"<body>{parts['header']}", 1)
    body, end = body.rsplit("</body>", 1)
    end = end.rsplit("</html>", 1)[0]
    return f"{head}{parts['head']}</head>{body}{parts['main']}{end}{script}</body></html>"


def _people(stays: Source, places: gpd.GeoDataFrame, window: Any) -> list[dict[str, Any]]:
    tables = {job.__name__: job(stays, places, **window) for job in (weekly_hours, trips, mobility)}
    tables["places"] = places
    rows = {name: rows_by_person(table[USER]) for name, table in tables.items()}
    reasons, people = missing_roles(stays, places), []
    for person, own in list(rows["places"].items())[:_MOST_PEOPLE]:
        found = {n: [*t.iloc[rows[n].get(person, [])].itertuples()] for n, t in tables.items()}
        inferred = places["inferred_hours"].iloc[own].sum()
        people.append(dict(found, id=person, reasons=reasons.get(person, {}), inferred=inferred))
    return people


def _for_the_map(person: dict[str, Any], scene: Scene) -> dict[str, Any]:
    """A person's id as the map has it, the view of their places, and their most frequent trips."""
    rows = rows_by_person(scene.table[USER]).get(person["id"], np.empty(0, np.int64))
    hours = floats(scene.table["hours"])[rows]
    marks = [lonlat[np.isin(own, rows)] for _, own, lonlat in scene.marks]
    ways = person["trips"][:_MOST_TRIPS]
    return {
        "id": str(scene.table[USER].iloc[rows[0]]) if len(rows) else None,
        "bounds": first_view(scene.shapes[rows], hours, scene.kind, marks, None, None).tolist(),
        "trips": [[str(way.from_place), str(way.to_place), int(way.trips)] for way in ways],
    }
