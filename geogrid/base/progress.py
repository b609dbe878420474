"""Progress of long steps. The command line sets a listener; the library prints nothing."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


def report(step: str, done: float = 0.0) -> None:
    """Tell the listener, if any, the current step and the fraction of it that is done."""
    if tell := listener.get():
        tell(step, done)
