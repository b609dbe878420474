"""The commands. Each one's options are those of the record that its function takes."""

import json
from typing import TYPE_CHECKING

import geogrid as gg
from geogrid.base.errors import InputError
from geogrid.cli.options import PAGES, PICTURES
from geogrid.options.density import CellOptions, RegionOptions
from geogrid.options.habits import FlowOptions, PlaceOptions, StayOptions, TrackOptions
from geogrid.options.kinds import FileOut, LayerOut, PlanFile, Switch
from geogrid.options.planning import CoverageOptions, CurveOptions, EvaluateOptions, ZoneOptions
from geogrid.options.record import Option
from geogrid.options.shared import ReadOptions

if TYPE_CHECKING:
    from geogrid.cli.job import Job

_TABLES = ".csv", ".xlsx", ".parquet"
_STATIONS: LayerOut = Option("Stations", "Write the stations as points.")


class ZoneCommand(ZoneOptions):
    stations: LayerOut = _STATIONS


class CoverageCommand(CoverageOptions):
    stations: LayerOut = _STATIONS
    curve: FileOut = Option(
        "Curve",
        "Write the people served by each number of stations.",
        suffixes=PICTURES + _TABLES,
        excludes=("close",),
    )


class EvaluateCommand(EvaluateOptions):
    areas: PlanFile = Option(
        "Areas", "The plan: polygons, or a table of unit ids and zone ids.", is_required=True
    )


class HabitCommand(StayOptions, PlaceOptions):
    stays: LayerOut = Option("Stays", "Write the stays as points.")
    trips: FileOut = Option("Trips", "Write a table with a row for each trip.", suffixes=_TABLES)
    report: FileOut = Option("Report", "Write a page of each person's places.", suffixes=PAGES)


class FlowCommand(FlowOptions):
    areas: PlanFile = Option("Areas", "Regions, zones, cells or other polygons.", is_required=True)
    presence: FileOut = Option(
        "Presence", "Write the people in each area by weekday and hour.", suffixes=_TABLES
    )


class InfoCommand(ReadOptions):
    json: Switch = Option("JSON", "Print the same as JSON.")


def regions(job: "Job", options: RegionOptions) -> None:
    """Find the regions where activity concentrates."""
    job.deliver(gg.find_regions(job.input, **options.given(RegionOptions)))


def zones(job: "Job", options: ZoneCommand) -> None:
    """Cut a population into equal zones, with a station in each."""
    result = gg.make_zones(job.input, **options.given(ZoneOptions))
    if options.stations:
        job.write(gg.stations(result), options.stations)
    job.deliver(result)


def coverage(job: "Job", options: CoverageCommand) -> None:
    """Place the fewest stations that reach the people, or those that help most."""
    result = gg.plan_coverage(job.input, **options.given(CoverageOptions))
    if options.stations:
        job.write(gg.stations(result), options.stations)
    if options.curve:
        curve = gg.coverage_curve(job.input, **options.given(CurveOptions))
        job.chart(curve, result, options.curve)
    job.deliver(result)


def evaluate(job: "Job", options: EvaluateCommand) -> None:
    """Score a plan that exists: balance, distances, parts and compactness."""
    job.deliver(gg.evaluate(job.input, options.areas, **options.given(EvaluateOptions)))


def habits(job: "Job", options: HabitCommand) -> None:
    """Find each person's stays and places, home and work among them."""
    from geogrid.base.summary import Summary
    from geogrid.habits.movement import Movement
    from geogrid.habits.places import places_of
    from geogrid.habits.stay_arrays import StayArrays
    from geogrid.habits.stays import cut_to, timeline_of
    from geogrid.habits.tables import Matched

    window, (stays, lines) = job.input.window, timeline_of(job.input.for_job(times=True), options)
    read = StayArrays.read(stays, {}, Summary())
    places = places_of(read, job.summary, window, options)
    if options.trips:
        job.table(Matched.of(read, places, window).trips(each=True), options.trips)
    if options.stays:
        job.write(cut_to(stays, window, job.summary), options.stays)
    if options.report:
        from geogrid.maps.report import page_of

        page = page_of(Movement(read, lines, window, job.summary), places, **job.page)
        job.staging.put(page.encode(), options.report)
    job.deliver(job.summary.attach(places))


def trips(job: "Job", options: TrackOptions) -> None:
    """Find each person's trips as lines, with their length, mode and usual routes."""
    _refuse_labels(job, "trips")
    job.deliver(gg.find_trips(job.input, **options.given(TrackOptions)))


def flows(job: "Job", options: FlowCommand) -> None:
    """Count the trips between areas, and the people in them by the hour."""
    from geogrid.habits.areas import Located

    _refuse_labels(job, "flows")
    located = Located.of(job.input, options.areas, options)
    if options.presence:
        job.table(located.presence(), options.presence)
    job.deliver(located.flows())


def cells(job: "Job", options: CellOptions) -> None:
    """Count points in square cells, or in H3 hexagons."""
    job.deliver(gg.grid_cells(job.input, **options.given(CellOptions)))


def info(inputs: list[str], options: InfoCommand) -> None:
    """Show how an input is read."""
    from geogrid.cli.info import facts_about, lines_about

    facts = facts_about(inputs, options)
    print(json.dumps(facts, indent=2) if options.json else "\n".join(lines_about(facts)))


def _refuse_labels(job: "Job", result: str) -> None:
    if job.output.labels:
        raise InputError(f"cannot be used with {result}, which are lines.", about="labels")


COMMANDS = regions, zones, coverage, evaluate, habits, trips, flows, cells, info
