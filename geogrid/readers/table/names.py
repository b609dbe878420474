"""Which column is which, from its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from geogrid.base.errors import InputError
from geogrid.base.units import list_text
from geogrid.points import END_AT
from geogrid.readers.options import Reading, role_named

NAME_THEM = "Name them with {columns:lon=NAME,lat=NAME}."
_LON = {"lon", "long", "lng", "longitude", "longitud", "longitudine", "laengengrad", "langengrad"}
_LON |= {"pituusaste", "intptlon", "longdd", "londd", "经度", "долгота"}
_LAT = {"lat", "latitude", "latitud", "latitudine", "breitengrad", "leveysaste"}
_LAT |= {"intptlat", "latdd", "纬度", "широта"}
_GERMAN = {"lange", "laenge"}, {"breite"}
_X = {"x", "easting", "eastings", "east", "xcoord", "xcoordinate", "coordx", "rechtswert"}
_Y = {"y", "northing", "northings", "north", "ycoord", "ycoordinate", "coordy", "hochwert"}
# Words that may stand beside a coordinate's name without making it another thing's coordinate.
_PLAIN = {"e7", "deg", "degrees", "decimal", "dd", "dms", "n", "s", "e", "w", "m", "wgs", "wgs84"}
_PLAIN |= {"point", "coord", "coords", "coordinate", "location", "position", "pos", "gps", "geo"}
_PLAIN |= {"centroid", "center", "centre", "utm", "koord", "map", "mp", "geometry"}
_PLAIN |= {"d", "g", "dg", "degree", "grad", "grados", "graus"}
_DEGREES = r"dd?|d?g|de?gr[a-z]*|deg|gra[du][a-z]*|度"
_MINUTES = r"mm?|mn|(dec)?min|mins|minu[a-z]*|primi|分"
_SECONDS = r"ss?|sc|se[ckg]s?|se[ckg][ou]n[a-z]*|秒"
_HEMISPHERE = r".*\bhem.*|(n ?s|e ?[wo]|w ?e|north ?south|east ?west)( ind\w*| ref| flag)?"
# Beside a coordinate's name, these make it a measure of that coordinate's error.
_ERRORS = {"err", "error", "acc", "accuracy", "sd", "std", "stddev", "sigma", "precision", "delta"}
# Datums that lie 10 m or more from WGS84. China's map services shift positions on purpose.
_DATUMS = {
    "GCJ-02": r"gcj|gaode|高德|火星|\bamap", "BD-09": r"\bbd(09|l[aon]|\b)|baidu|百度",
    "EPSG:4267": "nad ?(19)?27", "EPSG:4230": r"\bed ?(19)?50", "EPSG:4277": "osgb ?(19)?36",
    "EPSG:4301": "tokyo( datum| l[aon]|$)|日本測地系", "EPSG:4202": "agd ?66", "EPSG:4123": "kkj",
    "EPSG:4272": "nzgd ?(19)?49", "EPSG:4618": r"\bsad ?69", "EPSG:4248": "psad ?56",
    "EPSG:4284": "pulkovo|sk ?42", "EPSG:4314": "dhdn", "EPSG:4203": "agd ?84",
    "EPSG:3821": "twd ?67",
}  # fmt: skip

# Whole names without their punctuation, the likeliest first.
_NAMES = {
    "wkt": "wkt geometry geom thegeom wktgeom geometrywkt shape geopoint point location",
    "end": "finishedat finished endtime endtimestamp endtimestampms endedat",
    "user": (
        "userid user useruuid uid username personid person individuallocalidentifier individualid"
        " individual animalid participantid participant subjectid subscriberid riderid driverid"
        " deviceid device vehicleid taxiid mmsi imei trackerid tagid taglocalidentifier"
    ),
    "device": "devicetag deviceid device",
    "accuracy": (
        "accuracy acc horizontalaccuracy haccuracy hacc accuracym accuracymeters accuracymetres"
        " accuracymm gpsaccuracy locationaccuracy eobshorizontalaccuracyestimate"
        " locationerrornumerical"
    ),
}
# Names of times, from the surest hint to the weakest. Those on one line are equally good.
_TIMES = (
    "trackedat",
    "timestamp datetime timestamputc datetimeutc utcdatetime basedatetime timestampms timestamps"
    " recordedat fixtime gpstime devicetime time timeutc utctime localtime unixtime unixtimestamp"
    " epoch epochms timems zeitstempel uhrzeit zeit aikaleima aika kellonaika heure hora ts tst",
    "startedat starttime starttimestamp starttimestampms",
    "createdat eventtime eventdate utc t",
    "date dateutc utcdate localdate datum fecha pvm paivamaara",
)
DATE_WORDS = {"date", "day", "datum", "fecha", "pvm", "paivamaara"}
_TIME_WORDS = {"time", "timestamp", "datetime", "epoch", "when", "hour", "clock", *DATE_WORDS}
_TIME_WORDS |= {"tm", "zeit", "uhrzeit", "heure", "hora", "ora", "tijd"}
_RANKS = {name: rank for rank, names in enumerate(_TIMES) for name in names.split()}
WEAK_HINT, NO_HINT = len(_TIMES), len(_TIMES) + 2
_POPULATION = re.compile(
    r"(tot|total)?(population|pop)(total|count|est|estimate)?(\d\d|\d{4})?"
    r"|people|persons|inhabitants|residents|einwohner|bevolkerung|vaesto|asukkaita|asukasluku"
    r"|habitants|poblacion"
)
START_WORDS = r"start(ed)?|begin|pick ?up|orig(in)?|from|source|src|depart(ure)?|check ?out|o"
END_WORDS = (
    r"end(ed)?|stop|finish(ed)?|completed|drop ?(off)?|dest(ination)?|to|dst|arrival|return|d"
)
_H3 = re.compile(r"(h3|hex|hexagon)(id|index|cell|address|polyfill|res|r|\d)*|cellid")
_IDENTIFIER = re.compile(r"(id|code|zip|fips|tract|ref)\d*$")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """A name's lower-case words, without accents, punctuation, or a unit in brackets."""
    text = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$", "", name[:200])
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=GPS)(?=[A-Z][a-z])|(?i:(?<=\w)(?=e7$))", " ", text)
    text = re.sub(r"(?i)^(lat|long?|latitude|longitude)(deg|min|sec|d|m|s)$", r"\1 \2", text)
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", plain.lower()))


