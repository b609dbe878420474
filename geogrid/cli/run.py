"""From a function and its options to a command, with progress, exit codes and Ctrl-C."""

import inspect
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

import typer

from geogrid.base import progress
from geogrid.base.errors import GeogridWarning, InputError, ResultError, first_line
from geogrid.cli.display import Display
from geogrid.cli.options import JobOptions, as_flag
from geogrid.options.record import Option, Record
from geogrid.options.shared import InputOptions

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_SHORT_FLAGS = {"output": ["-o"], "quiet": ["-q"]}
_INPUTS = typer.Argument(
    metavar="INPUT...", help="Files, folders, or - for standard input.", show_default=False
)


def record_for(function: Callable[..., None]) -> type[Record]:
    """A command's options: those that its function takes, and for a job, those of its outputs."""
    own: type[Record] = inspect.get_annotations(function)["options"]
    is_job = issubclass(own, InputOptions)
    return type(own.__name__, (own, JobOptions), {}) if is_job else own


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Turn a function of a job (or only its inputs) and a record into a typer command."""
    record = record_for(function)

    def command(inputs: list[str], **parsed: Any) -> None:
        with _exit_codes():
            options = record(**_keywords(record, parsed))
            if isinstance(options, JobOptions):
                _run_job(function, inputs, options)
            else:
                _supervise(lambda: function(inputs, options), Display(quiet=False))

    signature = vars(command)["__signature__"] = _signature(record)
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {name: one.annotation for name, one in signature.parameters.items()}
    return command


def _run_job(function: Callable[..., None], inputs: list[str], options: JobOptions) -> None:
    from geogrid.cli.job import Job

    job, display = Job(inputs, options), Display(options.quiet)

    def run() -> None:
        job.check()
        with ExitStack() as stack:
            if options.scheduler:
                from geogrid.dataset.partitions import scheduler_at

                stack.enter_context(scheduler_at(options.scheduler))
            function(job, options)

    _supervise(run, display, job.finish, job.staging.close)
    if not options.quiet:
        print(*display.untold(), *job.sentences(), sep="\n", file=sys.stderr)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Print an error in place of a traceback, and exit with its code."""
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr, flush=True)
        os._exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, MemoryError, ResultError) as error:
        print(f"Error: {_explain(error)}", file=sys.stderr)
        raise typer.Exit(1 if isinstance(error, ResultError) else 2) from None


@_exit_codes()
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
    with ExitStack() as stack:
        stack.callback(clean_up)
        _interrupt_on_signals(stack)
        with closing(display):
            thread.start()
            while thread.is_alive():
                thread.join(0.1)
                display.refresh()
        outcome.result()
        finish()


def _interrupt_on_signals(undo: ExitStack) -> None:
    """Make a request to terminate, or a closed terminal, clean up as Ctrl-C does."""
    wanted = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    for number in wanted:
        if signal.getsignal(number) is not signal.SIG_IGN:  # What nohup ignores stays ignored.
            undo.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return error.message.spelled(as_flag)
    if isinstance(error, ResultError):
        return str(error)
    if isinstance(error, MemoryError):
        advice = "Ask for fewer zones or cells, or take a part with --bbox."
        return f"The job ran out of memory. {advice}"
    return first_line(error) + "." * (not str(error).endswith("?"))


def _signature(record: type[Record]) -> inspect.Signature:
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


def _keywords(record: type[Record], parsed: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. One that takes a single value must not get two."""
    keywords = {name: values for name, values in parsed.items() if values}
    for name, values in keywords.items():
        if values is not True and not record.declared[name].kind.is_list:
            keywords[name], *others = dict.fromkeys(values)
            if others:
                problem = f"it takes one value, but got both {values[0]} and {others[0]}."
                raise typer.BadParameter(problem, param_hint=as_flag(name))
    return keywords
