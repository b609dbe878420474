"""The habits report: one page with the map, the places, and the week of each main place."""

import geopandas as gpd
import jinja2

from geogrid.base.units import amount_text, count_text, length_text
from geogrid.habits.tables import missing_roles, mobility, trips, weekly_hours
from geogrid.maps.web import DEFAULT_TILES, explore
from geogrid.points import USER, rows_by_person
from geogrid.readers import Source
from geogrid.results.kinds import checked_result
from geogrid.results.palette import ROLES

_MOST_PEOPLE = 100


def report(stays: Source, places: gpd.GeoDataFrame, *, tiles: str | None = DEFAULT_TILES) -> str:
    """Make a page of people's habits. It shows where they live: share it with care.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`.
    tiles : str, optional
        As for `explore`.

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
    tables = {"places": places} | {
        t.__name__: t(stays, places) for t in (weekly_hours, trips, mobility)
    }
    rows = {name: rows_by_person(table[USER]) for name, table in tables.items()}
    reasons = missing_roles(stays, places)
    people = [
        {"id": person, "reasons": reasons.get(person, {})}
        | {
            name: [*table.iloc[rows[name].get(person, [])].itertuples()]
            for name, table in tables.items()
        }
        for person in list(rows["places"])[:_MOST_PEOPLE]
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("geogrid.maps", ""), autoescape=True
    )
    environment.filters |= {"amount": amount_text, "counted": count_text, "metres": length_text}
    parts = environment.get_template("report.html").make_module(
        {
            "people": people,
            "n_people": len(rows["places"]),
            "n_places": len(places),
            "colours": ROLES,
        }
    )
    # Added after folium has run its templates, so that it never sees a user's text.
    page: str = explore(places, tiles=tiles).get_root().render()
    page = page.replace("</head>", f"{vars(parts)['head']}</head>", 1)
    page = page.replace("<body>", f"<body>{vars(parts)['header']}", 1)
    return page.replace("</body>", f"{vars(parts)['main']}</body>", 1)
