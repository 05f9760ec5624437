"""What every rule has: an id, the tools that it judges, and a way to word its findings."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Generic, TypeAlias, TypeVar

from replaygate.checks.base import finding, undecidable
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.toolnames import Tool, logged_name, restricts, tool_of
from replaygate.memo import memoized
from replaygate.model.trace import Call, Json, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import RuleOptions

NumberedCalls: TypeAlias = list[tuple[int, Call]]
"""Every call of a conversation, history too, with its index among the events."""
Covers: TypeAlias = Callable[[Call], bool]
"""Whether the rule applies to a call, by its `tools` and its `when`."""
Condition = TypeVar("Condition")
_NAME = attrgetter("name")


class Rule(Generic[Condition]):
    """`Condition` is the type that `policy/sections.py` declares for the rule's condition."""

    needs_history = True
    """A live call that comes without its conversation is then undecidable."""
    is_about_calls = True
    """If False, the rule also runs on a trace that calls none of its tools."""
    judges_live_calls = True
    """False if only what comes after a call can break the rule."""
    counts_history = False
    """The rule's own calls in the history bear on later ones, so `when` is asked of them too."""

    def __init__(self, options: RuleOptions, policy: ResolvedPolicy) -> None:
        self.options = options
        self.policy = policy
        self.id = options.id
        self.line = policy.line("rules", options.id)
        self.applies_to = tool_matcher(options.tools)
        self._names_as_logged = logged_matcher(options.tools)
        self.condition: Condition = getattr(options, options.conditions[0])
        self.prepare()

    def prepare(self) -> None:
        """Compiles the condition. A ValueError becomes a policy mistake: "X of the rule `ID` <error>"."""

    def covers(self, call: Call) -> bool:
        """By `tools` alone. `findings` is given a test that includes `when`."""
        return self.applies_to(call.name if call.server is None else tool_of(call))

    def takes_other_spellings(self, trace: Trace) -> bool:
        """A rule that names the judged calls only by their other spelling names its other tools so too."""
        return not any(map(self._names_as_logged, map(_NAME, trace.calls)))

    def suspects(self, traces: Mapping[int, Trace]) -> Iterable[int]:
        """The keys of the traces that one pass over them all cannot clear."""
        return traces

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        raise NotImplementedError

    def broken(self, call: Call | None, message: str, evidence: list[Evidence], **details: Any) -> Finding:
        details.update(rule=self.id, evidence=evidence)
        return finding("rule_violated", self.id, self.options.message or message, call, self.line, **details)

    def undecidable(self, call: Call | None, reason: str, **details: Any) -> Finding:
        if call is None:
            message = f"Cannot be judged: {reason}."
            return finding("undecidable", None, message, None, self.line, rule=self.id, **details)
        return undecidable(call, reason, self.line, rule=self.id, **details)


def tool_matcher(globs: Sequence[str] | None) -> Callable[[Tool], bool]:
    return memoized(partial(restricts, globs))


def logged_matcher(globs: Sequence[str] | None) -> Callable[[Tool], bool]:
    """For a list that permits something, which a tool's other spelling does not satisfy."""
    return memoized(lambda tool: in_scope(globs, logged_name(tool)))


def ran(call: Call) -> bool:
    return call.consent != "refused" and call.consent != "waiting"


def named(call: Call) -> str:
    return f"call {call.number} ({call.name})" if call.number else f"the earlier call of {call.name}"


def scalar_text(value: Json) -> str:
    """A scalar as a model would copy it, so that 7, 7.0 and "7" are one value."""
    if type(value) is str:
        return value
    return str(int(value)) if type(value) is float and value.is_integer() else json.dumps(value)
