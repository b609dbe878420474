"""The ``geogrid`` command. It only parses, calls and prints.

No GIS library is imported until a command runs, so that help starts quickly.
"""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from geogrid import __version__
from geogrid.cli.commands import COMMANDS
from geogrid.cli.run import as_command

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _function in COMMANDS:
    app.command()(as_command(_function))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"geogrid {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn points into polygons: activity regions, equal-population zones and location habits."""


def main() -> None:
    """Run the command."""
    # Imported objects live until exit, so collecting garbage among them only slows a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console may lack a character of the input.
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("CPL_LOG", os.devnull)  # GDAL would print the errors that it raises.
    app(prog_name="geogrid")
