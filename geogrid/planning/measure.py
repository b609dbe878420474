"""The columns that zones and service areas share, and what the summary says of them."""

from collections.abc import Sequence
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, significant
from geogrid.base.summary import Summary
from geogrid.base.units import length_text
from geogrid.earth.clock import HOUR
from geogrid.model.service import Counter, Service
from geogrid.model.sites import name_column
from geogrid.model.tally import Tally
from geogrid.model.totals import totals
from geogrid.polygons.locate import Locator
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.verify import require, require_sound, require_total

# The share to which counts by area are exact.
_SLIVER = 1e-3
# The figures that are null for an area with nobody, and for a station with no capacity.
_OF_PEOPLE = ("deviation_pct", "mean_distance_m", "max_distance_m", "compactness")
_OF_CAPACITY = ("capacity", "utilisation_pct")


def station_table(
    service: Service, capacity: Floats, counter: Counter, spread: float | None
) -> pd.DataFrame:
    """A row for each station, with its people and their distances, and the shape of its area."""
    counts, projected = service.counts, service.projected
    population = counts.weight[:-1]
    table = pd.DataFrame({"population": as_int_if_whole(population)})
    if not (counter.prepared.data.has_areas or spread):
        table["n_points"] = as_int_if_whole(counts.n_points[:-1])
    counted = table.population.where(is_inhabited(population, is_overlay="n_points" not in table))
    table["deviation_pct"] = (100 * (counted / counted.mean() - 1)).round(6) + 0.0
    people = np.where(population > 0, population, np.nan)
    table["area_km2"] = shapely.area(projected) / 1e6
    table["station_lon"], table["station_lat"] = service.lonlat.T
    table["mean_distance_m"] = (counts.metres[:-1] / people).round(3)
    table["max_distance_m"] = np.where(population > 0, counts.farthest[:-1].round(3), np.nan)
    if (known := np.isfinite(capacity)).any():
        table["capacity"] = (
            as_int_if_whole(capacity) if known.all() else np.where(known, capacity, np.nan)
        )
        table["utilisation_pct"] = (100 * population / np.maximum(capacity, 1e-300)).round(6)
        table.loc[~known, "utilisation_pct"] = np.nan
    if np.isfinite(counter.range):
        table["beyond_range"] = as_int_if_whole(counts.beyond[:-1])
    if (timing := counter.prepared.timing) and timing.periods:
        step = partial(timing.week, Locator.of(service.polygons), len(table))
        week = counter.prepared.data.reduce(step, partial(np.sum, axis=0), "Finding the peaks")
        people = week / np.maximum(timing.periods.exposure, 1e-300)
        table["peak_people"] = significant(people.max(axis=1) / HOUR, 11)
        table["peak_weekday"], table["peak_hour"] = np.divmod(people.argmax(axis=1), 24)
    table["n_parts"] = shapely.get_num_geometries(projected) * ~shapely.is_empty(projected)
    perimeter = np.where(shapely.is_empty(projected), np.nan, shapely.length(projected))
    table["compactness"] = 4 * np.pi * shapely.area(projected) / perimeter**2
    _verify(table, service, counter)
    return table


def is_inhabited(population: Floats, *, is_overlay: bool) -> Mask:
    """Which areas hold people. An overlay leaves slivers of their neighbours' in areas of water."""
    usual = np.median(population[population > 0]) if population.any() else 0
    is_whole = (population > 0.5) & (np.abs(population - population.round()) < _SLIVER)
    return np.asarray(is_whole | (population > _SLIVER * usual * is_overlay))


def _verify(table: pd.DataFrame, service: Service, counter: Counter) -> None:
    frame = gpd.GeoDataFrame(table, geometry=service.polygons)
    require_sound(frame, "population", _OF_PEOPLE + _OF_CAPACITY)
    require(table[list(_OF_PEOPLE[1:])][table.population > 0].notna(), "a figure is missing")
    require_total(service.counts.weight.sum(), counter.prepared.total, "people", _SLIVER)
    require(
        ~(table.mean_distance_m > 1.01 * table.max_distance_m + 1), "a mean distance is too long"
    )
    if "capacity" in table:
        require(~(table.population > table.capacity * (1 + 1e-8)), "a load is over its capacity")


def with_totals(
    table: pd.DataFrame,
    columns: Sequence[str],
    service: Service,
    counter: Counter,
    spread: float | None,
) -> pd.DataFrame:
    """Add the totals of some of the input's columns."""
    shapes = service.polygons, service.projected
    found = totals(counter.prepared, list(columns), *shapes, counter.projection, spread)
    taken = {"zone_id", "geometry", "existing", *map(str.lower, table)}
    names = {name: f"sum_{name}" if str(name).lower() in taken else str(name) for name in found}
    return table.assign(**{names[name]: as_int_if_whole(total) for name, total in found.items()})


def with_site_columns(table: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of sites or candidates, whose index is their row in the table."""
    taken = {*table.columns, "zone_id", "geometry"}
    own = own.rename(columns=lambda name: f"site_{name}" if str(name).lower() in taken else name)
    return table.join(nullable(own) if len(own) < len(table) else own)


def nullable(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep whole numbers from turning into floats beside rows that lack them."""
    return rows.astype({name: "Int64" for name in rows if rows[name].dtype.kind == "i"})


def station_ids(site_rows: pd.Index, xy: Floats) -> Ints:
    """Number the sites in their own order, and then new stations from north to south."""
    new = np.arange(len(site_rows), len(xy))
    from_north = new[np.lexsort((xy[new, 0], -xy[new, 1].round()))]
    return np.argsort(np.append(np.argsort(site_rows), from_north))


def in_order(table: pd.DataFrame, service: Service, counter: Counter) -> gpd.GeoDataFrame:
    """The finished result."""
    frame = gpd.GeoDataFrame(table, geometry=service.polygons, crs=counter.prepared.data.crs)
    return frame.sort_values("zone_id", ignore_index=True)


def say_distances(counts: Tally, summary: Summary) -> None:
    """Give the distances of those who have a station."""
    total = counts.weight[:-1].sum() or 1
    mean, rms = counts.metres.sum() / total, np.sqrt(counts.squares.sum() / total)
    farthest = counts.farthest[counts.weight > 0].max(initial=0)
    summary.say(
        f"Distance to the station: mean {length_text(mean)}, RMS {length_text(rms)}, most"
        f" {length_text(farthest)}.",
        mean_distance_m=float(mean),
        rms_distance_m=float(rms),
        max_distance_m=float(farthest),
    )


def site_names(table: pd.DataFrame) -> list[str]:
    """Some rows as the summary names them."""
    table = table.sort_values("zone_id")
    column = name_column(table)
    if column is None:
        return [f"zone {zone}" for zone in table.zone_id]
    return [f"{name} (zone {zone})" for name, zone in zip(table[column], table.zone_id)]