def normalise_name(name: object) -> str:
    """A name's words run together."""
    return "".join(words(str(name)))


def is_population(name: object) -> bool:
    """Whether a name is on the list of those that clearly mean a number of people."""
    text, last = str(name).lower(), re.sub(r"^(fields|properties|attributes)\.", "", str(name))
    return bool(_POPULATION.fullmatch(normalise_name(last))) and not re.search(r"%|/|\bper\b", text)


def is_position(name: str) -> bool:
    """Whether a name may be that of a coordinate or a geometry."""
    return bool(set(words(name)) & (_LON | _LAT | _X | _Y | set(_NAMES["wkt"].split())))


def is_weight(name: object, reading: Reading) -> bool:
    """Whether the job will weigh rows by a column."""
    if reading.weight in ("auto", None):
        return reading.weight == "auto" and is_population(name)
    return str(name).strip().lower() == str(reading.weight).lower()


def is_h3(name: object) -> bool:
    """Whether a name is one for H3 indexes, such as h3_08 or hex_id."""
    return bool(_H3.fullmatch(normalise_name(name)))


def is_end(name: object) -> bool:
    """Whether a name is one for the time at which something ends."""
    return normalise_name(name) in _NAMES["end"].split()


@lru_cache(maxsize=4096)
def time_rank(name: str) -> int:
    """How surely a name means the time of a row: 0 for the surest, and up to NO_HINT."""
    if (whole := normalise_name(name)) in _RANKS:
        return _RANKS[whole]
    if normalise_name(str(name).rpartition(".")[2]) in _RANKS:
        return WEAK_HINT
    return WEAK_HINT + 1 if _TIME_WORDS & set(words(str(name))) and not is_birth(name) else NO_HINT


def is_birth(name: str) -> bool:
    """Whether a name is one for a date of birth, which is never the date of a row."""
    return bool(re.search(r"birth|^dob$|^born|geburt|naissance|nacimiento", normalise_name(name)))


