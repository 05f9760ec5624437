"""LangGraph: finds the tools that a graph's nodes have bound to their models, without running a node."""

import functools
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from .sources import is_library

# The attributes by which a graph or a runnable holds its parts.
_PARTS = "nodes bound runnable func afunc first middle last steps__ fallbacks".split()


def bound_offers(graph: Any) -> Iterator[dict[str, Any]]:
    """Each has the shape of a model request. Tools that a node binds as it runs cannot be found."""
    from langchain_core.runnables import RunnableBinding

    seen, pending = {}, [graph]
    while pending:
        if id(part := pending.pop()) in seen:
            continue
        seen[id(part)] = part
        if issubclass(type(part), RunnableBinding):
            yield part.kwargs
        elif inspect.isfunction(part) and part.__module__ == "langchain.agents.factory":
            tools = _variables(part).get("default_tools", ())
            yield {"tools": [tool for tool in tools if isinstance(tool, dict)]}
        pending += _parts_of(part)


def _parts_of(part: Any) -> Iterable[Any]:
    from langchain_core.runnables import Runnable
    from langchain_core.tools import BaseTool

    kind = type(part)
    if kind is functools.partial:
        return [part.func, *part.args, *part.keywords.values()]
    if inspect.ismethod(part):
        names = getattr(getattr(part.__func__, "__code__", None), "co_names", ())
        return [part.__func__, *map(getattr(part.__self__, "__dict__", {}).get, names)]
    if inspect.isfunction(part):
        is_followed = not is_library(part.__code__.co_filename) or str(part.__module__).startswith("lang")
        return _variables(part).values() if is_followed else ()
    if issubclass(kind, BaseTool):
        return ()  # Its body does not run.
    if issubclass(kind, Runnable) or kind.__name__ in ("StateGraph", "StateNodeSpec", "PregelNode"):
        values = (getattr(part, name, None) for name in _PARTS)
        return [each for value in values for each in _members(value)]
    return ()


def _members(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]


def _variables(function: Any) -> dict[str, Any]:
    with suppress(ValueError):  # A variable of the closure has no value yet.
        variables = inspect.getclosurevars(function)
        return {**variables.globals, **variables.nonlocals}
    return {}
