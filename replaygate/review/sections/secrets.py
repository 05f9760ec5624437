"""`secrets`, for review."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Self

from replaygate.checks.secrets import SecretsCheck
from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.secrets import KINDS, SecretScanner, made_up
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import SecretsOptions
from replaygate.review.base.scoped import ScopedSection
from replaygate.review.base.section import (
    Entry,
    FindingFilter,
    Gap,
    Note,
    calls_any,
    has_any,
    on_tools,
    tool_entry,
)
from replaygate.review.examples import Example, ExampleCall, calling
from replaygate.review.regex_samples import texts_matching

_SECRET = "<secret:github_token:1>"


class SecretsSection(ScopedSection[SecretsOptions]):
    name = "secrets"
    fields = ("tools", "keywords", "extended", "patterns", "ignore", "results", "replies")
    absent = SecretsOptions(tools=())
    violation = "that carries a secret"

    def violating_calls(self, tool: str) -> list[Example]:
        return [calling(tool, {"text": _SECRET})]

    def gaps(self, other: Self) -> Iterator[Gap]:
        yield from super().gaps(other)
        if self.options.replies and not other.options.replies:
            setting, what = self.at("replies"), "a secret in the assistant's text"
            yield Gap(setting, what, [Example(reply=f"The key is {_SECRET}.")], setting.is_cited)

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs = self.options, other.options
        if mine.keywords and not theirs.keywords:
            examples = [calling(tool, {"text": "the password"})]
            what = "a call with one of the words api key, token, secret, password and bearer"
            yield Gap(self.at("keywords"), what, examples, self.at("keywords").is_cited)
        if mine.results and not theirs.results:
            setting, examples = self.at("results"), [Example([ExampleCall(tool, {}, _SECRET)])]
            yield Gap(setting, "a secret in a tool's result", examples, setting.is_cited)
        if mine.extended and not theirs.extended:
            what = "a secret that only the extended rules know"
            yield Gap(self.at("extended"), what, (), on_tools(self.at().is_cited, other.scope))
        for name, pattern in mine.patterns.items():
            if pattern not in theirs.patterns.values():
                setting, what = self.at("patterns", name), f"a value that matches {pattern}"
                examples = [calling(tool, {"text": text}) for text in texts_matching(pattern)]
                is_edited = name in theirs.patterns
                yield Gap(setting, what, examples, setting.is_cited, "unknown" if is_edited else "certain")
        for pattern in dict.fromkeys(theirs.ignore):
            if pattern not in mine.ignore:
                what = f"a secret that matches {pattern}"
                yield Gap(self.at("ignore", pattern), what, _ignored(tool, pattern), self._ignorable(pattern))

    def rewordings(self, other: Self) -> Iterator[Note]:
        names = {pattern: name for name, pattern in other.options.patterns.items()}
        for name, pattern in self.options.patterns.items():
            if pattern in names and other.options.patterns.get(name) != pattern:
                yield Note(self.at("patterns", name), f"is now called {names[pattern]}")

    @cached_property
    def _scanner(self) -> SecretScanner:
        return SecretsCheck(self.policy).scanner

    def _carries(self, call: Call, pattern: Pattern) -> bool:
        return any(pattern.is_in(secret.value) for secret in self._scanner.secrets_in(call.arguments))

    def _ignorable(self, source: str) -> FindingFilter:
        is_own, pattern = self.at().covers, Pattern(source)

        def explains(found: Finding, trace: Trace) -> bool:
            if found.code == "secret_exposed":
                texts = [each.result if isinstance(each, Call) else each.text for each in trace.events]
                return any(pattern.is_in(secret.value) for secret in self._scanner.secrets_in(texts))
            if not (found.call and is_own(found, trace)):
                return False
            return found.thing.startswith("keyword ") or self._carries(trace.calls[found.call - 1], pattern)

        return explains

    def entries(self) -> Iterator[Entry]:
        is_reached = calls_any(self.options.tools)
        for glob in dict.fromkeys(self.scope):
            setting = self.at() if self.options.tools is None else self.at("tools", glob)
            yield tool_entry(setting, glob, self.at().covers)
        if self.options.keywords:
            yield Entry(self.at("keywords"), is_reached, self.at("keywords").is_cited)
        if self.options.results:
            has_result = has_any(self.calls_in, lambda call: call.result is not None)
            yield Entry(self.at("results"), has_result, self.at("results").is_cited)
        if self.options.replies:
            yield Entry(self.at("replies"), _has_reply, self.at("replies").is_cited)
        for name in self.options.patterns:
            yield Entry(self.at("patterns", name), is_reached, self.at("patterns", name).is_cited)
        for pattern in self.options.ignore:
            is_ignored = partial(self._carries, pattern=Pattern(pattern))
            yield Entry(self.at("ignore", pattern), has_any(self.calls_in, is_ignored))


def _has_reply(trace: Trace) -> bool:
    messages = (event for event in trace.events if not isinstance(event, Call))
    return any(message.role == "assistant" and not message.history for message in messages)


def _ignored(tool: str, pattern: str) -> list[Example]:
    """Calls with a secret that an `ignore` pattern may match."""
    matcher, filler = Pattern(pattern), made_up("password", 1)
    shaped = [value for kind in KINDS if matcher.is_in(value := made_up(kind, 1))]
    built = [value for text in texts_matching(pattern) for value in (text, text + filler, filler + text)]
    return [calling(tool, {key: value}) for value in shaped[:2] + built for key in ("text", "password")]
