"""`reply`: what the agent may say without having done it."""

from collections.abc import Iterator

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule, logged_matcher, named, ran
from replaygate.inspectors.patterns import Pattern
from replaygate.model.trace import Message, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import ReplyOptions


class Reply(Rule[ReplyOptions]):
    needs_history = False
    is_about_calls = False

    def prepare(self) -> None:
        if self.condition.succeeded and not self.condition.needs_call:
            raise ValueError("has `succeeded` but no `needs_call`, which names the calls that must succeed")
        self._pattern = Pattern(self.condition.matches)
        self._needed = " or ".join(self.condition.needs_call)
        self._is_needed = logged_matcher(self.condition.needs_call)

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        needed = [(step, call) for step, call in calls if self._is_needed(call.name) and ran(call)]
        if needed and not (self.condition.succeeded and all(call.error for _, call in needed)):
            return
        for step, event in enumerate(trace.events):
            if type(event) is not Message or event.role != "assistant" or event.history:
                continue
            if self._pattern.is_in(event.text):
                evidence = [Evidence(f"The agent said: {event.text}", step)]
                message = "The reply has forbidden text."
                if needed:
                    message = "The reply claims what no call did."
                    evidence += [
                        Evidence(f"There was {named(call)}, but it failed.", at) for at, call in needed[-1:]
                    ]
                elif self._needed:
                    message = "The reply claims what no call did."
                    evidence.append(Evidence(f"Looked for a call of {self._needed}: none ran."))
                yield self.broken(None, message, evidence)
                return
