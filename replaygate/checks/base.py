"""What every check is, and how it words a finding."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from replaygate.errors import InputError
from replaygate.inspectors.toolnames import Tool
from replaygate.inspectors.tree import Leaves
from replaygate.model.codes import CODES
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.resolved import ResolvedPolicy

CallCheck: TypeAlias = Callable[[Call, Leaves], Sequence[Finding] | None]
"""Judges one call of a tool."""


class Check:
    """One policy section, compiled. It never prints, and reads no clock, disk or network."""

    watches_all = False
    """`judge_trace` can find something even in a trace with no call."""

    def __init__(self, policy: ResolvedPolicy) -> None:
        self.policy = policy
        self.mistakes: list[InputError] = []
        self.prepare()

    def prepare(self) -> None:
        """Compiles the section, and calls `note_mistake` for what the schema cannot refuse."""

    def for_tool(self, tool: Tool) -> CallCheck | None:
        """What to run on each call of this tool, if anything. The answer is cached by name."""
        return None

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        """True only if `for_tool` would find nothing in any of these calls of one tool.

        `leaves` has the keys and texts of them all, so that one pass can clear them together.
        """
        return False

    def watches(self, tool: Tool) -> bool:
        """Whether a call of this tool can make `judge_trace` find something. The answer is cached by name."""
        return False

    def judge_trace(self, trace: Trace) -> Sequence[Finding] | None:
        """Findings that need more than one call's arguments."""
        return None

    def judge_traces(self, traces: Sequence[Trace]) -> Sequence[Sequence[Finding] | None]:
        return list(map(self.judge_trace, traces))

    def note_mistake(self, cause: str, *pointer: str | int) -> None:
        self.mistakes.append(self.policy.mistake(cause, *pointer))


def finding(
    code: str, subject: str | None, message: str, call: Call | None, policy: PolicyLine | None, **details: Any
) -> Finding:
    details.setdefault("remedy", CODES[code].advice)
    if call is not None:
        details.update(tool=call.name, call=call.number, line=call.line)
    return Finding(code=code, subject=subject, message=message, policy=policy, **details)


def undecidable(call: Call, reason: str, policy: PolicyLine | None, **details: Any) -> Finding:
    return finding("undecidable", call.name, f"Cannot be judged: {reason}.", call, policy, **details)
