"""Compares the conditions of two rules, and makes up conversations that break one."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import TypeAlias

from msgspec.structs import replace

from replaygate.checks.rules import CONDITIONS
from replaygate.checks.rules.rule import OrderOptions, ReplyOptions, RuleOptions, SourceOptions
from replaygate.inspectors.globs import in_scope
from replaygate.model.trace import Json, JsonObject
from replaygate.review.globsets import find_name, instance
from replaygate.review.sections.base import Certainty, Section, listed, tool_words
from replaygate.review.sections.examples import Example, ExampleCall, calling, texts_matching
from replaygate.review.sections.scoped import keys_lost

MAX_EXAMPLE_CALLS = 200
MAX_GUESSES = 100

_Loss: TypeAlias = tuple[str, list[Example], Certainty]

_HUMAN = "user"
_VALUE = "A1"
_CEL_TOKEN = re.compile(r"""[rR]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|[\w.]+|\S""")


def condition_of(rule: RuleOptions) -> str:
    return next(name for name in CONDITIONS if getattr(rule, name) is not None)


def breaking(rule: RuleOptions, tool: str, other: Section) -> list[Example]:
    """Conversations that may break the rule, with tools that the other policy allows."""
    if rule.deny_when is not None:
        return [calling(tool, arguments) for arguments in _guesses(rule.deny_when)]
    if rule.reply is not None:
        return [Example(reply=text) for text in texts_matching(rule.reply.matches)]
    if order := rule.only_after or rule.never_after:
        arguments = dict.fromkeys(order.same, _VALUE)
        before = [ExampleCall(_tool(order.tools, other), arguments)] if rule.never_after else []
        return [Example([*before, ExampleCall(tool, arguments)])]
    if sources := rule.grounded or rule.not_from:
        return [_passing_on(rule, _tool(sources.sources, other), tool, sources.arguments[0])]
    size = min((rule.max_calls or rule.max_repeats or 0) + 1, MAX_EXAMPLE_CALLS)
    return [Example([ExampleCall(tool, {})] * size)]


def led_up_to(rule: RuleOptions, call: ExampleCall, section: Section) -> list[ExampleCall]:
    """The call, after what must come before it if it is to keep the rule."""
    if rule.only_after is None or not in_scope(rule.tools, call.name):
        return [call]
    same = {key: call.arguments.get(key, _VALUE) for key in rule.only_after.same}
    earlier = ExampleCall(_tool(rule.only_after.tools, section), same)
    return [earlier, replace(call, arguments=call.arguments | same)]


def condition_gaps(mine: RuleOptions, theirs: RuleOptions, tool: str, other: Section) -> Iterator[_Loss]:
    kind = condition_of(mine)
    before, after = getattr(mine, kind), getattr(theirs, kind)
    if after is None:
        what = f"what breaks {kind}, as the rule becomes {condition_of(theirs)}"
        yield what, breaking(mine, tool, other), "unknown"
    elif kind == "deny_when":
        if _tokens(before) != _tokens(after):
            examples = [calling(tool, arguments) for arguments in _guesses(f"{before} {after}")]
            yield f"a call for which `{before}` holds and `{after}` does not", examples, "unknown"
    elif kind in ("max_calls", "max_repeats"):
        if after > before:
            calls = "calls" if kind == "max_calls" else "equal calls"
            yield f"more {calls} than {before:,}, up to {after:,}", breaking(mine, tool, other), "certain"
    elif kind == "reply":
        yield from _reply_gaps(before, after, other)
    elif kind == "only_after":
        yield from _only_after_gaps(before, after, tool, other)
    elif kind == "never_after":
        yield from _never_after_gaps(before, after, tool, other)
    else:
        yield from _source_gaps(mine, before, after, tool, other)


def _tool(globs: Sequence[str], section: Section) -> str:
    return section.callable_tool(globs) or instance(globs[0])


def _beyond(globs: Sequence[str], others: Sequence[str], section: Section) -> Iterator[tuple[str, str]]:
    """For each glob that matches more than `others` do, such a tool and words for it."""
    for glob in dict.fromkeys(globs):
        tool = section.callable_tool([glob], outside=others) or find_name([[glob]], others)
        if tool is not None:
            yield tool, tool_words(glob, tool)


def _reply_gaps(mine: ReplyOptions, theirs: ReplyOptions, other: Section) -> Iterator[_Loss]:
    replies = [Example(reply=text) for text in texts_matching(mine.matches)]
    if mine.matches != theirs.matches:
        yield f"a reply that matches {mine.matches} but not {theirs.matches}", replies, "unknown"
    for tool, words in _beyond(theirs.needs_call, mine.needs_call, other):
        examples = [reply.with_calls([ExampleCall(tool, {})]) for reply in replies]
        yield f"the reply, given a call of {words}", examples, "certain"


def _pair(first: str, tool: str, keys: Sequence[str], differing: str | None = None) -> list[Example]:
    arguments = dict.fromkeys(keys, _VALUE)
    changed = arguments if differing is None else arguments | {differing: "B2"}
    return [Example([ExampleCall(first, changed), ExampleCall(tool, arguments)])]


def _only_after_gaps(mine: OrderOptions, theirs: OrderOptions, tool: str, other: Section) -> Iterator[_Loss]:
    keys, first = [*mine.same, *theirs.same], _tool(theirs.tools, other)
    for earlier, words in _beyond(theirs.tools, mine.tools, other):
        yield f"a call that only follows {words}", _pair(earlier, tool, keys), "certain"
    for key in keys_lost(mine.same, theirs.same):
        yield f"a call whose {key} differs from the earlier call's", _pair(first, tool, keys, key), "certain"


def _never_after_gaps(mine: OrderOptions, theirs: OrderOptions, tool: str, other: Section) -> Iterator[_Loss]:
    keys, first = [*mine.same, *theirs.same], _tool(mine.tools, other)
    for earlier, words in _beyond(mine.tools, theirs.tools, other):
        yield f"a call that follows {words}", _pair(earlier, tool, keys), "certain"
    for key in keys_lost(theirs.same, mine.same):
        yield f"a call whose {key} differs from the earlier call's", _pair(first, tool, keys, key), "certain"
    if theirs.same and (lost := keys_lost(mine.same, theirs.same)):
        before, later = _pair(first, tool, keys, theirs.same[0])[0].calls
        examples = [Example([before, replace(later, arguments=dict.fromkeys(theirs.same, _VALUE))])]
        yield f"a call without {listed(lost)} (undecidable while `same` names it)", examples, "certain"


def _passing_on(rule: RuleOptions, source: str, tool: str, key: str, *, always: bool = False) -> Example:
    """A call with a value under `key`, which an earlier result holds if that is what the rule looks for."""
    before = [ExampleCall(source, {}, _VALUE)] if rule.not_from or always else []
    return Example([*before, ExampleCall(tool, {key: _VALUE})])


def _source_gaps(
    rule: RuleOptions, mine: SourceOptions, theirs: SourceOptions, tool: str, other: Section
) -> Iterator[_Loss]:
    my_tools, their_tools = ([name for name in each.sources if name != _HUMAN] for each in (mine, theirs))
    for key in keys_lost(mine.arguments, theirs.arguments):
        examples = [_passing_on(rule, _tool(mine.sources, other), tool, key)]
        yield f"a value of {key}, wherever it came from", examples, "certain"
    key = mine.arguments[0]
    trusted = (my_tools, their_tools) if rule.not_from else (their_tools, my_tools)
    for source, words in _beyond(*trusted, other):
        yield (
            f"a value that came from {words}",
            [_passing_on(rule, source, tool, key, always=True)],
            "certain",
        )
    if _HUMAN in theirs.sources and _HUMAN not in mine.sources:
        yield "a value that a human gave", [replace(calling(tool, {key: _VALUE}), user=_VALUE)], "certain"


def _tokens(expression: str) -> list[str]:
    """Equal only for expressions that differ in nothing but spaces between their tokens."""
    is_plain = not re.search(r"//|'''|\"\"\"|\\", expression)
    return _CEL_TOKEN.findall(expression) if is_plain else [expression.strip()]


def _guesses(expression: str) -> list[JsonObject]:
    """Arguments made of the fields that an expression reads and the constants that it names."""
    tokens = _CEL_TOKEN.findall(expression)
    fields = [
        token.split(".")[1 : -1 if following == "(" else None]
        for token, following in zip(tokens, [*tokens[1:], ""], strict=True)
        if token.startswith("args.")
    ]
    paths = list(dict.fromkeys(tuple(field) for field in fields if field))
    values = {json.dumps(value): value for token in (*tokens, "true") for value in _near(token)}
    guesses = product([*values.values(), "x"], repeat=len(paths))
    return [_nested(paths, guess) for guess in islice(guesses, MAX_GUESSES)]


def _near(token: str) -> list[Json]:
    if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", token):
        number = float(token) if "." in token else int(token)
        return [number + 1, number, number - 1]
    if token[0] in "'\"":
        return [token[1:-1]]
    return [True, False] if token in ("true", "false") else []


def _nested(paths: list[tuple[str, ...]], values: Sequence[Json]) -> JsonObject:
    arguments: JsonObject = {}
    for path, value in zip(paths, values, strict=True):
        place = arguments
        for key in path[:-1]:
            if not isinstance(place.get(key), dict):
                place[key] = {}
            place = place[key]
        place.setdefault(path[-1], value)
    return arguments
