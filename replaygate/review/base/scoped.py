"""What the sections share that apply to some tools, and those that also name the arguments to read."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import ClassVar, Self

from msgspec.structs import replace

from replaygate.checks.selection import KeyNames
from replaygate.inspectors.globs import in_scope
from replaygate.model.trace import JsonObject, Trace
from replaygate.model.verdict import Finding
from replaygate.review.base.section import FindingFilter, Gap, Note, Section, on_tools, scope_of
from replaygate.review.examples import Example, ExampleCall, calling
from replaygate.review.wording import listed, tool_words


class ScopedSection(Section):
    @property
    def listed_tools(self) -> Sequence[str] | None:
        """None for all tools, and empty when the policy lacks the section."""
        tools: Sequence[str] | None = self.policy.settings.get(self.name, {"tools": ()}).get("tools")
        return tools

    @property
    def scope(self) -> Sequence[str]:
        return scope_of(self.listed_tools)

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
            setting = self.at("tools", None if self.listed_tools is None else glob)
            yield Gap(
                setting if other.is_present else self.at(),
                f"a call of {listed(starmap(tool_words, part.items()))} {self.violation}",
                self.violating_calls(tool),
                on_tools(self.at().covers, list(part), other.scope),
            )

    def dead_entries(self) -> Iterator[Note]:
        yield from self.dead_tools(self.listed_tools)
        if self.is_present and not self.scope:
            yield Note(self.at("tools"), "is empty, so the section applies to no tool")


class KeyedSection(ScopedSection):
    """Where it lists `tools`, a call with none of its `arguments` is undecidable, and so is stopped."""

    noun: ClassVar[str]

    @property
    def keys(self) -> Sequence[str]:
        keys: Sequence[str] = self.policy.settings.get(self.name, {}).get("arguments", ())
        return keys

    def violating_values(self) -> list[str]:
        raise NotImplementedError

    def ordinary_value(self) -> str:
        raise NotImplementedError

    def violating_calls(self, tool: str) -> list[Example]:
        return self.calls_with(tool, self.violating_values())

    def calls_with(self, tool: str, values: Sequence[str]) -> list[Example]:
        return [calling(tool, {key: value}) for key in self.keys[:1] for value in values]

    def argument_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        for key in keys_lost(self.keys, other.keys):
            examples = [calling(tool, {key: value}) for value in self.violating_values()]
            what = f"any {self.noun} in the argument {key}"
            yield Gap(self.at("arguments", key), what, examples, self._is_under(key))
        if not self.listed_tools:
            return
        is_undecidable = on_tools(self.at("arguments").is_cited, other.scope)
        if other.listed_tools is None:
            what = f"a call of {listed(self.scope)} with none of the arguments {listed(self.keys)}"
            yield Gap(
                self.at("tools"),
                f"{what} (undecidable where tools are listed)",
                [calling(tool)],
                is_undecidable,
            )
            return
        for key in keys_lost(other.keys, self.keys):
            what = f"a call of {listed(self.scope)} whose only {self.noun} is in {key}"
            examples = [calling(tool, {key: other.ordinary_value()})]
            yield Gap(
                self.at("arguments", key),
                f"{what} (undecidable without this entry)",
                examples,
                is_undecidable,
            )

    def _is_under(self, key: str) -> FindingFilter:
        is_own, names = self.at().covers, KeyNames([key])

        def explains(found: Finding, trace: Trace) -> bool:
            steps = (found.argument or "").replace("[", ".").split(".")
            return is_own(found, trace) and any(map(names.entry_for, steps))

        return explains

    def make_valid(self, example: Example) -> Example:
        return example.with_calls(
            replace(call, arguments=self._with_required_key(call)) for call in example.calls
        )

    def _with_required_key(self, call: ExampleCall) -> JsonObject:
        is_demanded = self.listed_tools is not None and in_scope(self.listed_tools, call.name)
        if not is_demanded or KeyNames(self.keys).any_in(set(call.arguments)):
            return call.arguments
        return call.arguments | dict.fromkeys(self.keys[:1], self.ordinary_value())


def keys_lost(mine: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Those of my key names that match some key which theirs do not."""
    names = KeyNames(theirs)
    return [key for key in dict.fromkeys(mine) if names.entry_for(key) is None]
