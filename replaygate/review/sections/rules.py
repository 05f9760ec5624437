"""`rules`, for review. Rules are paired by id, and a renamed rule by what it says."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, starmap
from typing import Self

import msgspec
from msgspec.structs import replace

from replaygate.checks.rules import CONDITIONS
from replaygate.checks.rules.rule import RuleOptions
from replaygate.model.trace import Message, Trace
from replaygate.review.globsets import find_name
from replaygate.review.sections.base import (
    Entry,
    Explains,
    Gap,
    Remark,
    Section,
    calls_any,
    listed,
    on_tools,
    scope_of,
    tool_words,
)
from replaygate.review.sections.conditions import breaking, condition_gaps, condition_of, led_up_to
from replaygate.review.sections.examples import Example


class RulesSection(Section):
    name = "rules"
    settings = ("id", "tools", "message", *CONDITIONS)

    @cached_property
    def rules(self) -> dict[str, RuleOptions]:
        listed = msgspec.convert(self.policy.settings.get(self.name, []), list[RuleOptions])
        return {rule.id: rule for rule in listed}

    def _counterpart(self, rule: RuleOptions, other: Self) -> RuleOptions | None:
        if rule.id in other.rules:
            return other.rules[rule.id]
        # A waiver or a noisy entry that names the new id is itself a loosening, unless it was there before.
        renamed = (
            each
            for each in other.rules.values()
            if each.id not in self.rules and {each.id, f"rule_violated:{each.id}"}.isdisjoint(self.excused)
        )
        said = replace(rule, id="", message=None)
        return next((each for each in renamed if replace(each, id="", message=None) == said), None)

    def gaps(self, other: Self) -> Iterator[Gap]:
        for rule in self.rules.values():
            theirs = self._counterpart(rule, other)
            yield from self._scope_gaps(rule, theirs, other)
            if theirs is None:
                continue
            tool = other.callable_tool(scope_of(rule.tools), scope_of(theirs.tools)) or "example"
            for what, examples, certainty in condition_gaps(rule, theirs, tool, other):
                yield Gap(self.at(rule.id), what, examples, _of_rule(rule.id), certainty)

    def _scope_gaps(self, rule: RuleOptions, theirs: RuleOptions | None, other: Self) -> Iterator[Gap]:
        setting, explains = self.at(rule.id), _of_rule(rule.id)
        if rule.reply is not None:
            if theirs is None:
                what = f"a reply that matches {rule.reply.matches}"
                yield Gap(setting, what, breaking(rule, "example", other), explains)
            return
        kept = () if theirs is None else scope_of(theirs.tools)
        lost = self.lost_tools(other, scope_of(rule.tools), kept)
        if rule.max_calls and other.callable_tool(scope_of(rule.tools)):
            # Calls in the history count towards the limit, even those of a denied tool.
            counted = {glob: find_name([[glob]], kept) for glob in scope_of(rule.tools) if glob not in lost}
            lost |= {glob: tool for glob, tool in counted.items() if tool is not None}
        if lost:
            what = f"a call of {listed(starmap(tool_words, lost.items()))} that breaks {_summary(rule)}"
            examples = [each for tool in islice(lost.values(), 3) for each in breaking(rule, tool, other)]
            yield Gap(
                setting, what, examples, explains if rule.max_calls else on_tools(explains, list(lost), kept)
            )

    def rewordings(self, other: Self) -> Iterator[Remark]:
        for rule in self.rules.values():
            theirs = self._counterpart(rule, other)
            if theirs is not None and theirs.id != rule.id:
                yield Remark(self.at(rule.id), f"is now called {theirs.id}")
            if theirs is not None and theirs.message != rule.message:
                yield Remark(self.at(rule.id), "has another message")

    def satisfied(self, example: Example) -> Example:
        for rule in self.rules.values():
            example = example.with_calls(
                each for call in example.calls for each in led_up_to(rule, call, self)
            )
        return example

    def dead_entries(self) -> Iterator[Remark]:
        for rule in self.rules.values():
            setting = self.at(rule.id)
            if rule.reply is not None:
                if rule.tools is not None:
                    yield Remark(setting, "has `tools`, which a reply rule does not read")
                continue
            if rule.tools is not None and not rule.tools:
                yield Remark(setting, "applies to no tool")
            sources = rule.grounded or rule.not_from
            order = rule.only_after or rule.never_after
            earlier = order.tools if order else [s for s in sources.sources if s != "user"] if sources else []
            for role, globs in (("is for", rule.tools or ()), ("looks for", earlier)):
                for glob in (glob for glob in globs if self.callable_tool([glob]) is None):
                    yield Remark(setting, f"{role} {glob}, which the policy does not allow")

    def entries(self) -> Iterator[Entry]:
        for rule in self.rules.values():
            yield Entry(
                self.at(rule.id), _replies if rule.reply else calls_any(rule.tools), _of_rule(rule.id)
            )


def _summary(rule: RuleOptions) -> str:
    kind = condition_of(rule)
    value = getattr(rule, kind)
    if isinstance(value, msgspec.Struct):
        value = "; ".join(
            f"{key} {listed(names)}" for key, names in msgspec.to_builtins(value).items() if names
        )
    return f"{kind} ({' '.join(str(value).split())})"


def _of_rule(rule_id: str) -> Explains:
    return lambda found, _: found.rule == rule_id


def _replies(trace: Trace) -> bool:
    return any(type(e) is Message and e.role == "assistant" and not e.history for e in trace.events)