def is_time_of_fix(name: str) -> bool:
    """Whether a name is a usual one for the moment of a fix, and not only for a date."""
    return time_rank(name) <= WEAK_HINT and time_rank(name) != _RANKS["date"]


def is_identifier(name: object) -> bool:
    """Whether a column holds codes, which only look like numbers."""
    return bool(_IDENTIFIER.search(normalise_name(name)))


def column_named(name: str, columns: Iterable[str], keyword: str) -> str:
    """The column that a user named, in any letter case."""
    columns = list(columns)
    same = [column for column in columns if str(column).strip().lower() == str(name).lower()]
    if name in columns or len(same) == 1:
        return name if name in columns else same[0]
    there = f"An option names {name!r}, but there is no such column."
    raise NoSuchColumn(f"{there} There are: {list_text(columns, 30)}.", f"Correct {{{keyword}}}.")


def find_roles(
    columns: Sequence[str], reading: Reading, *, position: bool = True
) -> dict[str, str]:
    """Map roles to columns, except times, which are found by their values.

    With ``position``, look for "lon" and "lat", or else "wkt", too.
    """
    by_hand = _listed(reading.listed) | reading.named
    roles = {role: column_named(name, columns, "columns") for role, name in by_hand.items()}
    if position and "wkt" not in roles and not {"lon", "lat"} <= roles.keys():
        ends = ends_of_rides(columns) if reading.rides else {}
        start = {role: ends[role] for role in ("lon", "lat") if ends}
        roles = (start or _coordinates(columns, reading)) | roles
    free = [column for column in reversed(columns) if column not in roles.values()]
    # A nested name such as coords.accuracy counts by its last part too.
    by_name = {normalise_name(str(column).rpartition(".")[2]): column for column in free}
    by_name |= {normalise_name(column): column for column in free}
    for role, names in _NAMES.items():
        if role == "wkt" and (not position or {"lon", "lat"} <= roles.keys()):
            continue
        found = (by_name[name] for name in names.split() if name in by_name)
        name = next((name for name in found if name not in roles.values()), None)
        if name and role not in reading.off:
            roles.setdefault(role, name)
    if position and not {"lon", "wkt"} & roles.keys():
        roles |= [("wkt", column) for column in columns if is_h3(column)][:1]
    return roles


def coordinate_pairs(
    columns: Sequence[str], axes: tuple[set[str], set[str]] = (_LON, _LAT)
) -> list[tuple[str, str]]:
    """Every longitude with its latitude: the names that differ in that word alone."""
    lons, lats = (
        {tuple(w for w in words(c) if w not in names): c for c in _matching(columns, names, False)}
        for names in axes
    )
    return [(lon, lats[rest]) for rest, lon in lons.items() if rest in lats]


def ends_of_rides(columns: Sequence[str]) -> dict[str, str]:
    """The roles of a start and a position that is named as an end, if there are such."""
    columns = [name for name in columns if isinstance(name, str)]
    for pairs in (coordinate_pairs(columns), coordinate_pairs(columns, (_X, _Y))):
        starts, ends = (
            [pair for pair in pairs if re.search(rf"\b({hint})\b", " ".join(words(pair[0])))]
            for hint in (START_WORDS, END_WORDS)
        )
        starts = starts or [pair for pair in pairs if pair not in ends]
        if len(starts) == len(ends) == 1 and starts != ends:
            return dict(zip(("lon", "lat", *END_AT), starts[0] + ends[0]))
    return {}


def _listed(listed: tuple[str, ...]) -> dict[str, str]:
    """Read a bare list: roles that are also column names, or else x, y, time and user by name."""
    roles = [role_named(item) for item in listed]
    if {"lon", "lat"} <= set(roles) or "wkt" in roles:
        return {role: item for role, item in zip(roles, listed) if role}
    return dict(zip(("lon", "lat", "time", "user"), listed))


