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
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

import typer

from geogrid.base import progress
from geogrid.base.errors import GeogridWarning, InputError, ResultError, first_line
from geogrid.cli.display import Display
from geogrid.cli.options import InputOptions, OutputOptions, RunOptions, TimeOptions, as_flag

_REQUIRED = inspect.Parameter.empty


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Turn a function of a job (or only its input) and its own options into a typer command."""
    first, own = (given.annotation for given in inspect.signature(function).parameters.values())
    is_job = first is not InputOptions
    groups: list[Any] = [own, first]
    if is_job:
        groups = [own, TimeOptions, OutputOptions, InputOptions, RunOptions]

    def command(**given: Any) -> None:
        options, *shared = (
            group(*(_value(f.name, f.type, given[f.name]) for f in fields(group)))
            for group in groups
        )
        if is_job:
            _run_job(lambda job: function(job, options), *shared)
        else:
            _supervise(lambda: function(*shared, options), Display(quiet=False))

    parameters = [_parameter(f.name, f.type) for group in groups for f in fields(group)]
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    setattr(command, "__signature__", inspect.Signature(parameters))  # noqa: B010
    return command


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    """An option is required unless it is a switch or may be None."""
    kind, about = get_args(annotation)
    default = False if kind is bool else None if type(None) in get_args(kind) else _REQUIRED
    if single := _single_type(annotation):
        # The parser would keep only the last of several values, so it is asked for them all.
        annotation = Annotated[GenericAlias(list, single), about]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _single_type(annotation: Any) -> type | None:
    """The type of an option that takes one value; None for a switch or a list."""
    kind = get_args(annotation)[0]
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    return None if kind is bool or get_origin(kind) is list else kind


def _value(name: str, annotation: Any, parsed: Any) -> Any:
    """An option's value. One that takes a single value must not be given two different ones."""
    if not _single_type(annotation):
        return parsed
    first, *others = dict.fromkeys(parsed or [None])
    if others:
        problem = f"it takes one value, but got both {first} and {others[0]}."
        raise typer.BadParameter(problem, param_hint=as_flag(name, None))
    return first


def _run_job(
    body: Callable[[Any], None],
    window: TimeOptions,
    output: OutputOptions,
    source: InputOptions,
    work: RunOptions,
) -> None:
    from geogrid.cli.job import Job
    from geogrid.export.staging import Staging

    staging, display = Staging(), Display(work.quiet)
    job = Job(source, window, output, work, staging)

    def run() -> None:
        with ExitStack() as stack:
            if work.scheduler:
                from geogrid.dataset.partitions import scheduler_at

                stack.enter_context(scheduler_at(work.scheduler))
            body(job)

    def finish() -> None:
        staging.commit()
        job.print_result()

    _supervise(run, display, finish, staging.discard)
    if not work.quiet:
        print(*display.untold(), *job.sentences(), sep="\n", file=sys.stderr)


def _supervise(
    work: Callable[[], None],
    display: Display,
    finish: Callable[[], None] = lambda: None,
    clean_up: Callable[[], None] = lambda: None,
) -> None:
    """Work in a thread, so that Ctrl-C takes effect at once, even during a compiled loop."""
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
            stack.enter_context(_signals_as_interrupt())
            with closing(display):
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
        print(f"Error: {_explain(error)}", file=sys.stderr)
        raise typer.Exit(2) from None
    except ResultError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


@contextmanager
def _signals_as_interrupt() -> Iterator[None]:
    """A request to terminate, or a closed terminal, cleans up as Ctrl-C does."""
    wanted = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as stack:
        for number in wanted:
            if signal.getsignal(number) is not signal.SIG_IGN:  # nohup's choice stands.
                before = signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, before)
        yield


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return error.message.spelled(as_flag)
    if isinstance(error, MemoryError):
        return (
            "The job ran out of memory. Ask for fewer zones or cells, or take a part with --bbox."
        )
    return first_line(error) + "." * (not str(error).endswith("?"))
