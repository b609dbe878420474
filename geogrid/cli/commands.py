"""The commands. The fields of each one's options are the keywords of its library function."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import geogrid as gg
from geogrid.base.defaults import MAX_GAP, MIN_DURATION, PLACE_RADIUS, RADIUS
from geogrid.cli.options import InputOptions, Text, Weight, given, number, option

if TYPE_CHECKING:
    from geogrid.cli.job import Job

Number = float | None
File = Path | None
Range = Annotated[Text, option("Count people beyond this distance from a station.", "LENGTH")]
Capacity = Annotated[Number, number("The most people that one station serves.", "PEOPLE")]
Spread = Annotated[Text, option("Spread each point's people over this radius.", "LENGTH")]
SiteColumns = Annotated[
    Text, option("The columns of sites by role, as range=R,capacity=none,status=S.", "LIST")
]
Stations = Annotated[File, option("Write the stations as points.", "FILE")]
MinPeople = Annotated[Number, number("Leave out what fewer people made.", "K")]
Summed = Annotated[
    list[str] | None, option("Another column to total. Repeat for more.", "COLUMN", "--sum")
]


@dataclass
class RegionOptions:
    method: Annotated[Text, option("ndgc (the default), ndgc-classic or grid-growing.", "NAME")]
    cell_size: Annotated[
        Text,
        option("The scale: 25m for buildings, 5km for towns. By default, from the data.", "LENGTH"),
    ]
    levels: Annotated[bool, option("Give the whole tree, from towns to venues.", None, "--levels")]
    area: Annotated[Text, option("Hot spots: only the densest ground, such as 4km2.", "AREA")]
    share: Annotated[Text, option("Hot spots: the densest ground that holds, say, 50%.", "SHARE")]
    weight: Weight
    min_points: Annotated[Number, number("Leave out regions with fewer points.", "N")]
    min_weight: Annotated[Number, number("Leave out regions with less weight.", "WEIGHT")]
    min_people: MinPeople
    divisions: Annotated[Text, option("Published methods: the parts of each axis.", "N[,N]")]
    distance: Annotated[
        Number, number("ndgc-classic: the neighbour distance, as a fraction of the extent.", "D")
    ]
    noise_density: Annotated[Number, number("ndgc-classic: lone cells below this are noise.", "D")]
    n_seeds: Annotated[Number, number("grid-growing: the number of seeds.", "N")]
    seeding: Annotated[Text, option("grid-growing: densest, random or uniform.", "NAME")]
    random_state: Annotated[Number, number("grid-growing: the seed of random seeding.", "N")]


def regions(job: "Job", options: RegionOptions) -> None:
    """Find the regions where activity concentrates."""
    keywords = given(options)
    if options.divisions:
        parts = [int(n) if n.strip().isdecimal() else n for n in options.divisions.split(",")]
        keywords["divisions"] = parts[0] if len(parts) == 1 else parts
    job.check(min_people=options.min_people)
    job.deliver(gg.find_regions(job.input, **keywords))


@dataclass
class ZoneOptions:
    n_zones: Annotated[Number, number("The number of zones, --sites included.", "N", "--zones")]
    capacity: Capacity
    sites: Annotated[Text, option("Existing stations, with a capacity column or without.", "FILE")]
    site_columns: SiteColumns
    method: Annotated[
        Text, option("compact (the default), connected (whole units) or grid.", "NAME")
    ]
    tolerance: Annotated[Text, option("How far a zone may be from the mean, such as 1%.", "SHARE")]
    within: Annotated[Text, option("Polygons whose borders no zone crosses.", "FILE")]
    previous: Annotated[Text, option("An earlier plan, to change as little as can be.", "FILE")]
    id_column: Annotated[
        Text, option("The column that names --within, or else --previous.", "NAME")
    ]
    sum: Summed
    weight: Weight
    boundary: Annotated[Text, option("The area that the zones tile.", "FILE")]
    spread: Spread
    range: Range
    stations: Stations
    divisions: Annotated[Number, number("grid: the number of rows and of columns.", "N")]


def zones(job: "Job", options: ZoneOptions) -> None:
    """Cut a population into equal zones, with a station in each."""
    also_read = options.sites, options.boundary, options.within, options.previous
    job.check(layers=[options.stations], also_read=also_read)
    result = gg.make_zones(job.input, **given(options, "stations"))
    if options.stations:
        job.write(gg.stations(result), options.stations)
    job.deliver(result)


@dataclass
class CoverageOptions:
    range: Annotated[Text, option("How far a station reaches, such as 15km.", "LENGTH")]
    target: Annotated[Text, option("The share to serve, with the fewest stations.", "SHARE")]
    add: Annotated[Number, number("Add the N stations that serve the most.", "N")]
    close: Annotated[Number, number("Close the N sites that are missed least.", "N")]
    sites: Annotated[Text, option("Existing stations, with their own range or capacity.", "FILE")]
    candidates: Annotated[Text, option("Where new stations may stand.", "FILE")]
    site_columns: SiteColumns
    capacity: Capacity
    sum: Summed
    weight: Weight
    boundary: Annotated[Text, option("The area whose people count.", "FILE")]
    spread: Spread
    stations: Stations
    curve: Annotated[
        File, option("People served by number of stations: .csv or a picture.", "FILE")
    ]


def coverage(job: "Job", options: CoverageOptions) -> None:
    """Place the fewest stations that reach the people, or those that help most."""
    from geogrid.base.errors import InputError

    if options.curve and options.close is not None:
        raise InputError(
            "cannot be used when sites are closed.", "Leave out {close}.", about="curve"
        )
    also_read = options.sites, options.candidates, options.boundary
    job.check(layers=[options.stations], charts=[options.curve], also_read=also_read)
    result = gg.plan_coverage(job.input, **given(options, "stations", "curve"))
    if options.stations:
        job.write(gg.stations(result), options.stations)
    if options.curve:
        curve = gg.coverage_curve(job.input, **given(options, "stations", "curve", "sum"))
        job.chart(curve, result, options.curve)
    job.deliver(result)


@dataclass
class EvaluateOptions:
    areas: Annotated[
        str, option("The plan: polygons, or a table of unit ids and zone ids.", "FILE")
    ]
    id_column: Annotated[Text, option("The column that names them.", "NAME")]
    weight: Weight
    range: Range
    sum: Summed


def evaluate(job: "Job", options: EvaluateOptions) -> None:
    """Score a plan that exists: balance, distances, parts and compactness."""
    job.check(also_read=[options.areas])
    job.deliver(gg.evaluate(job.input, options.areas, **given(options, "areas")))


@dataclass
class HabitOptions:
    stays: Annotated[File, option("Write the stays too.", "FILE")]
    trips: Annotated[File, option("Write a table with a row for each trip.", "FILE")]
    report: Annotated[File, option("Write a page with the map and the main places.", "FILE.html")]
    radius: Annotated[Text, option(f"The radius of a stay: {RADIUS}.", "LENGTH")]
    min_duration: Annotated[Text, option(f"The shortest stay: {MIN_DURATION}.", "DURATION")]
    max_gap: Annotated[Text, option(f"The longest silence in a stay: {MAX_GAP}.", "DURATION")]
    place_radius: Annotated[Text, option(f"The radius of a place: {PLACE_RADIUS}.", "LENGTH")]


def habits(job: "Job", options: HabitOptions) -> None:
    """Find each person's stays and places, home and work among them."""
    from geogrid.base.summary import Summary
    from geogrid.habits.places import places_of
    from geogrid.habits.stay_arrays import StayArrays
    from geogrid.habits.stays import cut_to, stays_of
    from geogrid.traces.stops import Rule

    job.check(layers=[options.stays], pages=[options.report], tables=[options.trips])
    limits = options.min_duration or MIN_DURATION, options.max_gap or MAX_GAP
    rule, window = Rule.of(options.radius or RADIUS, *limits), job.input.window
    stays = stays_of(job.input.for_job(times=True), rule)
    job.summary.attach(stays)
    read, when = StayArrays.read(stays, {}, Summary()), job.input.window_options
    places = places_of(read, job.summary, window, options.place_radius or PLACE_RADIUS)
    when = when if window.text else {}
    if options.trips:
        job.table(gg.trips(stays, places, each=True, **when), options.trips)
    if options.stays:
        job.write(cut_to(stays, window, job.summary), options.stays)
    if options.report:
        page = gg.report(stays, places, **job.page, **when)
        job.staging.put(page.encode(), options.report)
    job.deliver(job.summary.attach(places))


