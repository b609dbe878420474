"""The commands. A `Job` parameter stands for all the shared options."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geogrid as gg
from geogrid.cli.options import Input, Weight, option

if TYPE_CHECKING:
    from geogrid.cli.job import Job


def regions(
    job: "Job",
    method: Annotated[
        str, option("ndgc (the default), ndgc-classic or grid-growing.", "NAME")
    ] = "ndgc",
    cell_size: Annotated[
        str | None,
        option("The scale: 25m for buildings, 5km for towns. By default, from the data.", "LENGTH"),
    ] = None,
    weight: Weight = "auto",
    min_points: Annotated[int, option("Leave out regions with fewer points.", "N")] = 1,
    min_weight: Annotated[float, option("Leave out lighter regions.", "WEIGHT")] = 0.0,
    divisions: Annotated[
        str | None, option("Published methods: the parts of each axis.", "N[,N]")
    ] = None,
    distance: Annotated[
        float | None,
        option("ndgc-classic: the neighbour distance, as a fraction of the extent.", "D"),
    ] = None,
    noise_density: Annotated[
        float | None, option("ndgc-classic: lone cells below this are noise.", "D")
    ] = None,
    n_seeds: Annotated[int | None, option("grid-growing: the number of seeds.", "N")] = None,
    seeding: Annotated[
        str | None, option("grid-growing: densest, random or uniform.", "NAME")
    ] = None,
    random_state: Annotated[
        int | None, option("grid-growing: the seed of random seeding.", "N")
    ] = None,
) -> None:
    """Find the regions where activity concentrates."""
    parts = (
        [int(part) if part.strip().isdecimal() else part for part in divisions.split(",")]
        if divisions
        else [None]
    )
    options: dict[str, Any] = {
        "method": method,
        "cell_size": cell_size,
        "min_points": min_points,
        "min_weight": min_weight,
        "divisions": parts[0] if len(parts) == 1 else parts,
        "distance": distance,
        "noise_density": noise_density,
        "n_seeds": n_seeds,
        "seeding": seeding,
        "random_state": random_state,
    }
    job.check()
    job.deliver(gg.find_regions(job.surveyed(weight, by_time=True), **options))


def zones(
    job: "Job",
    zones: Annotated[
        int | None, option("The number of zones, those of --sites included.", "N")
    ] = None,
    capacity: Annotated[
        float | None, option("The most people that one station serves.", "PEOPLE")
    ] = None,
    sites: Annotated[
        str | None, option("Existing stations, with a capacity column or without.", "FILE")
    ] = None,
    method: Annotated[str, option("compact (the default) or grid.", "NAME")] = "compact",
    weight: Weight = "auto",
    boundary: Annotated[str | None, option("The area that the zones tile.", "FILE")] = None,
    spread: Annotated[
        str | None, option("Spread each point's people over this radius.", "LENGTH")
    ] = None,
    range: Annotated[
        str | None, option("Count the people farther than this from their station.", "LENGTH")
    ] = None,
    stations: Annotated[Path | None, option("Write the stations as points.", "FILE")] = None,
    divisions: Annotated[int | None, option("grid: its rows, and its columns.", "N")] = None,
) -> None:
    """Cut a population into equal zones, with a station in each."""
    options: dict[str, Any] = {
        "n_zones": zones,
        "capacity": capacity,
        "sites": sites,
        "method": method,
        "boundary": boundary,
        "spread": spread,
        "range": range,
        "divisions": divisions,
    }
    job.check(layers=[stations], also_read=[sites, boundary])
    result = gg.make_zones(job.surveyed(weight), **options)
    if stations:
        job.write(gg.stations(result), stations)
    job.deliver(result)


def habits(
    job: "Job",
    timezone: Annotated[
        str | None, option("The zone for local hours. By default, that at each place.", "NAME")
    ] = None,
    stays: Annotated[Path | None, option("Write the stays too.", "FILE")] = None,
    report: Annotated[
        Path | None, option("Write a page with the map, the places and their weeks.", "FILE.html")
    ] = None,
    radius: Annotated[
        str, option("How far a fix may lie from its stay's middle: 100m.", "LENGTH")
    ] = "100m",
    min_duration: Annotated[str, option("The shortest stay: 5min.", "DURATION")] = "5min",
    max_gap: Annotated[str, option("The longest silence within a stay: 24h.", "DURATION")] = "24h",
    place_radius: Annotated[
        str, option("How far a stay may lie from its place's middle: 150m.", "LENGTH")
    ] = "150m",
) -> None:
    """Find each person's stays and places, home and work among them."""
    job.check(layers=[stays], pages=[report])
    found = gg.find_stays(
        job.opened(times=True), radius=radius, min_duration=min_duration, max_gap=max_gap
    )
    places = gg.find_places(found, timezone=timezone, place_radius=place_radius)
    if stays:
        job.write(found, stays)
    if report:
        job.write_page(gg.report(found, places, tiles=job.tiles), report)
    own = [note for note in places.attrs["geogrid"]["notes"] if not note.startswith("Read ")]
    job.deliver(places, found.attrs["geogrid"]["notes"] + own)


def cells(
    job: "Job",
    cell_size: Annotated[str, option("The side of a cell, such as 250m.", "LENGTH")],
    grid_crs: Annotated[
        str | None, option("Lay the cells in this CRS, with ids that last from run to run.", "CRS")
    ] = None,
    weight: Weight = "auto",
) -> None:
    """Count points in square cells."""
    job.check()
    job.deliver(gg.grid_cells(job.surveyed(weight), cell_size=cell_size, grid_crs=grid_crs))


def info(
    reading: Input,
    as_json: Annotated[bool, option("Print the same as JSON.", None, "--json")] = False,
) -> None:
    """Show how an input is read."""
    from geogrid.cli.info import facts_about, lines_about

    facts = facts_about(reading)
    print(json.dumps(facts, indent=2) if as_json else "\n".join(lines_about(facts)))
