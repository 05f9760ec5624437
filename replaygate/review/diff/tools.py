"""Compares two sets of tool definitions, and holds what is new against a policy."""

import hashlib
from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from replaygate.checks.egress import EgressCheck
from replaygate.checks.selection import KeyNames
from replaygate.errors import InputError
from replaygate.inspectors.globs import first_match, in_scope
from replaygate.inspectors.tree import canonical
from replaygate.locations import Location
from replaygate.model.trace import ToolDefinition
from replaygate.model.verdict import PolicyLine
from replaygate.policy.loading import read_json_file
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.schemas import trees
from replaygate.review.schemas.changes import schema_changes
from replaygate.review.wording import listed
from replaygate.traces import load_tools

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
    loaded = load_tools(read_json_file(location))
    if loaded.mistakes:
        raise InputError(str(location), None, loaded.mistakes[0])
    tools = {tool.name: tool for tool in loaded.tools}
    # A provider's own tools, such as web search, can leak data too. Their settings compare as a description.
    for name, settings in loaded.built_ins:
        tool = tools.get(name, ToolDefinition(name))
        tools[name] = replace(tool, description=f"{tool.description}\n\n{canonical(settings)}".strip())
    return tools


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
    arguments = listed(map(trees.path_text, _arguments(tool)), limit=40)
    text = f"tool added, with {f'the arguments {arguments}' if arguments else 'no arguments'}"
    wording = f"{tool.description}\n\n{trees.descriptions_in(trees.inlined(tool.parameters or {}))}".strip()
    return ToolChange(tool.name, None, "added", text, ("", wording))


def _edits(old: ToolDefinition, new: ToolDefinition) -> Iterator[ToolChange]:
    if old.description != new.description:
        wording = old.description, new.description
        yield ToolChange(new.name, None, "reworded", "description rewritten", wording)
    for change in schema_changes(old.parameters or {}, new.parameters or {}):
        argument = trees.path_text(change.path) or None
        yield ToolChange(new.name, argument, change.kind, change.text, change.wording)


def _arguments(tool: ToolDefinition | None) -> list[trees.Path]:
    """Every key that the schema names, at any depth and in any alternative."""
    parts = trees.subschemas(trees.inlined(tool.parameters or {})) if tool else ()
    named = ((path, [*trees.properties_of(part), *trees.required_of(part)]) for path, part in parts)
    return list(dict.fromkeys((*path, key) for path, keys in named for key in keys))


def _against_policy(
    old: ToolDefinition | None, new: ToolDefinition, policy: ResolvedPolicy
) -> Iterator[ToolChange]:
    def forbidden(argument: str | None, text: str, *setting: str) -> ToolChange:
        return ToolChange(new.name, argument, "forbidden", text, line=policy.line(*setting))

    if old is None and policy.tools.standing(new.name) == "deny":
        denied = first_match(policy.tools.deny, new.name)
        setting = ("allow",) if denied is None else ("deny", denied)
        yield forbidden(None, "is a new tool that the policy does not allow", "tools", *setting)
    options = policy.arguments
    keys = KeyNames(options.forbidden_keys if options and in_scope(options.tools, new.name) else ())
    egress = EgressCheck(policy)
    is_unwatched = policy.egress is None or not in_scope(policy.egress.tools, new.name)
    known = set(_arguments(old))
    for path in (path for path in _arguments(new) if path not in known):
        key, name = str(path[-1]), trees.path_text(path)
        if entry := keys.entry_for(key):
            text = "is a new argument that the policy forbids"
            yield forbidden(name, text, "arguments", "forbidden_keys", entry)
        elif is_unwatched and egress.is_address_key(key):
            text = "can hold an address, and egress does not cover this tool"
            yield ToolChange(new.name, name, "unchecked", text)
