"""`arguments`, for review."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from replaygate.checks.selection import KeyNames
from replaygate.inspectors.globs import in_scope
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import PolicyLine
from replaygate.policy.sections import ArgumentsOptions
from replaygate.review.base.scoped import ScopedSection, keys_lost
from replaygate.review.base.section import Entry, Gap, Setting, calls_any, on_tools
from replaygate.review.examples import Example, calling
from replaygate.review.schemas.changes import schema_changes
from replaygate.review.schemas.trees import inlined, sample_of
from replaygate.review.wording import listed
from replaygate.traces import load_tools


class ArgumentsSection(ScopedSection[ArgumentsOptions]):
    name = "arguments"
    fields = ("tools", "forbidden_keys", "schemas")
    absent = ArgumentsOptions(tools=())

    @cached_property
    def schemas(self) -> dict[str, JsonObject] | None:
        if self.options.schemas is None:
            return None
        return {tool.name: tool.parameters or {} for tool in load_tools(self.options.schemas[0]).tools}

    @property
    def violation(self) -> str:
        keys = self.options.forbidden_keys
        violations = [f"with a forbidden key ({listed(keys)})"] if keys else []
        return " or ".join(violations + ([] if self.schemas is None else ["that does not fit its schema"]))

    def violating_calls(self, tool: str) -> list[Example]:
        with_keys = [calling(tool, {key: "x"}) for key in self.options.forbidden_keys[:3]]
        return [*with_keys, calling(tool), calling(tool, {"unknown_argument": "x"})]

    def line(self, setting: Setting) -> PolicyLine | None:
        return super().line(self.at("schemas") if setting.key == "schemas" else setting)

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        for key in keys_lost(self.options.forbidden_keys, other.options.forbidden_keys):
            setting = self.at("forbidden_keys", key)
            yield Gap(setting, f"a call with the key {key}", [calling(tool, {key: "x"})], setting.is_cited)
        if self.schemas is None:
            return
        if other.schemas is None:
            examples = [calling(tool), calling(tool, {"unknown_argument": "x"})]
            examples += [calling(name) for name in self.schemas]
            what = "a call that does not fit its tool's schema"
            yield Gap(self.at("schemas"), what, examples, self.at("schemas").is_cited)
            return
        for name, schema in other.schemas.items():
            if in_scope(self.options.tools, name):
                yield from self._schema_gaps(name, self.schemas.get(name), schema)

    def _schema_gaps(self, tool: str, mine: JsonObject | None, theirs: JsonObject) -> Iterator[Gap]:
        setting, explains = self.at("schemas", tool), on_tools(self.at("schemas").is_cited, [tool])
        if mine is None:
            yield Gap(setting, f"a call of {tool}, given its definition", [calling(tool)], explains)
            return
        for change in schema_changes(mine, theirs):
            if change.admits is not None or change.kind == "unclassified":
                what = f"a call of {tool} with {change.admits or f'{change.argument}, whose {change.text}'}"
                samples = (sample_of(inlined(theirs), change.path, value) for value in change.values)
                examples = [calling(tool, sample) for sample in samples if isinstance(sample, dict)]
                is_unknown = change.kind == "unclassified"
                yield Gap(setting, what, examples, explains, "unknown" if is_unknown else "certain")

    def make_valid(self, example: Example) -> Example:
        filled = (replace(c, arguments=self._required(c.name) | c.arguments) for c in example.calls)
        return example.with_calls(filled)

    def _required(self, tool: str) -> JsonObject:
        sample = sample_of(inlined((self.schemas or {}).get(tool, {})))
        return sample if isinstance(sample, dict) and in_scope(self.options.tools, tool) else {}

    def entries(self) -> Iterator[Entry]:
        is_reached = calls_any(self.options.tools)
        names = KeyNames(self.options.forbidden_keys)
        for key in dict.fromkeys(names.entry_for(key) or key for key in names.entries):
            yield Entry(self.at("forbidden_keys", key), is_reached, self.at("forbidden_keys", key).is_cited)
        if self.schemas is not None:
            yield Entry(self.at("schemas"), is_reached, self.at("schemas").is_cited)
