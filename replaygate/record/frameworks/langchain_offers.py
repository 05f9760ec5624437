"""LangGraph: finds the tools that a graph's nodes have bound to their models, without running a node."""

import ast
import functools
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from .sources import is_library

# The attributes by which a graph or a runnable holds its parts.
_PARTS = "nodes bound runnable func afunc first middle last steps__ fallbacks".split()


def bound_offers(graph: Any) -> Iterator[dict[str, Any]]:
    """Each has the shape of a model request. Tools that a node computes as it runs cannot be found."""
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
        elif inspect.isfunction(part) and not is_library(part.__code__.co_filename):
            # A dictionary with a `title` is a JSON Schema, whose `type` names no kind of tool.
            yield {"tools": [tool for tool in _bound_in_body(part) if "title" not in tool]}
        pending += _parts_of(part)


def _bound_in_body(function: Any) -> Iterator[dict[str, Any]]:
    """The definitions that a function gives to `bind_tools`, if they are written out or named."""
    if "bind_tools" not in function.__code__.co_names:
        return
    try:
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    except (OSError, SyntaxError):
        return
    assigned = {ast.unparse(each.targets[0]): each.value for each in nodes if isinstance(each, ast.Assign)}
    calls = (each for each in nodes if isinstance(each, ast.Call))
    pending = [
        given
        for call in calls
        if getattr(call.func, "attr", None) == "bind_tools"
        for given in (*call.args[:1], *(each.value for each in call.keywords if each.arg == "tools"))
    ]
    while pending:
        match node := pending.pop():
            case ast.List() | ast.Tuple() | ast.Starred() | ast.BinOp():
                pending += (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
            case ast.Name(name) if name in assigned:
                pending.append(assigned.pop(name))
            case ast.Name(name):
                value = _variables(function).get(name)
                members = value if isinstance(value, list | tuple) else [value]
                yield from (each for each in members if isinstance(each, dict))
            case ast.Dict():
                with suppress(ValueError):
                    yield ast.literal_eval(node)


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
