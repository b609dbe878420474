"""From a record of options to the parameters that typer parses, and back to keywords."""

import inspect
import re
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

import typer

from geogrid.cli.options import as_flag
from geogrid.options.record import Option, Record

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_SHORT_FLAGS = {"output": ["-o"], "quiet": ["-q"]}
_INPUTS = typer.Argument(
    metavar="INPUT...", help="Files, folders, or - for standard input.", show_default=False
)


def signature_for(record: type[Record]) -> inspect.Signature:
    """The inputs, and then the record's options."""
    inputs = inspect.Parameter("inputs", _KEYWORD, annotation=Annotated[list[str], _INPUTS])
    return inspect.Signature([inputs, *map(_parameter, record.declared, record.declared.values())])


@cache  # Commands share most of their options, and every start builds them all.
def _parameter(name: str, option: Option[Any, Any]) -> inspect.Parameter:
    about = typer.Option(
        *_SHORT_FLAGS.get(name, []),
        as_flag(name),
        help=option.explain(as_flag) + " Repeat for more." * option.kind.is_list,
        metavar=option.value_name or None,
        show_default=False,
        parser=_number if option.kind.metavar in ("N", "NUMBER") else None,
    )
    # The parser would keep only the last of several values, so it is asked for them all.
    values = GenericAlias(list, Path if option.kind.is_written else str)
    parsed = bool if option.kind.widget == "switch" else values
    default = inspect.Parameter.empty if option.is_required else option.kind.default
    return inspect.Parameter(name, _KEYWORD, default=default, annotation=Annotated[parsed, about])


def _number(text: str) -> float:
    """Read a number that may have thousands separators, as in 50,000."""
    if re.fullmatch(r"[1-9]\d{0,2}([,'’ \xa0\u202f]\d{3})+(\.\d*)?", text):
        text = re.sub(r"[^\d.]", "", text)
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number such as 1500, 1,500 or 1.5.") from None


def keywords_for(record: type[Record], parsed: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. One that takes a single value must not get two."""
    keywords = {name: values for name, values in parsed.items() if values}
    for name, values in keywords.items():
        if values is not True and not record.declared[name].kind.is_list:
            keywords[name], *others = dict.fromkeys(values)
            if others:
                problem = f"it takes one value, but got both {values[0]} and {others[0]}."
                raise typer.BadParameter(problem, param_hint=as_flag(name))
    return keywords
