"""What the gate concluded about a whole run."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from msgspec import Struct, field

SuspectOutcome: TypeAlias = Literal["confirmed", "dropped", "undecided"]


def most_first(counts: Mapping[str, int]) -> dict[str, int]:
    """Equal counts go by name, so that the order of the traces does not matter."""
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


class PolicyStamp(Struct, frozen=True):
    name: str
    version: str
    digest: str


class NoiseResult(Struct, frozen=True):
    """The test of one `regression.noisy` entry."""

    entry: str
    baseline_hits: int
    baseline_trials: int
    candidate_hits: int
    candidate_trials: int
    p_value: float
    regressed: bool
    explanation: str
    """In plain words: the outcome, and how large a change this run could have missed."""
    corrected_p_value: float = 1.0
    """The smallest of the entry's tests after Holm's correction. `p_value` is the run's own, before it."""


class SuspectResult(Struct, frozen=True):
    """The retrials of an id whose recorded trials have a noisy entry more often than the baseline's."""

    id: str
    pairs: int
    now: int
    before: int
    outcome: SuspectOutcome


class RetrialResult(Struct, frozen=True):
    """All the pairs of retrials, and in how many one noisy entry is found on each stack."""

    entry: str
    pairs: int
    now: int
    before: int
    suspects: list[SuspectResult]
    """The confirmed come first, then the undecided."""


class FixedFinding(Struct, frozen=True):
    """A finding of the baseline that its id no longer has. What it lacks is empty."""

    id: str
    code: str
    rule: str
    tool: str
    thing: str
    count: int


class BaselineSummary(Struct):
    name: str
    new: int = 0
    known: int = 0
    fixed: int = 0
    tolerated: int = 0
    noise: list[NoiseResult] = field(default_factory=list)
    baseline_codes: dict[str, int] = field(default_factory=dict)
    """How many findings of each code the baseline has."""
    baseline_rules: dict[str, int] = field(default_factory=dict)
    baseline_warnings: int = 0
    fixed_findings: list[FixedFinding] = field(default_factory=list)
    """The first of them, in the baseline's order."""
    retrials: list[RetrialResult] = field(default_factory=list)


class Summary(Struct):
    policy: PolicyStamp
    total: int = 0
    failed: int = 0
    calls: int = 0
    errors: int = 0
    error_messages: list[str] = field(default_factory=list)
    """The first few errors. All of them go to stderr."""
    formats: list[str] = field(default_factory=list)
    codes: dict[str, int] = field(default_factory=dict)
    """How many findings of each code the run has, whatever their status."""
    waived: int = 0
    unused_waivers: list[str] = field(default_factory=list)
    baseline: BaselineSummary | None = None
    notes: list[str] = field(default_factory=list)
    rerun: str | None = None
    """A shell command that shows the first failing trace."""
    incomplete: int = 0
    """How many replays stopped before the agent had finished."""
    missing_results: dict[str, int] = field(default_factory=dict)
    """For each tool, how many replays stopped because the fixture had no result for it."""
    skipped_files: list[str] = field(default_factory=list)
    rules: dict[str, int] = field(default_factory=dict)
    """How many findings each of the policy's rules gave, whatever their status. The most come first."""
    warnings: int = 0
    """How many findings come from rules with `severity: warn`."""
    absent: int = 0
    """How many of the `failed` traces should be in the run and are not, and so are not in `total`."""
    files: list[str] = field(default_factory=list)
    """The first few of the `file_count` trace files."""
    file_count: int = 0
    policy_path: str = ""
    checks: list[str] = field(default_factory=list)
    """What judged the traces: the policy's sections, `expect`, and "rule ID" for each rule."""
    blame: str | None = None
    """A shell command that finds the edit behind the first failing recording."""

    @property
    def exit_status(self) -> int:
        return 2 if self.errors else 1 if self.failed else 0