@dataclass
class FlowOptions:
    areas: Annotated[str, option("Regions, zones, cells, or any other polygons.", "FILE")]
    id_column: Annotated[Text, option("The column that names them.", "NAME")]
    presence: Annotated[File, option("Write the people in each area by weekday and hour.", "FILE")]
    min_people: MinPeople


def flows(job: "Job", options: FlowOptions) -> None:
    """Count the trips between areas, and the people in them by the hour."""
    from geogrid.base.errors import InputError
    from geogrid.habits.areas import Located

    if job.output.labels:
        raise InputError("cannot be used with flows, which are lines.", about="labels")
    job.check(tables=[options.presence], also_read=[options.areas])
    located = Located.of(job.input, options.areas, options.id_column, options.min_people, {})
    if options.presence:
        job.table(located.presence(), options.presence)
    job.deliver(located.flows())


@dataclass
class CellOptions:
    cell_size: Annotated[Text, option("The side of a square cell, such as 250m.", "LENGTH")]
    h3: Annotated[Number, number("H3 hexagons of this resolution, from 0 to 15.", "N", "--h3")]
    grid_crs: Annotated[Text, option("Use this CRS's own grid, such as a national one.", "CRS")]
    weight: Weight
    min_people: MinPeople


def cells(job: "Job", options: CellOptions) -> None:
    """Count points in square cells, or in H3 hexagons."""
    job.check(min_people=options.min_people)
    job.deliver(gg.grid_cells(job.input, **given(options)))


@dataclass
class InfoOptions:
    as_json: Annotated[bool, option("Print the same as JSON.", None, "--json")]


def info(source: InputOptions, options: InfoOptions) -> None:
    """Show how an input is read."""
    from geogrid.cli.info import facts_about, lines_about

    facts = facts_about(source)
    print(json.dumps(facts, indent=2) if options.as_json else "\n".join(lines_about(facts)))
