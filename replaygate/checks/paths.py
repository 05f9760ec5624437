"""`paths`: which files a call may name, read and write."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property, partial

from msgspec.structs import replace

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.checks.forbidden import phrases
from replaygate.checks.scripts import Scripts
from replaygate.checks.selection import KeyNames, items_of, lacks_arguments, optional_keys
from replaygate.inspectors import paths
from replaygate.inspectors.inline_code import named_files
from replaygate.inspectors.patches import is_patch, patched_files
from replaygate.inspectors.paths import PathGlobs, Segments, normalise
from replaygate.inspectors.possible_paths import possible_paths
from replaygate.inspectors.protected_paths import ProtectedPath, spellings
from replaygate.inspectors.shell import Script
from replaygate.inspectors.shell.access import (
    file_uses,
    may_use_unlisted,
    with_piped_actions,
    without_options,
)
from replaygate.inspectors.shell.deletions import deletions
from replaygate.inspectors.shell.interpreters import inline_code
from replaygate.inspectors.shell.phrases import Phrases
from replaygate.inspectors.shell.scope import Scope
from replaygate.inspectors.toolnames import Tool, restricts, without_other_name
from replaygate.inspectors.tree import Leaves
from replaygate.model.trace import Call, Json
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.sections import PathsOptions

# Where apply_patch takes its text. Under another key, such as `content`, a patch is only data.
_PATCH_KEYS = ("input", "patch", "command")
_VERBS = {"no_read": "read", "no_write": "written"}


class PathsCheck(Check):
    def prepare(self) -> None:
        self.options = options = self.policy.paths or PathsOptions()
        self._names = KeyNames(options.arguments)
        self._scripts = Scripts(self.policy)
        self._root = () if options.root is None else normalise(options.root)
        self._deny = PathGlobs(options.deny, self._root)
        self._no_read = PathGlobs(options.no_read, self._root)
        is_same = options.no_write == options.no_read
        self._no_write = self._no_read if is_same else PathGlobs(options.no_write, self._root)
        self._writes_cover_reads = set(options.no_read) <= set(options.no_write)
        self._no_delete = [ProtectedPath(entry, self._root) for entry in options.no_delete]
        self._optional, self._code = optional_keys(options), KeyNames(options.code_arguments)
        self._ignored_options = frozenset(options.ignore_options)
        ignored = phrases(options.ignore_commands, self.note_mistake, "paths", "ignore_commands")
        self._ignored_commands = Phrases(ignored)
        if options.root is not None and (not paths.is_absolute(self._root) or self._root[0].startswith("~")):
            self.note_mistake("paths.root must be an absolute path, such as /workspace", "paths", "root")
        only_for_commands = options.root is None and options.tools is None and self.policy.commands
        if not (options.arguments or (only_for_commands and not options.write_tools) or self.policy.mistakes):
            self.note_mistake("paths needs `arguments`: the keys that hold a path, such as [path]", "paths")

    @cached_property
    def _on_windows(self) -> "PathsCheck":
        """The same check, with lists that compare as Windows does."""
        from replaygate.inspectors.shell.windows.globs import WindowsGlobs

        check, lists = copy(self), (self.options.deny, self.options.no_read, self.options.no_write)
        check._deny, check._no_read, check._no_write = (WindowsGlobs(each, self._root) for each in lists)
        return check

    def for_tool(self, tool: Tool) -> CallCheck | None:
        options = self.options
        writes = restricts(options.write_tools, tool)
        in_arguments = writes or restricts(options.tools, tool)
        has_lists = bool(self._deny or self._no_read or self._no_write or self._no_delete)
        in_commands = has_lists and self._scripts.apply_to(tool)
        mode = "" if restricts(options.ignore_tools, without_other_name(tool)) else "w" if writes else "r"
        return partial(self._judge, in_arguments, in_commands, mode) if in_arguments or in_commands else None

    def _judge(
        self, in_arguments: bool, in_commands: bool, mode: str, call: Call, leaves: Leaves
    ) -> list[Finding]:
        found = list(self._in_arguments(call, leaves, mode)) if in_arguments else []
        scripts = self._scripts.in_call(call, leaves) if in_commands else ()
        if in_arguments and not scripts:
            found += self._in_other_arguments(call, leaves, mode)
        for argument, script in scripts:
            found += (self._on_windows if script.ignores_case else self)._of_script(call, argument, script)
        return found

    def _of_script(self, call: Call, argument: str, script: Script) -> list[Finding]:
        found: list[Finding] = []
        if self._no_read or self._no_write:
            found += self._in_script(call, argument, script)
        if self._no_delete:
            for program, file in deletions(script):
                found += (_by(program, each) for each in self._deleted(call, argument, file))
        if self.options.inline_code:
            for command in (*script.commands, *(each for _, each in script.unnamed)):
                for code in inline_code(command):
                    found += (
                        _by(command.program, each)
                        for each in self._in_code(call, argument, code, command.folder)
                    )
        for file in script.files if self._deny else ():
            denied = self._denied(call, argument, normalise(file, self._root), expands=True)
            if not denied and self._root and ".." in file:  # A shell may climb from another folder.
                denied = self._denied(call, argument, normalise(file), expands=True)
            for program in script.programs_using(file) if denied else ():
                found += (_by(program, each) for each in denied)
        return found

    def _may_be_listed(self, file: str) -> bool:
        """False only if no use of the file breaks `no_read` or `no_write`."""
        path = normalise(file, self._root)
        for each in (self._no_write,) if self._writes_cover_reads else (self._no_read, self._no_write):
            if each.first_match(path, expands=True) or each.first_under(path):
                return True
        return ".." in file

    def _in_script(self, call: Call, argument: str, script: Script) -> Iterator[Finding]:
        matters = self._may_be_listed
        if any(map(matters, script.files)):
            commands = with_piped_actions(script.commands)
        elif any(may_use_unlisted(each, matters) for each in script.commands):
            commands = [
                each for each in with_piped_actions(script.commands) if may_use_unlisted(each, matters)
            ]
        else:
            return
        commands = [
            without_options(command, self._ignored_options) if self._ignored_options else command
            for command in commands
            if not self._ignored_commands.matching(command)
        ]
        for program, (file, mode, is_recursive) in dict.fromkeys(file_uses(script, commands)):
            # A shell may climb from another folder.
            for path in [normalise(file, self._root), *([normalise(file)] if ".." in file else [])]:
                if self._denied(call, argument, path, expands=True):
                    break
                if found := self._misused(
                    call, argument, path, mode, expands=True, is_recursive=is_recursive
                ):
                    yield _by(program, found)
                    break

    def _deleted(self, call: Call, argument: str, file: str) -> list[Finding]:
        path = normalise(file, self._root)
        spelt = spellings(path)
        for place in self._no_delete:
            if any(map(place.is_lost_with, spelt)):
                why = f"would be deleted, but paths.no_delete keeps `{place.entry}`"
                line = self.policy.line("paths", "no_delete", place.entry)
                return [_not_allowed(call, argument, path, why, line)]
        return []

    def _in_code(self, call: Call, argument: str, code: str, folder: str = "") -> Iterator[Finding]:
        for name, use in dict.fromkeys(named_files(code)):
            file = Scope({}, folder).resolved(name)
            if use == "deleted":
                yield from self._deleted(call, argument, file)
            else:
                yield from self._used(call, argument, normalise(file, self._root), "r")

    def _in_other_arguments(self, call: Call, leaves: Leaves, mode: str) -> Iterator[Finding]:
        for node in self._optional.in_call(call, leaves):
            for item in items_of(node):
                for path in possible_paths(item.value) if type(item.value) is str else ():
                    yield from self._used(call, item.path, normalise(path, self._root), mode, expands=True)
        for node in self._code.in_call(call, leaves):
            if type(node.value) is str:
                yield from self._in_code(call, node.path, node.value)

    def _used(
        self, call: Call, argument: str, path: Segments, mode: str, *, expands: bool = False
    ) -> list[Finding]:
        is_on_drive = self._scripts.options.windows is not None and bool(path) and path[0].endswith(":")
        check = self._on_windows if is_on_drive else self
        if denied := check._denied(call, argument, path, expands=expands):
            return denied
        found = check._misused(call, argument, path, mode, expands=expands)
        return [found] if found else []

    def _misused(
        self,
        call: Call,
        argument: str,
        path: Segments,
        mode: str,
        *,
        expands: bool,
        is_recursive: bool = False,
    ) -> Finding | None:
        for letter, key, globs in (("r", "no_read", self._no_read), ("w", "no_write", self._no_write)):
            if letter not in mode:
                continue
            glob = match = globs.first_match(path, expands=expands)
            if not match and is_recursive:
                glob = globs.first_under(path)
            if glob:
                why = f"{'matches' if match else 'holds'} {glob.entry}, which may not be {_VERBS[key]}"
                return _not_allowed(call, argument, path, why, self.policy.line("paths", key, glob.entry))
        return None

    def _in_arguments(self, call: Call, leaves: Leaves, mode: str) -> Iterator[Finding]:
        named = self._named(call, leaves)
        needs_path = mode == "w" or self.options.tools is not None
        if named is None and needs_path and not self._optional.any_in(leaves.keys):
            yield lacks_arguments(call, self._names, self.policy.line("paths", "arguments"))
        for argument, value, is_patched in named or ():
            if type(value) is not str or "\0" in value:
                line = self.policy.line("paths", "arguments")
                yield undecidable(call, "the path is not plain text", line, argument=argument)
                continue
            path = normalise(value, self._root)
            if self._root and not paths.is_inside(path, self._root):
                line = self.policy.line("paths", "root")
                yield _not_allowed(call, argument, path, f"is outside {self.options.root}", line)
            elif paths.climbs_part_way(value, self._root):
                line = self.policy.line("paths", "root")
                yield _not_allowed(call, argument, normalise(value), f"leaves {self.options.root}", line)
            else:
                yield from self._used(call, argument, path, "w" if is_patched else mode)

    def _named(self, call: Call, leaves: Leaves) -> list[tuple[str, Json, bool]] | None:
        """Each path with its argument, and whether a patch names it. None if there is no argument."""
        nodes = self._names.in_call(call, leaves)
        values = [(item.path, item.value) for node in nodes for item in items_of(node)]
        patches = [(key, call.arguments[key]) for key in _PATCH_KEYS if is_patch(call.arguments.get(key))]
        if not nodes and not patches:
            return None
        return [
            (argument, path, is_patch(value))
            for argument, value in values + patches
            for path in (patched_files(value) if is_patch(value) else [value])
        ]

    def _denied(self, call: Call, argument: str, path: Segments, *, expands: bool = False) -> list[Finding]:
        if glob := self._deny.first_match(path, expands=expands):
            line = self.policy.line("paths", "deny", glob.entry)
            return [_not_allowed(call, argument, path, f"matches the denied {glob.entry}", line)]
        return []


def _by(program: str, found: Finding) -> Finding:
    return replace(found, manner=f"{found.manner} by {program}")


def _not_allowed(call: Call, argument: str, path: Segments, why: str, line: PolicyLine) -> Finding:
    text = paths.as_text(path)
    details = {"argument": argument, "thing": text, "manner": line.entry}
    return finding("path_not_allowed", call.name, f"{text} {why}.", call, line, **details)
