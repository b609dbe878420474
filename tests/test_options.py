"""One declaration of an option reaches every interface, and its rules are enforced."""

import inspect
import json
import pickle
from string import Formatter

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import geogrid as gg
from docs import make_options
from geogrid import export
from geogrid.cli.commands import COMMANDS, HabitCommand
from geogrid.cli.run import as_command, record_for
from geogrid.options.kinds import Length, TableFile
from geogrid.options.planning import ZoneOptions
from geogrid.options.public import takes
from geogrid.options.record import Option
from geogrid.options.shared import ReadOptions
from tests.checks import DATA, at

ROW = at([[1000 * i, 0] for i in range(4)])


class Walking(ReadOptions):
    times: TableFile = Option("Walking times", "A table of times.")
    longest_walk: Length[float | None] = Option(
        "Longest walk", "How far people go, or how long with {times}.", unitless_with="times"
    )


@takes(Walking)
def walk(source, options):
    """Go for a walk.

    Parameters
    ----------
    source : path

    Returns
    -------
    float
    """
    return options.longest_walk


def test_one_declaration_reaches_the_library():
    parameter = inspect.signature(walk).parameters["longest_walk"]
    assert (parameter.kind, parameter.default) == (parameter.KEYWORD_ONLY, None)
    entry = "longest_walk : float (metres) or str, optional\n    How far people go, or how long"
    assert f"{entry} with `times=`." in walk.__doc__.partition("Returns")[0]
    assert walk("a.csv", longest_walk="2km") == 2000
    assert walk(source="a.csv", longest_walk=None) is None


def test_one_declaration_reaches_the_command():
    def command(inputs, options: Walking):
        print(options.longest_walk)

    (app := typer.Typer(rich_markup_mode=None)).command()(as_command(command))
    shown = " ".join(CliRunner().invoke(app, "--help").stdout.split())
    assert "--longest-walk LENGTH How far people go, or how long with --times." in shown
    assert CliRunner().invoke(app, "a.csv --longest-walk 2km").stdout == "2000.0\n"


def test_one_declaration_reaches_qgis_and_the_reference():
    assert {
        "flag": "longest-walk",
        "kind": "distance",
        "label": "Longest walk",
        "help": 'How far people go, or how long with "Walking times".',
        "detail": [],
        "is_advanced": False,
        "is_required": False,
    } in make_options.qgis_parameters(Walking)
    row = "| `longest_walk` | `--longest-walk LENGTH` | How far people go, or how long with"
    assert row in make_options.table("walk", Walking.declared, Walking.declared)


def test_the_generated_files_are_current():
    assert make_options.FOR_QGIS.read_text("utf-8") == make_options.for_qgis(), "Run make options."
    assert make_options.REFERENCE.read_text("utf-8") == make_options.reference()
    assert len(json.loads(make_options.for_qgis())) == 8


def test_a_length_is_a_plain_number_beside_a_table():
    assert walk("a.csv", longest_walk="3000000", times=pd.DataFrame()) == 3e6
    with pytest.raises(gg.InputError, match="with no unit"):
        walk("a.csv", longest_walk="2km", times=pd.DataFrame())


def test_a_public_function_behaves_as_a_plain_one():
    assert pickle.loads(pickle.dumps(gg.make_zones)) is gg.make_zones
    with pytest.raises(TypeError, match=r"'n_zone'\. Did you mean 'n_zones'\?"):
        gg.make_zones(ROW, n_zone=2)
    with pytest.raises(TypeError, match="too many positional"):
        gg.make_zones(ROW, 2)
    with pytest.raises(TypeError, match="'areas'"):
        gg.evaluate(ROW)


@pytest.mark.parametrize(
    ("job", "options"),
    [(gg.read_points, {}), (gg.make_zones, {"n_zones": 1}), (gg.plan_coverage, {"range": "9km"})],
)
def test_a_warning_names_the_callers_line(job, options):
    with pytest.warns(gg.GeogridWarning) as caught:
        job(ROW.assign(lon=ROW.lon.where(ROW.index > 0)), **options)
    assert caught[0].filename == __file__


def test_a_record_changes_only_by_a_copy():
    options = ZoneOptions(n_zones=2, spread="2km")
    with pytest.raises(AttributeError):
        options.n_zones = 3
    other = pickle.loads(pickle.dumps(options.changed(n_zones=3)))
    assert (options.n_zones, other.n_zones, other.spread) == (2, 3, 2000)


def test_rules_and_help_name_options_that_exist():
    records = list(map(record_for, COMMANDS))
    for record in records:
        for name, option in record.declared.items():
            named = {field for _, field, _, _ in Formatter().parse(option.help) if field}
            named |= {need.partition(":")[0] for need in option.needs} | {option.unitless_with}
            if name != "labels":  # It excludes an option that only some jobs have.
                named |= set(option.excludes)
            assert named - {""} <= set(record.declared), name
            assert not option.methods or set(option.methods) < set(
                record.declared["method"].choices
            )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("zones --zones 2 --divisions 9", "--divisions is only for the method grid, not compact."),
        ("zones --zones 2 --capacity 9", "Give --zones or --capacity, not both."),
        ("coverage --range 9 --close 1", "--close needs another option. Give --sites,"),
        ("coverage --sites a --close 1 --curve a.csv", "Give --curve or --close, not both."),
        ("regions --method grid-growing --random-state 1", "Give --seeding random,"),
        ("cells --h3 8 --min-people 2 --labels a.csv", "Give --labels or --min-people, not both."),
        ("cells --h3 8 --hours late", "--hours takes a range of hours"),
    ],
)
def test_the_command_refuses_in_its_own_spelling(run, words, message):
    assert message in run(*words.split(), DATA / "city.csv", code=2).stderr


def test_tables_may_have_any_suffix_that_can_be_written():
    assert set(HabitCommand.declared["trips"].suffixes) == set(export.TABLES)
