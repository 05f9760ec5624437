"""What the sections share that apply to some tools, and those that also name the arguments to read."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import starmap
from typing import ClassVar, Generic, Self, TypeVar

from msgspec.structs import replace

from replaygate.checks.selection import KeyNames
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import CommandsOptions, PathsOptions, ScopedOptions, SqlOptions
from replaygate.review.base.section import FindingFilter, Gap, Note, Section, Setting, on_tools, scope_of
from replaygate.review.examples import Example, ExampleCall, calling
from replaygate.review.wording import listed, tool_words

Options = TypeVar("Options", bound=ScopedOptions)
KeyedOptions = TypeVar("KeyedOptions", bound=PathsOptions | CommandsOptions | SqlOptions)


class ScopedSection(Section, Generic[Options]):
    absent: Options
    """Options that stop nothing, which stand in where a policy lacks the section."""

    @cached_property
    def options(self) -> Options:
        return getattr(self.policy, self.name) or self.absent

    def at_tool(self, glob: str) -> Setting:
        return self.at("tools", None if self.options.tools is None else glob)

    @property
    def scope(self) -> Sequence[str]:
        return scope_of(self.options.tools)

    def calls_in(self, trace: Trace) -> Iterator[Call]:
        return (call for call in trace.calls if restricts(self.options.tools, tool_of(call)))

    @property
    def violation(self) -> str:
        """What the section stops, to follow "a call of TOOL". Empty if it stops nothing."""
        raise NotImplementedError

    def violating_calls(self, tool: str) -> list[Example]:
        raise NotImplementedError

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        """Between two policies that both have the section. `tool` is for examples."""
        raise NotImplementedError

    def gaps(self, other: Self) -> Iterator[Gap]:
        yield from self.scope_gaps(other)
        if self.is_present and other.is_present:
            yield from self.inner_gaps(other, other.example_tool(self.scope, other.scope))

    def example_tool(self, *within: Sequence[str]) -> str:
        return self.callable_tool(*within) or self.callable_tool() or "example"

    def scope_gaps(self, other: Self) -> Iterator[Gap]:
        lost = self.lost_tools(other, self.scope, other.scope) if self.violation else {}
        # A section that goes is one change, however many tools it listed.
        for part in [{glob: tool} for glob, tool in lost.items()] if other.is_present or not lost else [lost]:
            glob, tool = next(iter(part.items()))
            setting = self.at_tool(glob) if other.is_present else self.at()
            what = f"a call of {listed(starmap(tool_words, part.items()))} {self.violation}"
            explains = on_tools(self.at().covers, list(part), other.scope)
            yield Gap(setting, what, self.violating_calls(tool), explains)

    def dead_tools(self) -> Iterator[Note]:
        for glob in self.options.tools or ():
            if self.callable_tool([glob]) is None:
                yield Note(self.at("tools", glob), "names no tool that the policy allows")

    def dead_entries(self) -> Iterator[Note]:
        yield from self.dead_tools()
        if self.is_present and not self.scope:
            yield Note(self.at("tools"), "is empty, so the section applies to no tool")


class KeyedSection(ScopedSection[KeyedOptions]):
    """Where it lists `tools`, a call with none of its `arguments` is undecidable, and so is stopped."""

    noun: ClassVar[str]

    def violating_values(self) -> list[str]:
        raise NotImplementedError

    def ordinary_value(self) -> str:
        raise NotImplementedError

    def violating_calls(self, tool: str) -> list[Example]:
        return self.calls_with(tool, self.violating_values())

    def calls_with(self, tool: str, values: Sequence[str]) -> list[Example]:
        return [calling(tool, {key: value}) for key in self.options.arguments[:1] for value in values]

    def argument_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs = self.options.arguments, other.options.arguments
        for key in keys_lost(mine, theirs):
            examples = [calling(tool, {key: value}) for value in self.violating_values()]
            what = f"any {self.noun} in the argument {key}"
            yield Gap(self.at("arguments", key), what, examples, self._is_under(key))
        if not self.options.tools:
            return
        call = f"a call of {listed(self.scope)}"
        explains = on_tools(self.at("arguments").is_cited, other.scope)
        if other.options.tools is None:
            what = f"{call} with none of the arguments {listed(mine)} (undecidable where tools are listed)"
            yield Gap(self.at("tools"), what, [calling(tool)], explains)
            return
        for key in keys_lost(theirs, mine):
            what = f"{call} whose only {self.noun} is in {key} (undecidable without this entry)"
            examples = [calling(tool, {key: other.ordinary_value()})]
            yield Gap(self.at("arguments", key), what, examples, explains)

    def _is_under(self, key: str) -> FindingFilter:
        is_own, names = self.at().covers, KeyNames([key])

        def explains(found: Finding, trace: Trace) -> bool:
            steps = (found.argument or "").replace("[", ".").split(".")
            return is_own(found, trace) and any(map(names.entry_for, steps))

        return explains

    def make_valid(self, example: Example) -> Example:
        return example.with_calls(map(self._with_required_key, example.calls))

    def _with_required_key(self, call: ExampleCall) -> ExampleCall:
        tools, keys = self.options.tools, self.options.arguments
        if not in_scope(tools or (), call.name) or KeyNames(keys).any_in(set(call.arguments)):
            return call
        return replace(call, arguments=call.arguments | dict.fromkeys(keys[:1], self.ordinary_value()))


def keys_lost(mine: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Those of my key names that match some key which theirs do not."""
    names = KeyNames(theirs)
    return [key for key in dict.fromkeys(mine) if names.entry_for(key) is None]
