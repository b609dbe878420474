"""Progress on standard error: a bar on a terminal, and nothing in a log.

A program that runs the command can set GEOGRID_PROGRESS=lines, to read "progress 0.25 Step".
"""

import os
import sys
import time
from typing import Any

_BAR_AFTER = 1.0
COMPILING = "Compiling for this machine, which each kind of job does only on its first run."


class Display:
    """The work reports its step from one thread; another calls `refresh` now and then."""

    def __init__(self, quiet: bool) -> None:
        self.quiet, self.compiling = quiet, False
        self.step, self.done = "Starting", 0.0
        self._began = time.monotonic()
        self._told, self._line = False, ""
        self._bar: Any = None

    def listen(self, step: str, done: float) -> None:
        """Record the current step."""
        self.step, self.done = step, done

    def watch_compiler(self) -> None:
        """Notice when numba has to compile, which it does once for each kind of job."""
        from geogrid.base.compiler import on_compile  # numba is slow to import.

        on_compile(lambda: setattr(self, "compiling", True))

    def refresh(self) -> None:
        """Show what is new."""
        as_lines = os.environ.get("GEOGRID_PROGRESS") == "lines"
        if self.quiet or not (as_lines or sys.stderr.isatty()):
            return
        if self.compiling and not self._told:
            self._told = True
            print(COMPILING, file=sys.stderr)
        if as_lines:
            if (line := f"progress {self.done:.2f} {self.step}") != self._line:
                print(line, file=sys.stderr, flush=True)
            self._line = line
        elif time.monotonic() - self._began > _BAR_AFTER:
            self._draw_bar()

    def untold(self) -> list[str]:
        """What the summary should add, since no terminal showed it."""
        return [COMPILING] if self.compiling and not self._told else []

    def _draw_bar(self) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

            columns = (SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn())
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task("", total=1.001)
            self._bar.start()
        self._bar.update(0, description=self.step, completed=self.done)

    def close(self) -> None:
        """Remove the bar."""
        if self._bar is not None:
            self._bar.stop()
