"""The changes between a stack at a git ref and the stack now, and the stack with only some of them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, field, to_builtins
from msgspec.structs import replace

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import as_json
from replaygate.locations import Location
from replaygate.model.trace import Json, JsonObject
from replaygate.record.checkout import Checkout
from replaygate.record.diagnose.change import Change, Excerpt, Kind
from replaygate.record.diagnose.hunks import Hunk, hunks_between, patched, renames_among
from replaygate.record.diagnose.tool_lists import as_lines, entries_by_name, in_order
from replaygate.stack.loading import Stack, prompt_in, read_settings, tools_in

# These change as one, so that no key is ever sent to the other stack's server.
_ROUTE = ("provider", "base_url", "api", "api_key_env", "headers", "command", "python", "agent")
_OWN_SETTINGS = ("max_steps", "interpreter", "deps", "run_tools")
_ABSENT = object()


class _Mixture(Struct):
    """The base, to which each chosen change adds itself."""

    settings: JsonObject
    params: JsonObject
    tools: dict[str, Json]
    has_new_order: bool = False
    prompt_hunks: list[Hunk] = field(default_factory=list)
    file_hunks: defaultdict[str, list[Hunk]] = field(default_factory=lambda: defaultdict(list))
    whole_files: set[str] = field(default_factory=set)
    renamed_files: set[str] = field(default_factory=set)

    def add_prompt_hunk(self, hunk: Hunk) -> None:
        self.prompt_hunks.append(hunk)

    def take_tool(self, name: str, source: JsonObject) -> None:
        _take(self.tools, name, source)

    def reorder_tools(self) -> None:
        self.has_new_order = True

    def take_param(self, name: str, source: JsonObject) -> None:
        _take(self.params, name, source)

    def set_settings(self, values: JsonObject) -> None:
        self.settings |= values

    def add_file_hunk(self, name: str, hunk: Hunk) -> None:
        self.file_hunks[name].append(hunk)

    def replace_file(self, name: str) -> None:
        self.whole_files.add(name)

    def rename_file(self, name: str) -> None:
        self.renamed_files.add(name)


class _Version(Struct, frozen=True):
    data: bytes | None
    """None if there is no such file."""
    is_link: bool = False

    @property
    def is_text(self) -> bool:
        return self.data is not None and not self.is_link and b"\0" not in self.data[:8000]


_Edit = tuple[Change, Callable[[_Mixture], object]]


class StackChanges:
    """`files` are those of the user's own agent to compare, named from the project's root."""

    def __init__(self, checkout: Checkout, base: Stack, now: Stack, files: Iterable[str] = ()) -> None:
        self._checkout, self._base, self._now = checkout, base, now
        self._settings_node, _ = read_settings(Location(now.file))
        self._old_tools, self._new_tools = (entries_by_name(each.tools_document) for each in (base, now))
        self._old_prompt = _content(checkout.locate(path)) if (path := _path(base, "system_prompt")) else b""
        own = [now.file, *(_path(each, key) for each in (base, now) for key in ("system_prompt", "tools"))]
        compared = {checkout.name_of(os.path.realpath(path)) for path in own if path}
        self._files = {name: self._versions(name) for name in files if name not in compared}
        self._old_names = _renames(self._files)
        for name, old_name in self._old_names.items():
            self._files[name] = self._files.pop(old_name)[0], self._files[name][1]
        self._edits = [
            *self._prompt_edits(),
            *self._tool_edits(),
            *self._setting_edits(),
            *self._file_edits(),
        ]
        self.changes = [change for change, _ in self._edits]

    @property
    def files(self) -> list[str]:
        """The agent's files that have changed, where they really are."""
        return [os.path.abspath(change.file) for change in self.changes if change.kind == "file"]

    def stack_with(self, chosen: Collection[int]) -> Stack:
        """The base with these changes. It rewrites the copy, so only the latest result can be run."""
        base = self._base
        mixture = _Mixture({}, dict(base.settings.params), dict(self._old_tools))
        for index in sorted(chosen):
            self._edits[index][1](mixture)
        stack = replace(base, settings=replace(base.settings, params=mixture.params, **mixture.settings))
        prompt = patched(self._old_prompt, mixture.prompt_hunks)
        if mixture.prompt_hunks:
            text = prompt_in(prompt, self._now.file)
            stack = replace(stack, prompt=text if text or self._now.prompt is not None else None)
        if any(self.changes[index].kind in ("tool", "tool_order") for index in chosen):
            old, new = list(self._old_tools), list(self._new_tools)
            names = in_order(*((new, old) if mixture.has_new_order else (old, new)), mixture.tools)
            document = [mixture.tools[name] for name in names]
            tools = tools_in(document, self._now.file) if document or self._now.tools is not None else None
            stack = replace(stack, tools=tools, tools_document=document)
        stack = self._checkout.runnable(stack)
        if stack.copied_folder is not None:
            self._write_files(mixture, prompt, stack)
        return stack

    def _write_files(self, mixture: _Mixture, prompt: bytes, stack: Stack) -> None:
        versions = {}
        for name, (old, new) in self._files.items():
            hunks = mixture.file_hunks[name]
            mixed = _Version(patched(old.data or b"", hunks)) if hunks else old
            versions[name] = new if name in mixture.whole_files else mixed
        for name, old_name in self._old_names.items():
            versions[old_name] = _Version(None)
            if name not in mixture.renamed_files:
                versions[name], versions[old_name] = versions[old_name], versions[name]
        # The agent may also read the stack's prompt and tools for itself.
        kinds = {change.kind for change in self.changes}
        for key, data, is_changed in (
            ("system_prompt", prompt, "prompt" in kinds),
            ("tools", as_lines(stack.tools_document or []), not kinds.isdisjoint(("tool", "tool_order"))),
        ):
            path = _path(self._now, key)
            is_moved = path != _path(self._base, key)
            if (
                path
                and (is_changed or is_moved)
                and (inner := self._checkout.name_of(os.path.realpath(path)))
            ):
                versions[inner] = _Version(data)
        # Removals come first, as a folder may have taken the place of a file.
        for name, version in sorted(versions.items(), key=lambda item: item[1].data is not None):
            self._checkout.write(name, version.data, is_link=version.is_link)

    def _prompt_edits(self) -> Iterator[_Edit]:
        if self._base.prompt == self._now.prompt:
            return
        path = _path(self._now, "system_prompt")
        file = path or _path(self._base, "system_prompt") or self._now.file
        texts = self._old_prompt, _content(path) if path else b""
        for hunk in hunks_between(*texts):
            yield _hunk_change("prompt", file, hunk, *texts), partial(_Mixture.add_prompt_hunk, hunk=hunk)

    def _tool_edits(self) -> Iterator[_Edit]:
        old, new = self._old_tools, self._new_tools
        path = _path(self._now, "tools")
        file = path or _path(self._base, "tools") or self._now.file
        text = _content(path).decode(errors="replace") if path else ""
        for name in old | new:
            if (before := as_lines(old.get(name))) != (after := as_lines(new.get(name))):
                hunks = hunks_between(before, after)
                removed = Excerpt(before, [line for hunk in hunks for line in hunk.old_lines])
                added = Excerpt(after, [line for hunk in hunks for line in hunk.new_lines])
                change = Change("tool", file, _line_of_tool(name, text), removed, added, name)
                yield change, partial(_Mixture.take_tool, name=name, source=new)
        was, now = [name for name in old if name in new], [name for name in new if name in old]
        if was != now:
            first = next(name for name, other in zip(now, was, strict=True) if name != other)
            removed, added = Excerpt.of(", ".join(was)), Excerpt.of(", ".join(now))
            change = Change("tool_order", file, _line_of_tool(first, text), removed, added)
            yield change, _Mixture.reorder_tools

    def _setting_edits(self) -> Iterator[_Edit]:
        old, new, file = self._base.settings, self._now.settings, self._now.file
        for name in old.params | new.params:
            removed, added = (_settings({name: each.params.get(name, _ABSENT)}) for each in (old, new))
            if removed != added:
                line = self._settings_node.nearest(("params", name)).line
                change = Change("parameter", file, line, removed, added, name)
                yield change, partial(_Mixture.take_param, name=name, source=new.params)
        # A model's name means nothing to another provider.
        linked = [("model", *_ROUTE)] if old.provider != new.provider else [("model",), _ROUTE]
        for group in (*linked, *((name,) for name in _OWN_SETTINGS)):
            values = {name: getattr(new, name) for name in group if getattr(old, name) != getattr(new, name)}
            if values:
                removed, added = (
                    _settings({name: getattr(each, name) or _ABSENT for name in values})
                    for each in (old, new)
                )
                line = self._settings_node.nearest((next(iter(values)),)).line
                change = Change(
                    "model" if "model" in values else "setting", file, line, removed, added, ", ".join(values)
                )
                yield change, partial(_Mixture.set_settings, values=values)

    def _file_edits(self) -> Iterator[_Edit]:
        for name, (old, new) in self._files.items():
            file = os.path.relpath(self._checkout.original / name)
            if name in self._old_names:
                was = os.path.relpath(self._checkout.original / self._old_names[name])
                change = Change("file", file, 1, Excerpt.of(was), Excerpt.of(file), "renamed file")
                yield change, partial(_Mixture.rename_file, name=name)
            if old.is_text and new.is_text:
                texts = old.data or b"", new.data or b""
                for hunk in hunks_between(*texts):
                    yield (
                        _hunk_change("file", file, hunk, *texts),
                        partial(_Mixture.add_file_hunk, name=name, hunk=hunk),
                    )
            elif old != new:
                what = (
                    "new file"
                    if old.data is None
                    else "deleted file"
                    if new.data is None
                    else "replaced file"
                )
                change = Change("file", file, 1, _whole(old), _whole(new), what)
                yield change, partial(_Mixture.replace_file, name=name)

    def _versions(self, name: str) -> tuple[_Version, _Version]:
        old = _Version(self._checkout.original_bytes(name), self._checkout.was_link(name))
        path = self._checkout.original / name
        if path.is_symlink():
            return old, _Version(os.fsencode(os.readlink(path)), is_link=True)
        return old, _Version(_content(str(path)) if path.is_file() else None)


