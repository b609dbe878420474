"""From a function of inputs and a record to the public function that takes keywords."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from geogrid.base.messages import as_keyword
from geogrid.options.record import Option, Record

Keywords = ParamSpec("Keywords")
R = TypeVar("R", bound=Record)
A = TypeVar("A")
B = TypeVar("B")
T = TypeVar("T")


class takes(Generic[Keywords, R]):
    """Decorate ``f(source, options)``, so that callers give the record's options as keywords.

    The options are added to its signature, and to the Parameters in its docstring.
    """

    def __init__(self, record: Callable[Keywords, R]) -> None:
        self.record: Any = record

    @overload
    def __call__(self, job: Callable[[A, R], T]) -> Callable[Concatenate[A, Keywords], T]: ...
    @overload
    def __call__(self, job: Callable[[A, B, R], T]) -> Callable[Concatenate[A, B, Keywords], T]: ...
    def __call__(self, job: Callable[..., Any]) -> Callable[..., Any]:
        signature, declared = inspect.signature(job), self.record.declared
        *inputs, _ = signature.parameters.values()

        @functools.wraps(job)
        def public(*positional: Any, **keywords: Any) -> Any:
            named = {one.name: keywords.pop(one.name) for one in inputs if one.name in keywords}
            bound = inspect.Signature(inputs).bind(*positional, **named)
            return job(*bound.args, self.record(**keywords))

        parameters = [*inputs, *map(_parameter, declared, declared.values())]
        vars(public)["__signature__"] = signature.replace(parameters=parameters)
        entries = "".join(map(_docstring_entry, declared, declared.values()))
        docstring = inspect.getdoc(job) or ""
        public.__doc__ = docstring.replace("\n\nReturns\n", f"{entries}\n\nReturns\n")
        return public


def _parameter(name: str, option: Option[Any, Any]) -> inspect.Parameter:
    annotation = getattr(option.accepts, "__forward_arg__", option.accepts)
    only = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, only, default=option.default, annotation=annotation)


def _docstring_entry(name: str, option: Option[Any, Any]) -> str:
    choices = ", ".join(map(repr, option.choices))
    text = textwrap.indent(textwrap.fill(option.explain(as_keyword), 92), "    ")
    return f"\n{name} : {f'{{{choices}}}' if choices else option.kind.type_text}, optional\n{text}"
