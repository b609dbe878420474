import ast
import inspect
import pickle
import re
from string import Formatter

import pytest
import typer

import geogrid as gg
from geogrid.cli import app
from geogrid.cli.options import as_flag
from tests.checks import ROOT, at, notes

LIBRARY = [path for path in (ROOT / "geogrid").rglob("*.py") if path.parent.name != "cli"]


def nodes(kind):
    return [
        n for path in LIBRARY for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, kind)
    ]


def test_each_interface_spells_the_option_its_own_way():
    with pytest.raises(gg.InputError) as raised:
        gg.make_zones(at([[0, 0]]), n_zones=0)
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error).startswith("`n_zones=` must be a whole number")
    assert error.message.spelled(as_flag).startswith("--zones must be a whole number")


def test_the_inputs_own_text_is_never_taken_for_an_option():
    points = at([[0, 0]], **{"{crs} --zones {": 1})
    assert "are: {crs} --zones {. To weigh by one, name it with `weight=`." in notes(
        gg.make_zones(points, n_zones=1)
    )


def test_the_library_spells_no_flag():
    texts = [node.value for node in nodes(ast.Constant) if isinstance(node.value, str)]
    assert not [text for text in texts if re.search(r"(?<![<!])--[a-z]", text)]


def test_every_option_in_a_message_exists_in_both_interfaces():
    named = set()
    for call in nodes(ast.Call):
        if re.search(r"InputError|NoPositions|Message|\.say$", ast.unparse(call.func)):
            named |= {
                k.value.value
                for k in call.keywords
                if k.arg == "about" and hasattr(k.value, "value")
            }
            for advice in (part.value for part in call.args[1:] if isinstance(part, ast.Constant)):
                named |= {field for _, field, _, _ in Formatter().parse(advice) if field}
    commands = typer.main.get_command(app).commands.values()
    flags = {name for command in commands for option in command.params for name in option.opts}
    functions = filter(inspect.isfunction, (getattr(gg, name) for name in gg.__all__))
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    keywords |= {
        "dask",
        "labels",
        "overwrite",
    }
    assert len(named) > 15
    named -= {"find_regions", "grid_cells", "plan_coverage"}
    assert named <= keywords
    assert {as_flag(name, None) for name in named} <= flags
