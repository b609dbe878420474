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
    NamedTuple,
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


class OptionKind(NamedTuple):
    """What QGIS, the command's help and a docstring call a kind of value, and how it is parsed."""

    widget: str = "text"
    metavar: str = "NAME"
    type_text: str = "str"
    parse: Callable[[Any, str], Any] = lambda value, keyword: value
    default: Any = None
    is_list: bool = False

    @property
    def is_written(self) -> bool:
        """Whether the value names a file to write."""
        return self.widget.endswith(" out")


@dataclass(frozen=True, eq=False)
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
    kind: OptionKind = OptionKind()  # noqa: RUF009
    accepts: Any = None
    is_shared: bool = False

    if TYPE_CHECKING:  # So a record takes the given type, and its attribute has the parsed one.

        def __get__(self, record: object, owner: object) -> Parsed: ...
        def __set__(self, record: object, value: Given) -> None: ...

    @property
    def choices(self) -> tuple[str, ...]:
        """The values of its ``Literal``, which may be optional."""
        literals = self.accepts, *get_args(self.accepts)
        return tuple(value for one in literals for value in get_args(one) if isinstance(value, str))

    @property
    def value_name(self) -> str:
        """What stands for its value in the command's help."""
        return "|".join(self.choices) or self.metavar or self.kind.metavar

    def explain(self, spell: Spelling) -> str:
        """The help, with its methods, formats and default, for one interface."""
        methods = f"Only for the method {' or '.join(self.methods)}." * bool(self.methods)
        formats = f"Formats: {' '.join(self.suffixes)}." * bool(self.suffixes)
        default = f"Default: {self.default}." * bool(self.default)
        text = Message("", self.help).spelled(spell)
        return " ".join(filter(None, [text, methods, formats, default]))


# Were it marked as frozen, mypy would give inherited options their types before parsing.
@dataclass_transform(kw_only_default=True)
class Record:
    """Options as keywords in, and as checked attributes out: metres, seconds and fractions.

    ``declared`` lists a job's own options, and then those of the groups that jobs share.
    """

    declared: ClassVar[dict[str, Option[Any, Any]]] = {}

    def __init_subclass__(cls, is_shared: bool = False) -> None:
        own = {}
        for name, annotation in inspect.get_annotations(cls).items():
            types, kind = get_args(annotation)
            option, accepts = vars(cls)[name], get_args(types)[0]
            default = kind.default if option.default is None else option.default
            own[name] = replace(
                option, default=default, kind=kind, accepts=accepts, is_shared=is_shared
            )
        inherited = {k: v for base in cls.__bases__ for k, v in vars(base)["declared"].items()}
        every = own | inherited if is_shared else inherited | own
        cls.declared = dict(sorted(every.items(), key=lambda item: item[1].is_shared))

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
            if option.suffixes and value and value.suffix.lower() not in option.suffixes:
                raise InputError(f"{value} must end in one of {' '.join(option.suffixes)}.")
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
