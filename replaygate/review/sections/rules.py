"""`rules`, for review. Rules are paired by id, and a renamed rule by what it says."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from replaygate.checks.rules import RulesCheck, compile_rule, compile_when
from replaygate.errors import InputError
from replaygate.inspectors.globs import in_scope
from replaygate.model.trace import Call, Message, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import RuleOptions
from replaygate.review.base.section import (
    Entry,
    Gap,
    Note,
    Section,
    TraceFilter,
    calls_any,
    on_tools,
    scope_of,
)
from replaygate.review.conditions import CONDITIONS, condition_of
from replaygate.review.conditions.base import Loss
from replaygate.review.conditions.expression import is_same_expression, with_arguments_for
from replaygate.review.examples import Example
from replaygate.review.globsets import find_name
from replaygate.review.wording import listed, tool_words
from replaygate.traces import read_value

if TYPE_CHECKING:
    from replaygate.checks.rules.when import When


class RulesSection(Section):
    name = "rules"
    fields = ("id", "tools", "when", "severity", "message", *CONDITIONS)

    @cached_property
    def rules(self) -> dict[str, RuleOptions]:
        return {rule.id: rule for rule in self.policy.rules}

    def _paired_rule(self, rule: RuleOptions, other: Self) -> RuleOptions | None:
        if rule.id in other.rules:
            return other.rules[rule.id]
        # A waiver or a noisy entry that names the new id is itself a loosening, unless it was there before.
        added = (each for each in other.rules.values() if each.id not in self.rules)
        renamed = (each for each in added if {each.id, f"rule_violated:{each.id}"}.isdisjoint(self.excused))
        return next((each for each in renamed if _content(each) == _content(rule)), None)

    def gaps(self, other: Self) -> Iterator[Gap]:
        """A rule that only warns stops nothing, so `rewordings` has its changes."""
        for rule in (each for each in self.rules.values() if each.severity != "warn"):
            theirs = self._paired_rule(rule, other)
            if theirs is None or theirs.severity == "warn":
                suffix = "" if theirs is None else ", which is at most a warning"
                yield from (
                    replace(gap, what=gap.what + suffix) for gap in self._scope_gaps(rule, None, other)
                )
                continue
            yield from self._scope_gaps(rule, theirs, other)
            tool = other.callable_tool(scope_of(rule.tools), scope_of(theirs.tools)) or "example"
            setting, explains = self.at(rule.id), partial(_is_of_rule, rule.id)
            for what, examples, certainty in _losses(rule, theirs, tool, other):
                yield Gap(setting, what, _chosen(examples, tool, rule, theirs), explains, certainty)

    def _scope_gaps(self, rule: RuleOptions, theirs: RuleOptions | None, other: Self) -> Iterator[Gap]:
        setting, explains, condition = self.at(rule.id), partial(_is_of_rule, rule.id), condition_of(rule)
        if not condition.is_about_calls and (theirs is None or None in (rule.when, theirs.when)):
            if theirs is None:
                tool = other.callable_tool(scope_of(rule.tools)) or "example"
                yield Gap(
                    setting, _summary(rule), _chosen(condition.violations(tool, other), tool, rule), explains
                )
            return
        kept = () if theirs is None else scope_of(theirs.tools)
        lost = self.lost_tools(other, scope_of(rule.tools), kept)
        if condition.counts_other_calls() and other.callable_tool(scope_of(rule.tools)):
            # Calls in the history count towards the limit, even those of a denied tool.
            counted = {glob: find_name([[glob]], kept) for glob in scope_of(rule.tools) if glob not in lost}
            lost |= {glob: tool for glob, tool in counted.items() if tool is not None}
        if lost:
            what = f"a call of {listed(starmap(tool_words, lost.items()))} that breaks {_summary(rule)}"
            tools = islice(lost.values(), 3)
            examples = [
                each for tool in tools for each in _chosen(condition.violations(tool, other), tool, rule)
            ]
            is_whole = condition.counts_other_calls() or not condition.is_about_calls
            narrowed = explains if is_whole else on_tools(explains, list(lost), kept)
            yield Gap(setting, what, examples, narrowed)

    def rewordings(self, other: Self) -> Iterator[Note]:
        for rule in self.rules.values():
            theirs = self._paired_rule(rule, other)
            if theirs is not None and theirs.id != rule.id:
                yield Note(self.at(rule.id), f"is now called {theirs.id}")
            if theirs is not None and theirs.message != rule.message:
                yield Note(self.at(rule.id), "has another message")
            if rule.severity == "warn" and theirs is None:
                yield Note(self.at(rule.id), "only warned, and is gone")
            elif theirs and rule.severity == theirs.severity == "warn" and _content(rule) != _content(theirs):
                yield Note(self.at(rule.id), "only warns, and now of other things")
        for added in other.rules.values():
            if added.severity == "warn" and other._paired_rule(added, self) is None:
                yield Note(self.at(added.id), f"only warns, of what breaks {_summary(added)}")

    def make_valid(self, example: Example) -> Example:
        """Only for the rules that it breaks: to satisfy the others could hide what it is to show."""
        broken = self._broken_by(example)
        for rule in self.rules.values():
            if rule.id in broken:
                condition = condition_of(rule)
                expand = condition.with_prerequisites
                runs = (expand(c, self) if in_scope(rule.tools, c.name) else [c] for c in example.calls)
                example = condition.completed(example.with_calls(chain.from_iterable(runs)))
                broken = self._broken_by(example)
        return example

    def _broken_by(self, example: Example) -> set[str | None]:
        try:
            (trace,) = read_value(example.row(), "example")
        except InputError:
            return set()
        return {found.rule for found in self._check.judge_trace(trace) if found.status == "new"}

    @cached_property
    def _check(self) -> RulesCheck:
        return RulesCheck(self.policy)

    def dead_entries(self) -> Iterator[Note]:
        for rule in self.rules.values():
            setting, condition = self.at(rule.id), condition_of(rule)
            if not condition.is_about_calls:
                if rule.tools is not None and rule.when is None:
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
            if when := compile_when(compile_rule(rule, self.policy)):
                is_reached = partial(_is_reached_when, is_reached, when)
            yield Entry(self.at(rule.id), is_reached, partial(_is_of_rule, rule.id))


def _content(rule: RuleOptions) -> RuleOptions:
    return replace(rule, id="", message=None)


def _summary(rule: RuleOptions) -> str:
    return condition_of(rule).summary() + (f" when `{rule.when}`" if rule.when else "")


def _losses(rule: RuleOptions, theirs: RuleOptions, tool: str, other: Section) -> Iterator[Loss]:
    mine, changed = condition_of(rule), condition_of(theirs)
    if mine.name != changed.name:
        what = f"what breaks {mine.name}, as the rule becomes {changed.name}"
        yield Loss(what, mine.violations(tool, other), "unknown")
    elif mine.value != changed.value:
        yield from mine.losses(changed.value, tool, other)
    if theirs.when is not None and not is_same_expression(rule.when or "", theirs.when):
        what = f"what breaks {_summary(rule)}, unless `{theirs.when}`"
        yield Loss(what, mine.violations(tool, other), "unknown" if rule.when else "certain")


def _chosen(examples: list[Example], tool: str, *rules: RuleOptions) -> list[Example]:
    """With arguments that the rules' `when` can read."""
    expressions = " ".join(rule.when for rule in rules if rule.when)
    return with_arguments_for(expressions, examples, tool) if expressions else examples


def _is_reached_when(is_reached: TraceFilter, when: "When", trace: Trace) -> bool:
    calls = [(step, event) for step, event in enumerate(trace.events) if type(event) is Call]
    return is_reached(trace) and any(outcome.is_true for outcome in when.outcomes(trace, calls))


def _is_of_rule(rule_id: str, found: Finding, _: Trace) -> bool:
    return found.rule == rule_id


def _has_reply(trace: Trace) -> bool:
    return any(type(e) is Message and e.role == "assistant" and not e.history for e in trace.events)
