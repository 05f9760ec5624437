"""What the gate concluded about one trace. The engine masks every text in a verdict.

`Finding` and `Verdict` are not frozen: they are public, and a program may assign to them.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Literal, TypeAlias

from msgspec import Struct

from replaygate.model.trace import JsonObject

Status: TypeAlias = Literal["new", "known", "tolerated", "waived", "warning"]
"""Only `new` fails the gate. A finding starts as `new`, or as `warning` if its rule has `severity: warn`."""


def key_of(trace_id: str) -> str:
    """Stands for an id where the id itself, which may hold a secret, cannot be kept."""
    return blake2b(trace_id.encode(errors="replace"), digest_size=12).hexdigest()


class PolicyLine(Struct, frozen=True):
    file: str
    line: int
    text: str
    entry: str = ""
    """Names the setting whatever its position, as in `tools.deny[shell.exec]`."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


LONG_VALUE = 200
"""A value of this many characters is still shown whole in evidence."""


class Evidence(Struct, frozen=True):
    """What made a rule fire, or what it looked for and did not find."""

    text: str
    step: int | None = None
    """The index of the event meant, in `Trace.events` and `Verdict.steps`."""
    quotes_trace: bool = True
    values: Sequence[tuple[str, str, int | None]] = ()
    """What decided, as a name, its value as JSON, and its event's index. `text` does not repeat them."""
    words: Sequence[str] = ()
    """The parts of long values that decided. Such a value is shortened around them."""


class Finding(Struct, kw_only=True):
    code: str
    subject: str | None = None
    """What follows the colon in `failure`."""
    message: str
    remedy: str
    tool: str | None = None
    call: int | None = None
    """The call's position in the trace, from 1."""
    argument: str | None = None
    rule: str | None = None
    thing: str = ""
    """The offending key, host, program or path."""
    line: int | None = None
    """The call's own line, where a conversation spans lines."""
    policy: PolicyLine | None = None
    """None when the finding comes from the row, the baseline or the stack."""
    evidence: Sequence[Evidence] = ()
    status: Status = "new"
    manner: str = ""
    """Tells mistakes with one thing apart: the entry that matched, and the program that used a path."""

    @property
    def failure(self) -> str:
        return self.code if self.subject is None else f"{self.code}:{self.subject}"

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """The same for the same mistake, wherever in the trace it is made."""
        thing = f"{self.thing}\n{self.manner}" if self.manner else self.thing
        return self.code, self.rule or "", self.tool or "", thing


def add_evidence(finding: Finding, text: str) -> None:
    finding.evidence = [*finding.evidence, Evidence(text)]


class Step(Struct, frozen=True, omit_defaults=True):
    """One event of a conversation, masked and shortened for display."""

    kind: Literal["user", "assistant", "system", "call"]
    text: str
    """The message, or the tool's name."""
    number: int = 0
    arguments: Sequence[tuple[str, str]] = ()
    """Pairs of a path, spelt as `Finding.argument` spells it, and the value there as JSON."""
    result: str | None = None
    consent: str | None = None
    history: bool = False
    failed: bool = False
    """The format records that the tool failed."""
    lacks_approval: bool = False
    """The call needs approval and has none, however the trace records approvals."""
    whole_arguments: Sequence[tuple[str, str]] = ()
    """Only where `arguments` were shortened: all of them, masked and uncut, for comparing calls."""


class JudgedRetrials(Struct, frozen=True):
    """The retrials that a recorded row holds, with the digests of the baseline and row that they are for."""

    baseline: str = ""
    row: str = ""
    pairs: Sequence[tuple["Verdict", "Verdict"]] = ()
    """On the new stack, and on the old."""
    error: str | None = None


class Verdict(Struct, omit_defaults=True):
    id: str
    trial: int
    file: str
    line: int
    calls: int
    findings: list[Finding]
    steps: Sequence[Step] = ()
    """Filled only when a report asks for it."""
    baseline_steps: Sequence[Step] | None = None
    """What the baseline did for this id, on a trace that regressed."""
    id_digest: str | None = None
    """The key of the id as it was read, set when masking changed it."""
    id_is_place: bool = False
    expects_no_calls: bool = False
    recording: JsonObject | None = None
    absent: bool = False
    """Stands for a trace that should be in the run and is not."""
    baseline_trial: int = 0
    """The trial that `baseline_steps` come from."""
    rerun: str | None = None
    """A shell command that shows this trace. Filled, like the next, only when a report asks for it."""
    blame: str | None = None
    """For a failing recording, a shell command that finds the edit behind the failure."""
    row_digest: str | None = None
    """Stands for a recorded trial. Filled, like the next, only for a comparison with a baseline."""
    retrials: JudgedRetrials | None = None

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def key(self) -> str:
        """Pairs this trace with its baseline or its fixture."""
        return self.id_digest or key_of(self.id)

    @property
    def is_incomplete(self) -> bool:
        """Whether it is a replay that stopped before the agent had finished."""
        return self.recording is not None and self.recording.get("stopped") in ("no_result", "max_steps")

    @property
    def failing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "new"]

    @property
    def failures(self) -> list[str]:
        return [finding.failure for finding in self.failing]

    @property
    def passed(self) -> bool:
        return not self.failing


class Detail(Struct, frozen=True):
    """How much a run must keep. Verdicts for clean traces and steps cost time, so they are opt-in."""

    clean_traces: bool = False
    steps: Literal["never", "with_findings", "always"] = "never"
    commands: bool = False
    all_comparisons: bool = False
    """The baseline's steps also for a trace whose findings fail nothing."""

    def __or__(self, other: "Detail") -> "Detail":
        steps = max(self.steps, other.steps, key=("never", "with_findings", "always").index)
        return Detail(
            self.clean_traces or other.clean_traces,
            steps,
            self.commands or other.commands,
            self.all_comparisons or other.all_comparisons,
        )
