"""The habits report: one page with the map, the places, and the week of each main place."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.units import amount_text, count_text, length_text
from geogrid.habits.tables import mobility, trips, weekly_hours
from geogrid.maps.web import DEFAULT_TILES, explore
from geogrid.points import USER
from geogrid.readers import Source
from geogrid.results.kinds import checked_result
from geogrid.results.palette import ROLES

_MOST_PEOPLE = 100
_CHARTS = 4
_ROWS = 10
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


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
    >>> import geogrid as gg
    >>> times = pd.date_range("2024-06-03", periods=500, freq="10min", tz="UTC")
    >>> stays = gg.find_stays(pd.DataFrame({"lon": 29.76, "lat": 62.6, "time": times}))
    >>> "Here at night" in report(stays, gg.find_places(stays))
    True
    """
    places, _ = checked_result(places)
    week, journeys, ranges = (table(stays, places) for table in (weekly_hours, trips, mobility))
    reasons = places.attrs.get("geogrid", {}).get("no_role", {})
    people = list(dict.fromkeys(places[USER]))
    sections = []
    for person in map(str, people[:_MOST_PEOPLE]):
        own = [
            rows[rows[USER].astype("str") == person] for rows in (places, week, journeys, ranges)
        ]
        sections.append(_person(reasons.get(person, {}), *own))
    if len(people) > _MOST_PEOPLE:
        sections.append(
            f"<h2>And {len(people) - _MOST_PEOPLE:,} more</h2><p>The map has everyone.</p>"
        )
    style = files("geogrid.maps").joinpath("report.css").read_text(encoding="utf-8")
    heading = (
        f"<header><h1>Location habits</h1><p>{count_text(len(places), 'place')} of"
        f" {count_text(len(people), 'person')}. Hours are local. This page shows where people"
        " live.</p></header>"
    )
    # Added after folium has run its templates, so that it never sees a user's text.
    page: str = explore(places, tiles=tiles).get_root().render()
    page = page.replace(
        "</head>", f"<title>Location habits</title><style>{style}</style></head>", 1
    )
    return page.replace("<body>", f"<body>{heading}", 1).replace(
        "</body>", f"<main>{''.join(sections)}</main></body>", 1
    )


def _person(
    reasons: dict[str, str],
    places: pd.DataFrame,
    week: pd.DataFrame,
    journeys: pd.DataFrame,
    ranges: pd.DataFrame,
) -> str:
    places = places.iloc[
        np.argsort(places["role"].map({"home": 0, "work": 1}).fillna(2), kind="stable")
    ]
    names = {
        row.place_id: f"Place {row.place_id}" + ("" if row.role == "other" else f" ({row.role})")
        for row in places.itertuples()
    }
    main = places.head(max(_CHARTS, int((places["role"] != "other").sum())))
    cards = [_card(names[row.place_id], row, week) for row in main.itertuples()]
    place_rows = (
        (
            names[row.place_id],
            amount_text(row.hours),
            row.visits,
            row.days,
            row.usual_arrival,
            row.usual_departure,
            row.timezone,
        )
        for row in places.head(_ROWS).itertuples()
    )
    trip_rows = (
        (
            names[row.from_place],
            names[row.to_place],
            row.trips,
            f"{row.median_minutes:.0f} min",
            length_text(row.distance_m),
        )
        for row in journeys.head(_ROWS // 2).itertuples()
    )
    return (
        f"<section><h2>Person {escape(str(places[USER].iloc[0]))}</h2>"
        f"<p>{escape(_overview(places, ranges, reasons))}</p>"
        f"<div class='cards'>{''.join(cards)}</div>"
        + _table(
            "Main places",
            ("Place", "Hours", "StayArrays", "Days", "Arrives", "Leaves", "Time zone"),
            place_rows,
        )
        + _table(
            "Commonest trips",
            ("From", "To", "Trips", "Median time", "Distance"),
            trip_rows,
            "trips",
        )
        + "</section>"
    )


def _overview(places: pd.DataFrame, ranges: pd.DataFrame, reasons: dict[str, str]) -> str:
    facts = [f"{amount_text(places['hours'].sum())} hours at {count_text(len(places), 'place')}."]
    for row in ranges.itertuples():
        facts.append(f"Radius of gyration: {length_text(row.radius_of_gyration_m)}.")
        facts += [f"Commute: {length_text(row.commute_m)}."] if np.isfinite(row.commute_m) else []
    facts += [
        f"No {'workplace' if role == 'work' else role}: {why}." for role, why in reasons.items()
    ]
    return " ".join(facts)


def _card(name: str, place: pd.Series, week: pd.DataFrame) -> str:
    chart = _chart(week[week["place_id"] == place.place_id], ROLES.get(place.role, ROLES["other"]))
    return f"<div><h3>{escape(name)}</h3><p>{escape(_about(place))}</p>{chart}</div>"


def _about(place: pd.Series) -> str:
    if isinstance(place.evidence, str) and place.evidence:
        return place.evidence
    return (
        f"{amount_text(place.hours)} hours in {count_text(place.visits, 'visit')}, usually from"
        f" {place.usual_arrival} to {place.usual_departure}."
    )


def _table(
    title: str, header: tuple[str, ...], rows: Iterable[tuple[object, ...]], kind: str = ""
) -> str:
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in row) + "</tr>" for row in rows
    )
    top = "".join(f"<th>{name}</th>" for name in header)
    return (
        f"<h3>{title}</h3><div class='scroll {kind}'><table><tr>{top}</tr>{body}</table></div>"
        if body
        else ""
    )


def _chart(week: pd.DataFrame, colour: str) -> str:
    """A square for each hour of the week: the darker, the more time was spent in it."""
    parts = ["<rect x='30' y='0' width='384' height='112' fill='#f1f3f4'/>"]
    most = week["hours"].max()
    for row in week.itertuples():
        parts.append(
            f"<rect x='{30 + 16 * row.hour}' y='{16 * row.weekday}' width='15' height='15'"
            f" fill='{colour}'"
            f" opacity='{0.08 + 0.92 * row.hours / most:.2f}'><title>{_WEEKDAYS[row.weekday]}"
            f" {row.hour:02}:00, {row.hours:.1f} h</title></rect>"
        )
    parts += [
        f"<text x='0' y='{16 * day + 11}'>{name}</text>" for day, name in enumerate(_WEEKDAYS)
    ]
    parts += [f"<text x='{30 + 16 * hour}' y='125'>{hour:02}:00</text>" for hour in range(0, 24, 3)]
    return (
        "<svg viewBox='0 0 415 130' role='img' aria-label='Hours by weekday and"
        f" hour'>{''.join(parts)}</svg>"
    )
