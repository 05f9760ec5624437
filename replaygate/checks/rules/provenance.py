"""What `grounded` and `not_from` share: finding where an argument's value came from."""

from collections.abc import Iterator

from replaygate.checks.rules.rule import (
    Covers,
    NumberedCalls,
    Rule,
    logged_matcher,
    scalar_text,
    tool_matcher,
)
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.tokens import TokenSearch
from replaygate.inspectors.toolnames import tool_of
from replaygate.inspectors.tree import path_of, scalars_under, without_indexes
from replaygate.model.trace import Message, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import SourceOptions

_HUMAN = "user"


class ProvenanceRule(Rule[SourceOptions]):
    permits = False
    """The condition's tools let a call pass, where otherwise they make it fail."""

    def prepare(self) -> None:
        self._names = KeyNames(self.condition.arguments)
        self._tools = [name for name in self.condition.sources if name != _HUMAN]
        self._reads_human = _HUMAN in self.condition.sources
        self._is_source = tool_matcher(self._tools)
        self._is_source_as_logged = logged_matcher(self._tools)

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        human, results = TokenSearch(), TokenSearch()
        read_up_to = 0
        is_exact = self.permits and not self.takes_other_spellings(trace)
        is_source = self._is_source_as_logged if is_exact else self._is_source
        for step, call in calls:
            if call.number and covers(call):
                for at in range(read_up_to, step) if self._reads_human else ():
                    if type(event := trace.events[at]) is Message and event.role == "user":
                        human.add(at, event.text)
                read_up_to = step
                for _, steps, value in scalars_under(call.arguments, self._names.entry_for):
                    if type(value) is bool or not (text := scalar_text(value)).strip():
                        continue
                    if why := self._why(trace, text, human, results):
                        path = path_of(steps)
                        message = f"The value of {path} comes from no trusted source."
                        yield self.broken(call, message, [why], argument=path, thing=without_indexes(path))
            if call.result is not None and is_source(call.name if call.server is None else tool_of(call)):
                results.add(step, call.result)

    def _why(self, trace: Trace, value: str, human: TokenSearch, results: TokenSearch) -> Evidence | None:
        """Why the value breaks the rule."""
        raise NotImplementedError
