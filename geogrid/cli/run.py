"""What every command needs around its work: shared options, progress, exit codes and Ctrl-C."""

import inspect
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields
from typing import Any

import typer

from geogrid.base import progress
from geogrid.base.errors import GeogridWarning, InputError, first_line
from geogrid.cli.display import Display
from geogrid.cli.options import Input, Output, Work


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Put the shared options in place of a function's first parameter: a job, or only an input."""
    first, *own = inspect.signature(function).parameters.values()
    groups: tuple[Any, ...] = (Input,) if first.annotation is Input else (Output, Input, Work)
    shared = [
        parameter for group in groups for parameter in inspect.signature(group).parameters.values()
    ]

    def command(**given: Any) -> None:
        found = [
            group(**{field.name: given.pop(field.name) for field in fields(group)})
            for group in groups
        ]
        if len(found) == 1:
            _supervised(lambda: function(*found, **given), Display(quiet=False))
        else:
            _run_job(lambda job: function(job, **given), *found)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    setattr(command, "__signature__", inspect.Signature(parameters))  # noqa: B010
    return command


def _run_job(body: Callable[[Any], None], output: Output, source: Input, work: Work) -> None:
    from geogrid.cli.job import Job
    from geogrid.export.staging import Staging

    staging, display = Staging(), Display(work.quiet)
    job = Job(source, output, work, staging)

    def run() -> None:
        with ExitStack() as stack:
            if work.scheduler:
                from geogrid.dataset.partitions import scheduler_at

                stack.enter_context(scheduler_at(work.scheduler))
            body(job)

    def finish() -> None:
        staging.commit()
        job.print_result()

    _supervised(run, display, finish, staging.discard)
    if not work.quiet:
        print(*job.notes, sep="\n", file=sys.stderr)


def _supervised(
    work: Callable[[], None],
    display: Display,
    finish: Callable[[], None] = lambda: None,
    clean_up: Callable[[], None] = lambda: None,
) -> None:
    """Work in a thread, so that Ctrl-C is heard at once, even in the middle of a compiled loop."""
    outcome: Future[None] = Future()

    def guarded() -> None:
        try:
            progress.listener.set(display.listen)
            display.watch_compiler()
            work()
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    warnings.simplefilter("ignore", GeogridWarning)  # The summary says the same.
    thread = threading.Thread(target=guarded, daemon=True)
    try:
        with ExitStack() as stack:
            stack.callback(clean_up)
            with closing(display), _terminable():
                thread.start()
                while thread.is_alive():
                    thread.join(0.1)
                    display.refresh()
            outcome.result()
            finish()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr, flush=True)
        os._exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, MemoryError) as error:
        print(f"Error: {_explained(error)}", file=sys.stderr)
        raise typer.Exit(2) from None


@contextmanager
def _terminable() -> Iterator[None]:
    """A request to terminate cleans up as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        from geogrid.readers.guards import ADVICE

        return f"The input is too large for memory. {ADVICE}"
    return error.message if isinstance(error, InputError) else f"{first_line(error)}."
