"""`paths`, for review. Deny lists compare as the sets of paths that they match."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape
from typing import Self

from replaygate.checks.selection import KeyNames, optional_keys
from replaygate.inspectors.paths import WILDCARD, PathGlob, Segments, as_text, is_inside, normalise
from replaygate.inspectors.protected_paths import ProtectedPath
from replaygate.inspectors.shell.phrases import Phrase
from replaygate.inspectors.toolnames import restricts
from replaygate.inspectors.tree import flatten
from replaygate.model.trace import Trace
from replaygate.policy.sections import PathsOptions
from replaygate.review.base.scoped import KeyedSection, keys_lost
from replaygate.review.base.section import (
    Certainty,
    Entry,
    Gap,
    Note,
    Setting,
    calls_any,
    on_tools,
    once_per_trace,
)
from replaygate.review.examples import Example, calling
from replaygate.review.globsets import find_path, instance
from replaygate.review.sections.commands import CommandsSection
from replaygate.review.sections.forbidden import lines
from replaygate.review.wording import listed

_OUTSIDE = "~/notes.txt"
_ACCESS = {"no_read": "reading", "no_write": "writing"}


class PathsSection(KeyedSection[PathsOptions]):
    name = "paths"
    fields = PathsOptions.__struct_fields__
    absent = PathsOptions(tools=())
    noun = "path"

    @cached_property
    def _root(self) -> Segments:
        return () if self.options.root is None else normalise(self.options.root)

    @cached_property
    def _deny(self) -> list[PathGlob]:
        return [PathGlob(entry, self._root) for entry in dict.fromkeys(self.options.deny)]

    def _globs(self, key: str) -> list[PathGlob]:
        return [PathGlob(entry, self._root) for entry in dict.fromkeys(getattr(self.options, key))]

    @property
    def scope(self) -> Sequence[str]:
        return (
            super().scope if self.options.tools is None else [*self.options.tools, *self.options.write_tools]
        )

    def at_tool(self, glob: str) -> Setting:
        is_writer = glob in self.options.write_tools and glob not in (self.options.tools or ())
        return self.at("write_tools", glob) if is_writer else super().at_tool(glob)

    @cached_property
    def _commands(self) -> CommandsSection:
        return CommandsSection(self.policy)

    @property
    def violation(self) -> str:
        limits = [f"outside {self.options.root}"] if self._root else []
        limits += [f"in {listed(self.options.deny)}"] if self._deny else []
        for key, verb in _ACCESS.items():
            limits += [f"for {verb} in {listed(globs)}"] if (globs := getattr(self.options, key)) else []
        return f"with a path {' or '.join(limits) or 'that cannot be read'}"

    def violating_values(self) -> list[str]:
        globs = [*self._deny[:3], *self._globs("no_read")[:2], *self._globs("no_write")[:2]]
        return [*(as_text(_instance(glob.segments)) for glob in globs), _OUTSIDE]

    def ordinary_value(self) -> str:
        return "notes.txt"

    def gaps(self, other: Self) -> Iterator[Gap]:
        yield from super().gaps(other)
        if self._deny and self._commands.is_present and not other.is_present:
            examples = [each for path in self.violating_values() for each in self._in_command(path)]
            what = f"a command that names a path in {listed(self.options.deny)}"
            yield Gap(self.at(), what, examples, self.at("deny").covers)
        if other.is_present or self._commands.is_present:
            yield from (gap for key in _ACCESS for gap in self._access_gaps(key, other))
        if self._commands.is_present:
            yield from self._deletion_gaps(other)

    def _deletion_gaps(self, other: Self) -> Iterator[Gap]:
        kept = [ProtectedPath(entry, other._root) for entry in other.options.no_delete]
        for entry in dict.fromkeys(self.options.no_delete):
            segments = ProtectedPath(entry, self._root).segments
            is_literal = not WILDCARD.search(entry)
            if not any(
                each.segments == segments or (is_literal and each.is_lost_with(segments)) for each in kept
            ):
                setting, path = self.at("no_delete", entry), as_text(_instance(segments)) if segments else "*"
                examples = other._running([f"rm -r {path}", f"rm -r {shlex.quote(path)}"])
                yield Gap(setting, f"deleting {entry}", examples, setting.is_cited)

    def _reach_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        """Where the lists are applied, apart from `arguments` and the files of a command."""
        mine, theirs, explains = self.options, other.options, self.at().covers
        paths = self.violating_values()[:-1]
        scripts = [f"open({path!r})" for path in paths]
        for entry, key in _optional_keys_lost(mine, theirs) if paths else ():
            examples = [calling(tool, {key: path}) for path in paths]
            certainty: Certainty = "certain" if keys_lost([key], theirs.arguments) else "unknown"
            setting = self.at("optional_arguments", entry)
            yield Gap(setting, f"any path in the argument {key}", examples, explains, certainty)
        for entry, key in _optional_keys_lost(theirs, mine):
            for glob in (
                [*(mine.tools or ()), *mine.write_tools][:1] if keys_lost([key], mine.arguments) else ()
            ):
                what = f"a call of {glob} whose only path is in {key} (undecidable without this entry)"
                examples = [calling(self.tool_in([glob]), {key: other.ordinary_value()})]
                yield Gap(self.at("optional_arguments", entry), what, examples, self.at("arguments").is_cited)
        for key in keys_lost(mine.code_arguments, theirs.code_arguments) if paths or mine.no_delete else ():
            examples = [calling(tool, {key: script}) for script in scripts]
            yield Gap(
                self.at("code_arguments", key), f"any file in the script under {key}", examples, explains
            )
        if mine.inline_code and not theirs.inline_code and self._commands.is_present:
            examples = other._running([f"python -c {shlex.quote(script)}" for script in scripts])
            yield Gap(self.at("inline_code"), "any file in an inline script", examples, explains)

    def _ignored_gaps(self, other: Self) -> Iterator[Gap]:
        mine, theirs, explains = self.options, other.options, self.at().covers
        paths = [as_text(_instance(glob.segments)) for key in _ACCESS for glob in self._globs(key)[:1]]
        for glob, tool in self.lost_tools(other, theirs.ignore_tools, mine.ignore_tools, self.scope).items():
            if paths or restricts(mine.write_tools, tool):
                setting, examples = self.at("ignore_tools", glob), self.calls_with(tool, paths)
                yield Gap(setting, f"a call of {glob} with any path", examples, on_tools(explains, [glob]))
        if not paths or not self._commands.is_present:
            return
        ignored = list(map(Phrase, mine.ignore_commands))
        for phrase in map(Phrase, dict.fromkeys(theirs.ignore_commands)):
            if not any(each.covers(phrase) for each in ignored):
                examples = other._running([f"{line} {path}" for line in lines(phrase)[:4] for path in paths])
                what = f"the command {phrase.entry} on any file"
                yield Gap(self.at("ignore_commands", phrase.entry), what, examples, explains)
        for option in sorted(set(theirs.ignore_options) - set(mine.ignore_options)):
            examples = other._running([f"program {option} {path}" for path in paths])
            yield Gap(self.at("ignore_options", option), f"any file after {option}", examples, explains)

    def _access_gaps(self, key: str, other: Self) -> Iterator[Gap]:
        theirs = [*other._deny, *other._globs(key)]
        kept = [spelling for glob in theirs for spelling in glob.spellings]
        writers = other.options.write_tools
        tool = (
            other.callable_tool(writers)
            if key == "no_write"
            else other.callable_tool(other.scope, outside=writers)
        )
        for glob in self._globs(key):
            setting = self.at(key, glob.entry)
            if (lost := find_path([glob.spellings], kept)) is not None:
                paths = [as_text(_instance(glob.segments)), as_text(lost)]
                examples = self.calls_with(tool, paths) if tool else []
                examples += [
                    each for path in paths for each in other._in_command(path, writes=key == "no_write")
                ]
                yield Gap(
                    setting, f"{_ACCESS[key]} a path that matches {glob.entry}", examples, setting.is_cited
                )
            elif self._commands.is_present and (wildcards := _lost_wildcard(glob, theirs)):
                examples = other._in_command(as_text(wildcards), quote=False, writes=key == "no_write")
                what = f"{_ACCESS[key]} through a shell wildcard that can expand to {glob.entry}"
                yield Gap(setting, what, examples, setting.is_cited)

    def _writer_gaps(self, other: Self) -> Iterator[Gap]:
        """A tool that joins `write_tools` escapes `no_read`, and one that leaves it escapes `no_write`."""
        mine, theirs = self.options.write_tools, other.options.write_tools
        for glob, tool in self.lost_tools(other, mine, theirs, other.scope).items():
            what = f"a call of {glob} that writes in {listed(self.options.no_write)}"
            what = (
                what if self.options.no_write else f"a call of {glob} with no path (undecidable for a writer)"
            )
            if self.options.no_write or other.options.tools is None:
                examples = [*self.violating_calls(tool), calling(tool)]
                yield Gap(self.at("write_tools", glob), what, examples, on_tools(self.at().covers, [glob]))
        for glob, tool in (
            self.lost_tools(other, theirs, mine, self.scope).items() if self.options.no_read else ()
        ):
            what = f"a call of {glob} with a path in {listed(self.options.no_read)}"
            explains = on_tools(self.at("no_read").covers, [glob])
            yield Gap(self.at("write_tools", glob), what, self.violating_calls(tool), explains)
        for key in (
            keys_lost(other.options.arguments, self.options.arguments) if not self.options.tools else ()
        ):
            for glob in mine[:1]:
                what = (
                    f"a call of {listed(mine)} whose only path is in {key} (undecidable without this entry)"
                )
                examples = [calling(self.tool_in([glob]), {key: other.ordinary_value()})]
                yield Gap(self.at("arguments", key), what, examples, self.at("arguments").is_cited)

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        yield from self.argument_gaps(other, tool)
        yield from self._root_gaps(other, tool)
        yield from self._writer_gaps(other)
        yield from self._reach_gaps(other, tool)
        yield from self._ignored_gaps(other)
        kept = [spelling for glob in other._deny for spelling in glob.spellings]
        for glob in self._deny:
            if not set(glob.spellings) <= set(kept):
                yield from self._deny_gaps(glob, kept, other, tool)

    def _root_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs, setting = self._root, other._root, self.at("root")
        if mine == theirs:
            return
        if mine and not is_inside(theirs, mine):
            paths = [as_text((*theirs, "notes.txt")), _OUTSIDE] if theirs else [_OUTSIDE]
            what = f"a path outside {self.options.root}"
            yield Gap(setting, what, self.calls_with(tool, paths), setting.is_cited)
        elif moved := [
            glob for key in ("deny", *_ACCESS) for glob in self._globs(key) if _depends_on_start(glob, mine)
        ]:
            # The root is also where relative paths start, so one text can name two files.
            denied = (_instance(glob.segments) for glob in moved[:3])
            absolute = (path for path in denied if path[:1] == mine[:1] == ("/",))
            paths = [posixpath.relpath(as_text(path), as_text(mine)) for path in absolute]
            what = f"a relative path that misses {listed(glob.entry for glob in moved)} from the new root"
            yield Gap(setting, what, self._naming(paths, tool, other), self.at().covers, "unknown")

    def _deny_gaps(self, glob: PathGlob, kept: list[Segments], other: Self, tool: str) -> Iterator[Gap]:
        setting = self.at("deny", glob.entry)
        inside = find_path([glob.spellings, [other._everything_inside]], kept)
        # The root does not bind the files that a command names.
        lost = inside or (find_path([glob.spellings], kept) if self._commands.is_present else None)
        if lost is not None:
            examples = self._naming([as_text(_instance(glob.segments)), as_text(lost)], tool, other)
            is_kept = find_path([[glob.segments[:-1]]], kept) is None and "*" not in glob.entry
            what = f"a path {'under' if is_kept else 'that matches'} {glob.entry}"
        elif self._commands.is_present and (wildcards := _lost_wildcard(glob, other._deny)):
            examples = other._in_command(as_text(wildcards), quote=False)
            what = f"a shell wildcard that can expand to {glob.entry}"
        else:
            return
        yield Gap(setting, what, examples, setting.is_cited)

    def _naming(self, paths: list[str], tool: str, other: Self) -> list[Example]:
        return self.calls_with(tool, paths) + [each for path in paths for each in other._in_command(path)]

    @property
    def _everything_inside(self) -> Segments:
        return (*map(escape, self._root), "**")

    def _in_command(self, path: str, *, quote: bool = True, writes: bool = False) -> list[Example]:
        commands = self._commands
        word = shlex.quote(path) if quote and path[0] != "~" else path
        program, operator = ("touch", ">") if writes else ("cat", "<")
        return self._running([f"{program} {word}", f"{commands.ordinary_value()} {operator} {word}"])

    def _running(self, commands: list[str]) -> list[Example]:
        tool = self.callable_tool(self._commands.scope)
        return [] if tool is None else self._commands.calls_with(tool, commands)

    def dead_entries(self) -> Iterator[Note]:
        yield from super().dead_entries()
        for glob in self._deny if self._root and not self._commands.is_present else ():
            if find_path([glob.spellings, [self._everything_inside]], ()) is None:
                yield Note(self.at("deny", glob.entry), "lies outside paths.root, which stops it first")
        if self.options.no_write and self.options.arguments and not self.options.write_tools:
            yield Note(
                self.at("no_write"), "stops no tool's path argument, as paths.write_tools lists no tool"
            )
        if self.options.no_delete and not self._commands.is_present and not self.options.code_arguments:
            yield Note(self.at("no_delete"), "stops nothing, as the policy has no commands section")
        for writer in self.options.write_tools:
            if self.callable_tool([writer]) is None:
                yield Note(self.at("write_tools", writer), "names no tool that the policy allows")

    def entries(self) -> Iterator[Entry]:
        names_path = once_per_trace(self._names_path)
        if self._root:
            yield Entry(self.at("root"), names_path, self.at("root").is_cited)
        commands_in = self._commands.commands_in
        for setting in (self.at(key, glob.entry) for key in ("deny", *_ACCESS) for glob in self._globs(key)):
            yield Entry(setting, lambda each: names_path(each) or bool(commands_in(each)), setting.is_cited)
        for setting in (self.at("no_delete", entry) for entry in dict.fromkeys(self.options.no_delete)):
            yield Entry(setting, lambda each: bool(commands_in(each)), setting.is_cited)
        for glob in self.options.write_tools:
            yield Entry(self.at("write_tools", glob), calls_any([glob]))

    def _names_path(self, trace: Trace) -> bool:
        names = KeyNames(self.options.arguments)
        return any(names.any_in(flatten(call.arguments).keys) for call in self.calls_in(trace))


def _optional_keys_lost(mine: PathsOptions, theirs: PathsOptions) -> Iterator[tuple[str, str]]:
    """Each entry of mine that takes a key which theirs do not, with such a key."""
    my_keys, their_keys = optional_keys(mine), optional_keys(theirs)
    for entry in dict.fromkeys(mine.optional_arguments):
        if not their_keys.entry_for(entry):
            yield entry, entry.replace("*", "my_")
    for key in dict.fromkeys(option.lstrip("-") for option in theirs.ignore_options):
        if "*" in (entry := my_keys.entry_for(key) or "") and not their_keys.entry_for(key):
            yield entry, key


def _depends_on_start(glob: PathGlob, root: Segments) -> bool:
    """Whether the root's own names can be part of a match. With no root, `..` stands where they would."""
    if len(root) == 1 and glob.segments[0] != "**":
        return True
    firsts = (next((name for name in each[1:] if name != "**"), "") for each in glob.spellings)
    return any(fnmatchcase(name, first) for first in firsts for name in root or ("..",))


def _lost_wildcard(glob: PathGlob, kept: list[PathGlob]) -> Segments | None:
    """A shell wildcard that the glob stops and `kept` do not. Only a literal name in an entry stops one."""
    path = _instance(glob.segments)
    wildcards = (
        (*path[:index], wildcard, *path[index + 1 :])
        for index, name in enumerate(path)
        for cut in range(len(name) + 1)
        for wildcard in (f"{name[:cut]}*", f"{name[:2]}*{name[cut:]}", f"*{name[cut:]}")
    )
    stopped = (each for each in wildcards if glob.matches(each, expands=True))
    return next((each for each in stopped if not any(k.matches(each, expands=True) for k in kept)), None)


def _instance(glob: Segments) -> Segments:
    """A readable path that the glob is likely to match."""
    return tuple(instance(name) for name in glob if name != "**") or ("example",)
