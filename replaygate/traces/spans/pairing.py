"""Tells whether a tool span ran a call that the model asked for."""

from collections.abc import Iterable

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.calls import has_unique_id


def match(call: Call, others: Iterable[Call]) -> Call | None:
    """The likeliest to be the same call: by id, then by arguments, then by name and order."""
    named = [other for other in others if other.name == call.name]
    by_id = [other for other in named if call.id is not None and other.id == call.id]
    possible = by_id or [other for other in named if not (has_unique_id(call) and has_unique_id(other))]
    alike = [other for other in possible if other.arguments == call.arguments]
    return next(iter(alike or by_id or [other for other in possible if not _differ(call, other)]), None)


def is_relabelled(asked: Call, shown: Call) -> bool:
    """A tool span may have an id of its own, or the tool's name without its server's prefix."""
    if asked.name == shown.name:
        return asked.arguments == shown.arguments
    return has_unique_id(asked) and asked.id == shown.id and asked.name.endswith(shown.name)


def _differ(one: Call, other: Call) -> bool:
    shared = one.arguments.keys() & other.arguments.keys()
    comparable = not (one.malformed or other.malformed)
    return comparable and any(_plain(one.arguments[key]) != _plain(other.arguments[key]) for key in shared)


def _plain(value: Json) -> Json:
    """Tools convert what they are given, as in "5" to 5.0."""
    return str(value).lower().removesuffix(".0") if type(value) not in (dict, list) else value


def as_run(asked: Call, shown: Call) -> JsonObject:
    """Tool spans add defaults and context, so only a changed value is taken from them."""
    if not _differ(asked, shown):
        return asked.arguments
    return {key: shown.arguments.get(key, value) for key, value in asked.arguments.items()}
