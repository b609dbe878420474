"""A record of options: how one is declared, parsed and checked against the others."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeVar,
    dataclass_transform,
    get_args,
)

from geogrid.base.errors import InputError, one_of
from geogrid.base.messages import Message, Spelling
from geogrid.base.units import plain_number

Given = TypeVar("Given")
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class OptionKind:
    """What QGIS, the command's help and a docstring call a kind of value, and how it is parsed."""

    widget: str = "text"
    metavar: str = "NAME"
    type_text: str = "str"
    parse: Callable[[Any, str], Any] = lambda value, keyword: value


@dataclass(frozen=True)
class Option(Generic[Given, Parsed]):
    """One option. Its annotation in a record is one of `geogrid.options.kinds`.

    ``label`` is its name in QGIS. ``help`` may name other options in braces, as advice does.
    It applies only to its ``methods``, if it has any. It ``needs`` any one of some options, where
    ``"seeding:random"`` asks for a value, and it cannot be used with any that it ``excludes``.
    Where the option ``unitless_with`` is given too, it is a plain number, whatever its kind.
    """

    label: str
    help: str
    default: Any = None
    methods: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    unitless_with: str = ""
    # In place of the kind's own.
    parse: Callable[[Any, str], Any] | None = None
    metavar: str = ""
    # Those that a file to be written may have, with the usual one first.
    suffixes: tuple[str, ...] = ()
    is_required: bool = False
    is_advanced: bool = False
    # The record fills these in from the annotation.
    kind: OptionKind = OptionKind()
    accepts: Any = None

    if TYPE_CHECKING:  # So a record takes the given type, and its attribute has the parsed one.

        def __get__(self, record: object, owner: object) -> Parsed: ...
        def __set__(self, record: object, value: Given) -> None: ...

    @property
    def choices(self) -> tuple[str, ...]:
        """The values of its ``Literal``, which may be optional."""
        literals = self.accepts, *get_args(self.accepts)
        return tuple(value for one in literals for value in get_args(one) if isinstance(value, str))

    def explain(self, spell: Spelling) -> str:
        """The help, with its methods and its default, for one interface."""
        methods = f"Only for the method {' or '.join(self.methods)}." * bool(self.methods)
        default = f"Default: {self.default}." * bool(self.default)
        return " ".join(filter(None, [Message("", self.help).spelled(spell), methods, default]))


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """Options as keywords in, and as checked attributes out: metres, seconds and fractions.

    ``declared`` has a record's own options first, and then those that it inherits.
    """

    declared: ClassVar[dict[str, Option[Any, Any]]] = {}

    def __init_subclass__(cls) -> None:
        own = {}
        for name, annotation in inspect.get_annotations(cls).items():
            types, kind = get_args(annotation)
            own[name] = replace(vars(cls)[name], kind=kind, accepts=get_args(types)[0])
        inherited = [item for base in cls.__bases__ for item in vars(base)["declared"].items()]
        cls.declared = own | {name: option for name, option in inherited if name not in own}

    def __init__(self, **keywords: Any) -> None:
        if unknown := min(keywords.keys() - self.declared, default=None):
            hints = [f". Did you mean {n!r}?" for n in get_close_matches(unknown, self.declared, 1)]
            raise TypeError(f"got an unexpected keyword argument {unknown!r}{''.join(hints)}")
        for name, option in self.declared.items():
            value, parse = keywords.get(name, option.default), option.parse or option.kind.parse
            if keywords.get(option.unitless_with) is not None:
                parse = plain_number
            if value is not None or option.default is not None:
                choices = option.choices
                value = one_of(value, name, choices) if choices else parse(value, name)
            vars(self)[name] = value
        given = self.given()
        for name in given:
            _refuse_if_inapplicable(name, self.declared[name], given)
        self.check()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Options cannot be set. Make a copy with changed({name}=...).")

    def check(self) -> None:
        """Apply any rule that a single declaration cannot state."""

    def given(self, group: "type[Record] | None" = None) -> dict[str, Any]:
        """The options that have a value or are switched on, of this record or of a group in it."""
        values = {name: vars(self).get(name) for name in (group or self).declared}
        return {name: v for name, v in values.items() if v is not None and v is not False}

    def changed(self, **parsed: Any) -> Self:
        """A copy with other values, which are neither parsed nor checked."""
        other = copy.copy(self)
        vars(other).update(parsed)
        return other


def _refuse_if_inapplicable(name: str, option: Option[Any, Any], given: dict[str, Any]) -> None:
    if option.methods and given["method"] not in option.methods:
        raise InputError(
            f"is only for the method {' or '.join(option.methods)}, not {given['method']}.",
            "Leave it out, or give {method}.",
            about=name,
            method=option.methods[0],
        )
    if other := next((other for other in option.excludes if other in given), None):
        advice = f"Give {{{name}}} or {{{other}}}, not both."
        raise InputError("These options exclude each other.", advice)
    met = {*given, *(f"{key}:{value}" for key, value in given.items() if isinstance(value, str))}
    if option.needs and met.isdisjoint(option.needs):
        needed = " or ".join(f"{{{need}}}" for need in option.needs)
        raise InputError("needs another option.", f"Give {needed}, or leave it out.", about=name)
