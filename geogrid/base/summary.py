"""The summary of a run: how the input was read, what was left out, and what was chosen."""

import inspect
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, SupportsInt, TypeVar

from geogrid.base.errors import GeogridWarning
from geogrid.base.messages import Message, Spelling, as_keyword
from geogrid.base.units import count_text, list_text

Frame = TypeVar("Frame", bound=Any)


@dataclass
class Summary:
    """Sentences for people, and the same as plain values for programs.

    Steps only add to it. What a later step needs to know of the input is in `Points.about`.
    """

    reading: str = ""
    notes: list[Message] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    # Rows outside the box that the user asked for, and files in a folder that are no data.
    filtered: int = 0
    strays: list[str] = field(default_factory=list)

    def say(self, note: str | Message, advice: str = "", /, **facts: Any) -> None:
        """Add a sentence, once, and the values behind it."""
        message = note if isinstance(note, Message) else Message(note, advice)
        if message not in self.notes:
            self.notes.append(message)
        self.facts.update(facts)

    def skip(self, reason: str, n: SupportsInt) -> None:
        """Count rows that are left out."""
        if int(n):
            self.skipped[reason] += int(n)

    def absorb(self, other: "Summary") -> None:
        """Add the summary of one file or partition among several."""
        for note in other.notes:
            self.say(note)
        self.facts.update(other.facts)
        self.skipped.update(other.skipped)
        self.filtered += other.filtered

    def sentences(self, spell: Spelling = as_keyword) -> list[str]:
        """All that there is to say after the ``reading``."""
        return [note.spelled(spell) for note in self.notes] + self.left_out()

    def left_out(self) -> list[str]:
        """One sentence for each reason that rows were left out."""
        box = [f"Left out {count_text(self.filtered, 'row')} outside the bbox."]
        return self._losses() + (box if self.filtered else [])

    def _losses(self) -> list[str]:
        rows = [f"Skipped {count_text(n, 'row')}: {why}." for why, n in self.skipped.items()]
        files = f"Skipped {count_text(len(self.strays), 'stray file')}: {list_text(self.strays)}."
        return rows + ([files] if self.strays else [])

    def attach(self, result: Frame) -> Frame:
        """Put the summary in ``result.attrs["geogrid"]``, and warn of rows left out."""
        result.attrs["geogrid"] = self.facts | {
            "skipped": dict(self.skipped),
            "outside_bbox": self.filtered,
            "stray_files": list(self.strays),
            "notes": [*filter(None, [self.reading]), *self.sentences()],
        }
        if losses := self._losses():
            warnings.warn(" ".join(losses), GeogridWarning, stacklevel=_callers_level())
        return result


def _callers_level() -> int:
    """The ``stacklevel`` at which a warning names the user's own line."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    return next((i for i, name in enumerate(modules) if not name.startswith("geogrid.")), 1)
