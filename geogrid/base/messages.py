"""Messages that carry the options they mention, so that each interface can spell them."""

from collections.abc import Callable, Mapping
from string import Formatter
from typing import NamedTuple

# From a keyword and its value (None for no value) to text.
Spelling = Callable[[str, object], str]
_NOT_KEYWORDS = {
    "dask": "a Dask DataFrame",
    "find_regions": "`find_regions`",
    "grid_cells": "`grid_cells`",
    "plan_coverage": "`plan_coverage`",
}


def as_keyword(keyword: str, value: object) -> str:
    """Spell an option as Python takes it."""
    return _NOT_KEYWORDS.get(keyword, f"`{keyword}={'' if value is None else repr(value)}`")


class Message(NamedTuple):
    """A statement, and what to do about it.

    ``text`` is never interpreted, so it may quote the input. It starts with the option that it is
    ``about``, if any. ``advice`` is a template whose fields are keywords, as in "Give {crs}.";
    a field's value follows a colon, or stands in ``values``.
    """

    text: str
    advice: str = ""
    about: str = ""
    values: Mapping[str, object] = {}

    def spelled(self, spell: Spelling = as_keyword) -> str:
        """The whole message for one interface."""
        advice = "".join(
            words + (spell(keyword, value or self.values.get(keyword)) if keyword else "")
            for words, keyword, value, _ in Formatter().parse(self.advice)
        )
        return " ".join(filter(None, [self.about and spell(self.about, None), self.text, advice]))
