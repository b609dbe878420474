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
from typing import Any

import typer

from geogrid.base import progress
from geogrid.base.errors import GeogridWarning, InputError, ResultError, first_line
from geogrid.cli.arguments import keywords_for, signature_for
from geogrid.cli.display import Display
from geogrid.cli.options import JobOptions, as_flag
from geogrid.options.record import Record
from geogrid.options.shared import InputOptions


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
            options = record(**keywords_for(record, parsed))
            if isinstance(options, JobOptions):
                _run_job(function, inputs, options)
            else:
                _supervise(lambda: function(inputs, options), Display(quiet=False))

    signature = vars(command)["__signature__"] = signature_for(record)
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

    _supervise(run, display, job.finish, job.staging.discard)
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
    except (InputError, OSError, MemoryError) as error:
        print(f"Error: {_explain(error)}", file=sys.stderr)
        raise typer.Exit(2) from None
    except ResultError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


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
        stack.enter_context(_signals_as_interrupt())
        with closing(display):
            thread.start()
            while thread.is_alive():
                thread.join(0.1)
                display.refresh()
        outcome.result()
        finish()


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