def _renames(files: dict[str, tuple[_Version, _Version]]) -> dict[str, str]:
    deleted, added = {}, {}
    for name, (old, new) in files.items():
        if old.data and old.is_text and new.data is None:
            deleted[name] = old.data
        elif new.data and new.is_text and old.data is None:
            added[name] = new.data
    return renames_among(deleted, added)


def _path(stack: Stack, setting: str) -> str | None:
    given = getattr(stack.settings, setting)
    return None if given is None else Location(stack.file).sibling(given).path


def _content(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None


def _take(target: JsonObject, name: str, source: JsonObject) -> None:
    if name in source:
        target[name] = source[name]
    else:
        del target[name]


def _hunk_change(kind: Kind, file: str, hunk: Hunk, old: bytes, new: bytes) -> Change:
    return Change(kind, file, hunk.new_start + 1, Excerpt(old, hunk.old_lines), Excerpt(new, hunk.new_lines))


def _whole(version: _Version) -> Excerpt:
    if version.data is None:
        return Excerpt.of()
    if version.is_link:
        return Excerpt.of(f"(a link to {os.fsdecode(version.data)})")
    if version.is_text:
        return Excerpt.whole(version.data)
    return Excerpt.of(f"({len(version.data):,} binary bytes)")


def _settings(values: JsonObject) -> Excerpt:
    given = {name: to_builtins(value) for name, value in values.items() if value is not _ABSENT}
    return Excerpt.of(*(f"{name}: {as_json(value)}" for name, value in given.items()))


def _line_of_tool(name: str, text: str) -> int:
    """1 for a tool that is gone."""
    for before in (r"""name["']?\s*:\s*["']?""", r"\b"):
        if found := re.search(rf"{before}{re.escape(name)}(?![\w.-])", text):
            return text.count("\n", 0, found.end()) + 1
    return 1