def _coordinates(columns: Sequence[str], reading: Reading) -> dict[str, str]:
    families = [(_LON, _LAT), (_X, _Y)]
    if reading.crs is not None and reading.crs.is_projected:
        families.reverse()
    # Last, since these mean length and width too.
    families.append(_GERMAN)
    # Beside a WKT column, station_lon is some other thing's position, unless points are wanted.
    has_shapes = "wkt" in map(normalise_name, columns) and reading.kind != "Point"
    if has_shapes and reading.kind == "Polygon":
        return {}
    for strict in (True,) if has_shapes else (True, False):
        for family in families:
            xs, ys = (_likeliest(columns, _matching(columns, names, strict)) for names in family)
            # acc_x and acc_y are no position, but a given CRS shows that some x and y are.
            is_grid = reading.crs or any("easting" in words(str(name)) for name in xs)
            is_vague = not strict and family[0] is _X and not is_grid
            if not (xs and ys) or is_vague:
                continue
            if xs == ys and len(xs) == 1:
                return {"lon": xs[0], "lat": xs[0]}
            if len(xs) > 1 or len(ys) > 1:
                lat = dict(coordinate_pairs([xs[0], *ys[::-1]])).get(xs[0], ys[0])
                raise SeveralPositions(
                    f"Several columns could be the position: {list_text([*xs, *ys])}.",
                    "Choose, as in {columns}.",
                    columns=f"lon={xs[0]},lat={lat}",
                )
            return {"lon": xs[0], "lat": ys[0]}
    return {}


def _likeliest(columns: Sequence[str], found: list[str]) -> list[str]:
    """Of one axis's columns, leave out errors, and other datums where there is a choice."""
    found = [name for name in found if not is_error(name)]
    found = [name for name in found if not datum_in_name(name)] or found
    # Minutes and seconds are read with their degrees.
    return [name for name in found if len(found) > 1 and angle_parts(columns, name)[1:]] or found


def datum_in_name(name: str) -> str | None:
    """The datum that a column's name states, if that is far from WGS84."""
    text = " ".join(_all_words(name))
    return next((datum for datum, pattern in _DATUMS.items() if re.search(pattern, text)), None)


def angle_parts(columns: Sequence[str], name: str) -> list[str]:
    """A column of degrees, with those whose names differ from it only as minutes or seconds."""
    parts, own = [name], _without(name, _DEGREES)
    for unit in (_MINUTES, _SECONDS):
        parts += [one for one in columns if _without(one, unit) == own != _without(one, "")][:1]
    return parts


@lru_cache(maxsize=4096)
def _without(name: str, unit: str) -> frozenset[str]:
    return frozenset(word for word in _all_words(name) if not re.fullmatch(rf"{unit}|\d+", word))


def is_error(name: str) -> bool:
    """Whether a column is named as a measure of error."""
    return bool(_ERRORS & set(words(str(name))))


def may_be_hemisphere(name: str) -> bool:
    """Whether a name is one such as NS, E/W or hemisphere, or mentions a longitude or latitude."""
    own = _all_words(name)
    return bool(re.fullmatch(_HEMISPHERE, " ".join(own)) or (_LON | _LAT).intersection(own))


def shared_words(name: str, other: str) -> int:
    """How many words two names have in common."""
    return len(set(words(str(name))) & set(words(str(other))))


def _all_words(name: str) -> tuple[str, ...]:
    return words(re.sub(r"[(\[]", " ", str(name)))


class NoSuchColumn(InputError):
    """An option names a column that a table lacks."""


class SeveralPositions(InputError):
    """A header names more than one pair of coordinates."""


def _matching(columns: Sequence[str], names: set[str], strict: bool) -> list[str]:
    found = []
    for column in columns:
        parts = words(str(column))
        parts = {"latlng": ("lat", "lng"), "latlon": ("lat", "lon")}.get("".join(parts), parts)
        own = [word for word in parts if word.rstrip("0123456789") in names]
        rest = [word for word in parts if word not in own and not re.fullmatch(r"\d+k?m?", word)]
        if own and (not strict or _PLAIN.issuperset(rest)):
            found.append(column)
    return found


def order_in_name(name: str) -> str:
    """For a column of both coordinates, "latlon" or "lonlat" if its name says which is first."""
    orders = {"latlon": r"lat.*(lon|lng)|\by ?x\b", "lonlat": r"(lon|lng).*lat|\bx ?y\b"}
    return next((key for key in orders if re.search(orders[key], " ".join(_all_words(name)))), "")
