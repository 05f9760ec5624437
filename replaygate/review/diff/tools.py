"""Compares two sets of tool definitions, and holds what is new against a policy."""

import hashlib
from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct

from replaygate.checks.arguments import ArgumentsOptions
from replaygate.checks.egress import EgressCheck
from replaygate.checks.selection import KeyNames
from replaygate.checks.tools import tools_options
from replaygate.errors import InputError
from replaygate.inspectors.globs import first_match, in_scope
from replaygate.inspectors.tree import canonical
from replaygate.locations import Location
from replaygate.model.trace import Json, ToolDefinition
from replaygate.model.verdict import PolicyLine
from replaygate.policy.loading import read_json_file
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.schemas.changes import schema_changes
from replaygate.review.schemas.trees import (
    Path,
    descriptions_in,
    inlined,
    path_text,
    properties_of,
    required_of,
    subschemas,
)
from replaygate.review.wording import listed
from replaygate.traces import DEFINITION_KEYS, first_of, read_definitions

Tools: TypeAlias = dict[str, ToolDefinition]


class ToolChange(Struct):
    tool: str
    argument: str | None
    kind: str
    """A kind of SchemaChange, or what a policy says of something new: `forbidden` or `unchecked`."""
    text: str
    wording: tuple[str, str] | None = None
    line: PolicyLine | None = None


def read_tools(where: str) -> Tools:
    """`where` is a path or `git:REF:PATH`."""
    location = Location.parse(where)
    content = read_json_file(location)
    try:
        definitions = read_definitions(content)
    except ValueError as error:
        raise InputError(str(location), None, str(error)) from None
    tools: Tools = {}
    for tool in definitions:
        if tools.setdefault(tool.name, tool) is not tool:
            raise InputError(str(location), None, f"{tool.name} is defined twice")
    for name, settings in _built_ins(content):
        tool = tools.setdefault(name, ToolDefinition(name))
        tool.description = f"{tool.description}\n\n{settings}".strip()
    return tools


def _built_ins(content: Json) -> Iterator[tuple[str, str]]:
    """A provider's own tools, such as web search, have settings and no definition. They are a way out too."""
    entries = first_of(content, *DEFINITION_KEYS) if isinstance(content, dict) else content
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and not read_definitions([entry]):
            given = {entry["type"]: entry} if isinstance(entry.get("type"), str) else entry
            yield from ((name, canonical(value)) for name, value in given.items() if isinstance(value, dict))


def digest_of(tools: Tools) -> str:
    """The same in any provider's spelling, and for the tools in any order."""
    text = canonical({name: [tool.description, tool.parameters] for name, tool in tools.items()})
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def diff_tools(old: Tools, new: Tools, policy: ResolvedPolicy | None = None) -> list[ToolChange]:
    changes: list[ToolChange] = []
    for name in sorted({*old, *new}):
        before, after = old.get(name), new.get(name)
        if after is None:
            changes.append(ToolChange(name, None, "removed", "tool removed"))
            continue
        changes += [_added(after)] if before is None else _edits(before, after)
        if policy is not None:
            changes += _against_policy(before, after, policy)
    return changes


def _added(tool: ToolDefinition) -> ToolChange:
    arguments = listed(map(path_text, _arguments(tool)), limit=40)
    text = f"tool added, with {f'the arguments {arguments}' if arguments else 'no arguments'}"
    wording = f"{tool.description}\n\n{descriptions_in(inlined(tool.parameters or {}))}".strip()
    return ToolChange(tool.name, None, "added", text, ("", wording))


def _edits(old: ToolDefinition, new: ToolDefinition) -> Iterator[ToolChange]:
    if old.description != new.description:
        yield ToolChange(
            new.name, None, "reworded", "description rewritten", (old.description, new.description)
        )
    for change in schema_changes(old.parameters or {}, new.parameters or {}):
        yield ToolChange(new.name, path_text(change.path) or None, change.kind, change.text, change.wording)


def _arguments(tool: ToolDefinition | None) -> list[Path]:
    """Every key that the schema names, at any depth and in any alternative."""
    parts = subschemas(inlined(tool.parameters or {})) if tool else ()
    keys = ((*path, key) for path, part in parts for key in (*properties_of(part), *required_of(part)))
    return list(dict.fromkeys(keys))


def _against_policy(
    old: ToolDefinition | None, new: ToolDefinition, policy: ResolvedPolicy
) -> Iterator[ToolChange]:
    tools = tools_options(policy)
    if old is None and tools.standing(new.name) == "deny":
        denied = first_match(tools.deny, new.name)
        line = policy.line("tools", "allow") if denied is None else policy.line("tools", "deny", denied)
        yield ToolChange(
            new.name, None, "forbidden", "is a new tool that the policy does not allow", line=line
        )
    options = policy.options("arguments", ArgumentsOptions) or ArgumentsOptions()
    forbidden = KeyNames(options.forbidden_keys if in_scope(options.tools, new.name) else ())
    egress = EgressCheck(policy)
    is_unwatched = "egress" not in policy.settings or not in_scope(egress.options.tools, new.name)
    known = set(_arguments(old))
    for path in (path for path in _arguments(new) if path not in known):
        key, name = str(path[-1]), path_text(path)
        if entry := forbidden.entry_for(key):
            line = policy.line("arguments", "forbidden_keys", entry)
            yield ToolChange(
                new.name, name, "forbidden", "is a new argument that the policy forbids", line=line
            )
        elif is_unwatched and egress.is_address_key(key):
            yield ToolChange(
                new.name, name, "unchecked", "can hold an address, and egress does not cover this tool"
            )
