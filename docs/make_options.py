"""Write the tables of docs/reference.md and the plug-in's options.json, from the records.

python -m docs.make_options
"""

import json
from pathlib import Path
from typing import Any

from geogrid.base.messages import as_keyword
from geogrid.cli import commands
from geogrid.cli.options import OutputOptions, RunOptions, as_flag
from geogrid.cli.run import record_for
from geogrid.options import density, habits, planning, shared
from geogrid.options.record import Option, Record

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference.md"
FOR_QGIS = ROOT / "plugin" / "geogrid_qgis" / "options.json"
MARK = "<!-- `make options` writes the rest of this page. -->\n"

# What Processing does by itself.
_NOT_IN_QGIS = {"output", "overwrite", "quiet", "dask", "scheduler", "no_style", "dst_crs"}
# The parameter whose layer has the fields to choose from.
_LAYER_OF = {"number field": "INPUT", "number fields": "INPUT", "field": "AREAS"}
# Each job's functions, their records, and its command.
_JOBS = [
    ("`find_regions`", [density.RegionOptions], commands.regions),
    ("`grid_cells`", [density.CellOptions], commands.cells),
    ("`make_zones`", [planning.ZoneOptions], commands.zones),
    ("`evaluate`", [planning.EvaluateOptions], commands.evaluate),
    ("`plan_coverage`", [planning.CoverageOptions], commands.coverage),
    ("`coverage_curve`", [planning.CurveOptions], None),
    ("`find_stays`, `find_places`", [habits.StayOptions, habits.PlaceOptions], commands.habits),
    ("`find_trips`", [habits.TrackOptions], commands.trips),
    ("`trips`", [habits.TripOptions], None),
    ("`flows`, `presence`", [habits.FlowOptions], commands.flows),
    ("`assign`", [shared.AssignOptions], None),
    ("`read_points`", [shared.ReadOptions], commands.info),
]
# Each shared group's title, and whether the library has it too.
_GROUPS = {
    shared.WindowOptions: ("[Windows of time](population.md#windows-of-time)", True),
    shared.ReadOptions: ("[Reading](input.md)", True),
    OutputOptions: ("[Writing](output.md)", False),
    RunOptions: ("[Running](large-inputs.md)", False),
}
_IN_GROUPS = {name for group in _GROUPS for name in group.declared}


def qgis_parameters(record: type[Record]) -> list[dict[str, Any]]:
    """A command's options, with the fields of the plug-in's `Parameter`."""
    declared = record.declared

    def as_label(keyword: str, _: object) -> str:
        return f'"{declared[keyword].label}"'

    def is_advanced(name: str, option: Option) -> bool:
        is_of_other_methods = option.methods and declared["method"].default not in option.methods
        is_general = name in _IN_GROUPS and not option.kind.is_written
        return bool(option.is_advanced or is_of_other_methods or is_general)

    return [
        {
            "flag": as_flag(name).removeprefix("--"),
            "kind": option.kind.widget,
            "label": option.label,
            "help": option.explain(as_label),
            "detail": _detail(option),
            "is_advanced": is_advanced(name, option),
            "is_required": option.is_required,
        }
        for name, option in declared.items()
        if name not in _NOT_IN_QGIS
    ]


def _detail(option: Option) -> list[str]:
    if option.kind.widget in _LAYER_OF:
        return [_LAYER_OF[option.kind.widget]]
    return [*option.choices, *(suffix[1:] for suffix in option.suffixes)]


def for_qgis() -> str:
    """The text of options.json, with a line for each parameter."""
    jobs = []
    for command in commands.COMMANDS:
        if issubclass(record := record_for(command), OutputOptions):
            lines = (json.dumps(one, ensure_ascii=False) for one in qgis_parameters(record))
            jobs.append(f'"{command.__name__}": [\n  ' + ",\n  ".join(lines) + "\n]")
    return "{\n" + ",\n".join(jobs) + "\n}\n"


def table(title: str, keywords: dict[str, Option], flags: dict[str, Option]) -> str:
    """A section of the reference, for the options of a function and of a command."""
    rows = [f"### {title}\n", "| Python | Command | Meaning |", "|---|---|---|"]
    for name, option in (keywords | flags).items():
        spell = as_keyword if name in keywords else lambda *named: f"`{as_flag(*named)}`"
        meaning = [option.explain(spell)]
        if needs := [need.partition(":") for need in option.needs]:
            named = (spell(key, value or None) for key, _, value in needs)
            meaning.append(f"Needs {' or '.join(named)}.")
        if option.excludes:
            meaning.append(f"Not with {' or '.join(spell(key, None) for key in option.excludes)}.")
        flag = f"{as_flag(name)} {option.value_name}".strip().replace("|", r"\|")
        cells = f"`{name}`" * (name in keywords), f"`{flag}`" * (name in flags), " ".join(meaning)
        rows.append(f"| {' | '.join(cells)} |".replace("*", r"\*"))
    return "\n".join(rows) + "\n"


def _own(*records: type[Record]) -> dict[str, Option]:
    every = {name: option for record in records for name, option in record.declared.items()}
    return {name: option for name, option in every.items() if name not in _IN_GROUPS}


def reference() -> str:
    """The text of reference.md, with its tables renewed."""
    sections = [REFERENCE.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    for functions, records, command in _JOBS:
        title = f"{functions} and `geogrid {command.__name__}`" if command else functions
        flags = _own(record_for(command)) if command else {}
        sections.append(table(title, _own(*records), flags))
    for group, (title, is_in_library) in _GROUPS.items():
        sections.append(table(title, group.declared if is_in_library else {}, group.declared))
    return "\n".join(sections)


if __name__ == "__main__":
    FOR_QGIS.write_text(for_qgis(), encoding="utf-8", newline="\n")
    REFERENCE.write_text(reference(), encoding="utf-8", newline="\n")
