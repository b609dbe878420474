"""The options of stays, places, trips and flows."""

from geogrid.base.errors import InputError
from geogrid.options.kinds import AreaColumn, Count, Hours, Length, Minutes, PointFile, Switch, Text
from geogrid.options.record import Option, Record
from geogrid.options.shared import AREA_ID, MIN_PEOPLE, InputOptions, WindowOptions


class StayRule(Record):
    """What counts as a stay."""

    radius: Length[float] = Option(
        "Radius of a stay",
        "How far a fix may lie from the centre of its stay. After a silence, four times as far.",
        default="100m",
    )
    min_duration: Minutes = Option("Shortest stay in minutes", "The shortest stay.", "5min")
    max_gap: Hours = Option("Longest silence in hours", "The longest silence in a stay.", "24h")

    def refuse_changes(self, problem: str) -> None:
        """For an input in which no stays are looked for."""
        for name, usual in StayRule().given().items():
            if vars(self)[name] != usual:
                raise InputError(problem, about=name)


class StayOptions(StayRule, InputOptions):
    """The options of `find_stays`."""


class PlaceRule(Record):
    """Which stays are one place."""

    place_radius: Length[float] = Option(
        "Radius of a place", "How far a stay may lie from the busiest spot of its place.", "150m"
    )


class NameOptions(Record):
    """How places and regions get their names."""

    names: PointFile = Option("Points of interest", "Points that name the polygons beside them.")
    name_column: Text = Option("Field of names", "The column with the names.", needs=("names",))


class PlaceOptions(PlaceRule, NameOptions, InputOptions):
    """The options of `find_places`."""


class TrackOptions(StayRule, PlaceRule, InputOptions):
    """The options of `find_trips`."""

    legs: Switch = Option("Legs", "Split each trip where its mode changes.")


class TripOptions(WindowOptions):
    """The options of `trips`."""

    each: Switch = Option("Each trip", "Give a row for each trip, not for each pair of places.")


class FlowOptions(InputOptions):
    """The options of `flows` and `presence`."""

    id_column: AreaColumn = AREA_ID
    min_people: Count[int | None] = MIN_PEOPLE
