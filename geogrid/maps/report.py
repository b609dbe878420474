"""The habits report: one page with the map, and each person's places and routes."""

from typing import Any

import geopandas as gpd
import jinja2
import numpy as np
import shapely

from geogrid.base.arrays import floats, sums
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text, length_text
from geogrid.earth.crs import WGS84
from geogrid.habits.movement import Movement
from geogrid.habits.tables import Matched
from geogrid.habits.trips import trips_of
from geogrid.maps.background import DEFAULT_TILES, Tiles, background
from geogrid.maps.routes import as_routes
from geogrid.maps.scene import Scene, first_view
from geogrid.maps.web import drawn, script_safe_json, source
from geogrid.options.shared import InputOptions, WindowOptions
from geogrid.points import USER, rows_by_person
from geogrid.readers import Source
from geogrid.results.kinds import checked_result
from geogrid.results.palette import MODE_COLOURS, ROLES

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
        From `find_stays`; or the trace itself, which also shows the way that each route takes.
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
    movement = Movement.read(stays, InputOptions(**WindowOptions(**window).given()))
    movement.window.refuse_lone_timezone()
    no_stays = getattr(stays, "attrs", {}).get("geogrid", {}).get("no_stays")
    movement.summary.facts.setdefault("no_stays", no_stays)
    return page_of(movement, places, tiles=tiles, title=title)


def page_of(
    movement: Movement,
    places: gpd.GeoDataFrame,
    *,
    tiles: Tiles = DEFAULT_TILES,
    title: str | None = None,
) -> str:
    """`report`, for an input that is already read."""
    matched = Matched.of(movement.stays, places, movement.window)
    stays, row = matched.in_window()
    places = checked_result(places)[0]
    places = places.assign(inferred_hours=sums(row, stays.inferred_hours, len(places)))
    scene, title = Scene.of(places, None), "Location habits" if title is None else str(title)
    people = _people(matched, places, _usual_routes(movement, matched))
    loader = jinja2.PackageLoader("geogrid.maps", "page")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters |= {"amount": amount_text, "counted": count_text, "metres": length_text}
    context = {"people": people, "n_people": places[USER].nunique()}
    context |= {"title": title, "caption": scene.caption, "colours": ROLES | MODE_COLOURS}
    context["no_stays"] = movement.summary.facts["no_stays"]
    parts = vars(environment.get_template("report.html").make_module(context))
    data = script_safe_json([_for_the_map(person, scene) for person in people])
    script = f"<script>geogrid.people = {data};{source('report.js')}</script>"
    page: str = drawn(scene, None, background(tiles), title, is_in_page=True).get_root().render()
    head, body = page.split("</head>", 1)
    body = body.replace("<body>", f"<body>{parts['header']}", 1)
    body, end = body.rsplit("</body>", 1)
    end = end.rsplit("</html>", 1)[0]
    return f"{head}{parts['head']}</head>{body}{parts['main']}{end}{script}</body></html>"


def _usual_routes(movement: Movement, matched: Matched) -> gpd.GeoDataFrame:
    """The routes that were taken more than once, the commonest first, in WGS84."""
    place = np.append(matched.places["place_id"], -1)[matched.row]
    trips = trips_of(movement._replace(summary=Summary()), place)
    is_usual = trips.route_trips.gt(1) & (np.minimum(trips.from_place, trips.to_place) >= 0)
    return as_routes(trips[is_usual.fillna(False)]).to_crs(WGS84)


def _people(
    matched: Matched, places: gpd.GeoDataFrame, routes: gpd.GeoDataFrame
) -> list[dict[str, Any]]:
    tables = {
        "places": places,
        "routes": routes,
        "weekly_hours": matched.weekly_hours(),
        "months": matched.monthly_visits(),
        "trips": matched.trips(each=False),
        "mobility": matched.mobility(),
    }
    rows = {name: rows_by_person(table[USER]) for name, table in tables.items()}
    reasons, people = matched.missing_roles(), []
    for person, own in list(rows["places"].items())[:_MOST_PEOPLE]:
        found = {n: [*t.iloc[rows[n].get(person, [])].itertuples()] for n, t in tables.items()}
        about: dict[str, Any] = {"id": person, "reasons": reasons.get(person, {})}
        about["by_id"] = {place.place_id: place for place in found["places"]}
        people.append(dict(found | about, inferred=places["inferred_hours"].iloc[own].sum()))
    return people


def _for_the_map(person: dict[str, Any], scene: Scene) -> dict[str, Any]:
    """A person's id as the map has it, the view of their places, and their commonest ways.

    Those are their usual routes, or where there are none, arrows for their trips.
    """
    rows = rows_by_person(scene.table[USER]).get(person["id"], np.empty(0, np.int64))
    hours = floats(scene.table["hours"])[rows]
    marks = [lonlat[np.isin(own, rows)] for _, own, lonlat in scene.marks]
    routes, trips = person["routes"][:_MOST_TRIPS], person["trips"][:_MOST_TRIPS]
    ways = [] if routes else [way for way in trips if way.from_place != way.to_place]
    return {
        "id": str(scene.table[USER].iloc[rows[0]]) if len(rows) else None,
        "bounds": first_view(scene.shapes[rows], hours, scene.kind, marks, None, None).tolist(),
        "trips": [[str(way.from_place), str(way.to_place), int(way.trips)] for way in ways],
        "routes": [_route_for_the_map(route, scene) for route in routes],
    }


def _route_for_the_map(route: Any, scene: Scene) -> dict[str, Any]:
    lon, lat = shapely.get_coordinates(shapely.simplify(route.geometry, 5e-5)).T
    lon = lon + 360 * np.round((scene.bounds[[0, 2]].mean() - lon) / 360)
    at = np.column_stack([lat, lon]).round(5).tolist()
    return {"at": at, "trips": int(route.route_trips), "colour": MODE_COLOURS[route.mode]}
