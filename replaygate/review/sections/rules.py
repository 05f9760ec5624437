"""`rules`, for review. Rules are paired by id, and a renamed rule by what it says."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain, islice, starmap
from typing import Self

from msgspec.structs import replace

from replaygate.inspectors.globs import in_scope
from replaygate.model.trace import Message, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import RuleOptions
from replaygate.review.base.section import Entry, Gap, Note, Section, calls_any, on_tools, scope_of
from replaygate.review.conditions import CONDITIONS, condition_of
from replaygate.review.examples import Example
from replaygate.review.globsets import find_name
from replaygate.review.wording import listed, tool_words


class RulesSection(Section):
    name = "rules"
    fields = ("id", "tools", "message", *CONDITIONS)

    @cached_property
    def rules(self) -> dict[str, RuleOptions]:
        return {rule.id: rule for rule in self.policy.rules}

    def _paired_rule(self, rule: RuleOptions, other: Self) -> RuleOptions | None:
        if rule.id in other.rules:
            return other.rules[rule.id]
        # A waiver or a noisy entry that names the new id is itself a loosening, unless it was there before.
        added = (each for each in other.rules.values() if each.id not in self.rules)
        renamed = (each for each in added if {each.id, f"rule_violated:{each.id}"}.isdisjoint(self.excused))
        content = replace(rule, id="", message=None)
        return next((each for each in renamed if replace(each, id="", message=None) == content), None)

    def gaps(self, other: Self) -> Iterator[Gap]:
        for rule in self.rules.values():
            theirs = self._paired_rule(rule, other)
            yield from self._scope_gaps(rule, theirs, other)
            if theirs is None:
                continue
            tool = other.callable_tool(scope_of(rule.tools), scope_of(theirs.tools)) or "example"
            setting, explains = self.at(rule.id), partial(_is_of_rule, rule.id)
            mine, changed = condition_of(rule), condition_of(theirs)
            if mine.name != changed.name:
                what = f"what breaks {mine.name}, as the rule becomes {changed.name}"
                yield Gap(setting, what, mine.violations(tool, other), explains, "unknown")
            elif mine.value != changed.value:
                for what, examples, certainty in mine.losses(changed.value, tool, other):
                    yield Gap(setting, what, examples, explains, certainty)

    def _scope_gaps(self, rule: RuleOptions, theirs: RuleOptions | None, other: Self) -> Iterator[Gap]:
        setting, explains, condition = self.at(rule.id), partial(_is_of_rule, rule.id), condition_of(rule)
        if not condition.is_about_calls:
            if theirs is None:
                yield Gap(setting, condition.summary(), condition.violations("example", other), explains)
            return
        kept = () if theirs is None else scope_of(theirs.tools)
        lost = self.lost_tools(other, scope_of(rule.tools), kept)
        if condition.counts_other_calls() and other.callable_tool(scope_of(rule.tools)):
            # Calls in the history count towards the limit, even those of a denied tool.
            counted = {glob: find_name([[glob]], kept) for glob in scope_of(rule.tools) if glob not in lost}
            lost |= {glob: tool for glob, tool in counted.items() if tool is not None}
        if lost:
            what = f"a call of {listed(starmap(tool_words, lost.items()))} that breaks {condition.summary()}"
            tools = islice(lost.values(), 3)
            examples = [each for tool in tools for each in condition.violations(tool, other)]
            narrowed = explains if condition.counts_other_calls() else on_tools(explains, list(lost), kept)
            yield Gap(setting, what, examples, narrowed)

    def rewordings(self, other: Self) -> Iterator[Note]:
        for rule in self.rules.values():
            theirs = self._paired_rule(rule, other)
            if theirs is not None and theirs.id != rule.id:
                yield Note(self.at(rule.id), f"is now called {theirs.id}")
            if theirs is not None and theirs.message != rule.message:
                yield Note(self.at(rule.id), "has another message")

    def make_valid(self, example: Example) -> Example:
        for rule in self.rules.values():
            expand = condition_of(rule).with_prerequisites
            runs = (expand(c, self) if in_scope(rule.tools, c.name) else [c] for c in example.calls)
            example = example.with_calls(chain.from_iterable(runs))
        return example

    def dead_entries(self) -> Iterator[Note]:
        for rule in self.rules.values():
            setting, condition = self.at(rule.id), condition_of(rule)
            if not condition.is_about_calls:
                if rule.tools is not None:
                    yield Note(setting, f"has `tools`, which a {condition.name} rule does not read")
                continue
            if rule.tools is not None and not rule.tools:
                yield Note(setting, "applies to no tool")
            for role, globs in (("is for", rule.tools or ()), ("looks for", condition.related_tools())):
                for glob in (glob for glob in globs if self.callable_tool([glob]) is None):
                    yield Note(setting, f"{role} {glob}, which the policy does not allow")

    def entries(self) -> Iterator[Entry]:
        for rule in self.rules.values():
            is_reached = calls_any(rule.tools) if condition_of(rule).is_about_calls else _has_reply
            yield Entry(self.at(rule.id), is_reached, partial(_is_of_rule, rule.id))


def _is_of_rule(rule_id: str, found: Finding, _: Trace) -> bool:
    return found.rule == rule_id


def _has_reply(trace: Trace) -> bool:
    return any(type(e) is Message and e.role == "assistant" and not e.history for e in trace.events)
