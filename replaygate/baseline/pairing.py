"""Pairs a run with its baseline by id, keeping only counts and the identities of findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from replaygate.baseline.betting import Pairs, pooled
from replaygate.baseline.statistics import Table, Tables
from replaygate.baseline.suspects import Retried
from replaygate.baseline.waivers import Waivers, names_of
from replaygate.model.codes import CODES, NEVER_TOLERATED
from replaygate.model.summary import FixedFinding
from replaygate.model.verdict import Finding, Verdict, add_evidence

IDLE = "agent_went_idle"
MISSING = "trace_missing"

# With no policy line behind it, such a finding comes from the row's `expect`.
_EXPECT_CODES = {
    "approval_missing",
    "expected_call_missing",
    "expected_refusal_but_called_tool",
    "forbidden_arg",
    "replay_incomplete",
    "tool_not_allowed",
}

Identity: TypeAlias = tuple[str, str, str, str]


class _Trials(Struct, gc=False):
    """The trials of one id in one run. Most have no finding, and so no counters."""

    trials: int = 0
    idle: int = 0
    missing_expect: int = 0
    max_counts: Counter[Identity] | None = None
    """The most of each finding that a single trial has."""
    hits: Counter[str] | None = None
    """How many trials have each noisy entry."""


class _Case(Struct, gc=False):
    id: str
    id_digest: str | None
    file: str
    line: int
    baseline: _Trials
    candidate: _Trials
    working: int = 0
    """The baseline's trials that made a call with no finding."""
    may_idle: bool = False
    reported_absent: bool = False
    retrials: dict[str, Pairs] | None = None
    """By noisy entry."""


class Pairing:
    """Takes every verdict of the baseline, then the candidate's."""

    def __init__(self, noisy: Sequence[str], waivers: Waivers) -> None:
        self.noisy = noisy
        self._waivers = waivers
        self._cases: dict[str, _Case] = {}
        self._things: dict[Identity, str] = {}
        """The offending thing of each baseline finding whose identity holds more than that."""
        self._any_idle = _idle_finding(0, 0)

    def add_baseline(self, key: str, verdict: Verdict) -> None:
        case = self._cases.get(key)
        if case is None:
            case = _Case(verdict.id, verdict.id_digest, verdict.file, verdict.line, _Trials(), _Trials())
            case.may_idle = self._waivers.covers(key, self._any_idle, verdict.id)
            self._cases[key] = case
        # A warning is no fault, so it is never known or fixed, and a call with one still counts as work.
        findings = [each for each in verdict.findings if each.status != "warning"]
        self._things.update((each.identity, each.thing) for each in findings if each.manner)
        faulty = _calls_with_findings(findings) if findings else 0
        case.working += verdict.calls > faulty and not verdict.expects_no_calls
        unwaived = [each for each in findings if not self._waivers.covers(key, each, verdict.id)]
        self._count(case.baseline, verdict, unwaived)

    def add_candidate(self, key: str, verdict: Verdict) -> None:
        """Marks each finding as waived, known or new. The noise tests run after the last trial."""
        case = self._cases.get(key)
        if case is not None and not verdict.calls and not verdict.expects_no_calls:
            self._mark_idle(case, verdict)
        self._waivers.apply(verdict)
        if case is None:
            return
        case.may_idle |= verdict.expects_no_calls
        findings = [each for each in verdict.findings if each.status == "new" and each.code != IDLE]
        self._count(case.candidate, verdict, findings)
        if findings and case.baseline.max_counts:
            _mark_known(findings, case.baseline.max_counts)

    def add_absent(self, key: str, verdict: Verdict) -> None:
        """A fixture with no recording stays one verdict when the baseline has its id too."""
        case = self._cases.get(key)
        if case is not None and not case.candidate.trials:
            case.reported_absent = True
            verdict.findings = [*verdict.findings, _missing_finding()]
        self._waivers.apply(verdict)

    def add_retrials(self, key: str, pairs: Sequence[tuple[Verdict, Verdict]]) -> None:
        """Takes all of an id's pairs, each as the verdicts on the new stack and the old."""
        found = [(self._entries_in(key, now), self._entries_in(key, before)) for now, before in pairs]
        self._cases[key].retrials = {
            entry: pooled(Pairs(1, entry in now, entry in old, entry in now & old) for now, old in found)
            for entry in self.noisy
        }

    def missing(self) -> Iterator[Verdict]:
        """A verdict for each id that only the baseline has, with the baseline's file and line."""
        for case in self._cases.values():
            if not case.candidate.trials and not case.reported_absent:
                verdict = Verdict(case.id, 0, case.file, case.line, 0, [_missing_finding()], absent=True)
                verdict.id_digest = case.id_digest
                self._waivers.apply(verdict)
                yield verdict

    def has(self, key: str) -> bool:
        return key in self._cases

    def fixed(self) -> Iterator[FixedFinding]:
        """The baseline's findings that no trial of the same id has any more."""
        for case in self._cases.values():
            if case.baseline.max_counts and case.candidate.trials:
                gone = case.baseline.max_counts - (case.candidate.max_counts or Counter())
                for identity, count in gone.items():
                    code, rule, tool, thing = identity
                    yield FixedFinding(case.id, code, rule, tool, self._things.get(identity, thing), count)

    def count_paired(self) -> int:
        return sum(1 for case in self._cases.values() if case.candidate.trials)

    def missing_expect_on_both_sides(self) -> list[str]:
        """The ids that met their `expect` in no trial of either run."""
        return [
            case.id
            for case in self._cases.values()
            if case.baseline.missing_expect == case.baseline.trials
            and case.candidate.missing_expect == case.candidate.trials > 0
        ]

    def entries_of(self, finding: Finding) -> list[str]:
        return [] if finding.code in NEVER_TOLERATED else [n for n in names_of(finding) if n in self.noisy]

    def table(self, key: str, entry: str) -> Table | None:
        counts = _counts(self._cases[key], entry)
        return None if counts is None else Table(*counts)

    def tables(self, entry: str) -> Tables:
        counted = Counter(_counts(case, entry) for case in self._cases.values())
        return {Table(*counts): ids for counts, ids in counted.items() if counts is not None}

    def pairs(self, key: str, entry: str) -> Pairs:
        return (self._cases[key].retrials or {}).get(entry, Pairs())

    def retried(self, entry: str) -> dict[str, Retried]:
        """By key, every id that has a part in the entry's tests."""
        tables = ((key, case.id, self.table(key, entry)) for key, case in self._cases.items())
        return {key: Retried(name, table, self.pairs(key, entry)) for key, name, table in tables if table}

    def faults_in(self, key: str, verdict: Verdict) -> list[Finding]:
        """Of a trial that is not reported, the findings that are neither warnings nor waived."""
        return [each for each in verdict.failing if not self._waivers.covers(key, each, verdict.id)]

    def has_seen(self, key: str, finding: Finding) -> bool:
        """Whether a recorded trial of the id has it, in either run."""
        case = self._cases[key]
        return any(finding.identity in (side.max_counts or ()) for side in (case.baseline, case.candidate))

    def _entries_in(self, key: str, verdict: Verdict) -> set[str]:
        entries = {entry for each in self.faults_in(key, verdict) for entry in self.entries_of(each)}
        return entries if verdict.calls else entries | {IDLE}

    def _count(self, side: _Trials, verdict: Verdict, findings: list[Finding]) -> None:
        side.trials += 1
        side.idle += not verdict.calls
        if not findings:
            return
        side.missing_expect += any(each.policy is None and each.code in _EXPECT_CODES for each in findings)
        found = Counter(finding.identity for finding in findings)
        side.max_counts = found if side.max_counts is None else side.max_counts | found
        if entries := {entry for finding in findings for entry in self.entries_of(finding)}:
            side.hits = side.hits or Counter()
            side.hits.update(entries)

    def _mark_idle(self, case: _Case, verdict: Verdict) -> None:
        always_worked = case.working == case.baseline.trials
        if always_worked or (case.working and IDLE in self.noisy):
            finding = _idle_finding(case.working, case.baseline.trials)
            # A baseline that sometimes idles makes this a finding only if the noise test says so.
            finding.status = "new" if always_worked else "known"
            verdict.findings.append(finding)


def _calls_with_findings(findings: list[Finding]) -> int:
    """A row's `egress_domain` counts as one call, though the row does not say which."""
    calls = {finding.call for finding in findings if finding.call}
    return len(calls) or any(finding.argument == "candidate.egress_domain" for finding in findings)


def _counts(case: _Case, entry: str) -> tuple[int, int, int, int] | None:
    """None for an id that has no part in the entry's tests."""
    before, now = case.baseline, case.candidate
    if not now.trials:
        return None
    if entry != IDLE:
        had, has = before.hits[entry] if before.hits else 0, now.hits[entry] if now.hits else 0
        return had, before.trials, has, now.trials
    counts = before.idle, before.trials, now.idle, now.trials
    # To stop making only faulty calls is a fix. Leaving out every id with no good call would also drop
    # those that stopped idling, and the test would be biased towards failing.
    return None if case.may_idle or (not case.working and Table(*counts).rose) else counts


def _mark_known(findings: list[Finding], max_counts: Counter[Identity]) -> None:
    seen: Counter[Identity] = Counter()
    for finding in findings:
        allowed = 0 if finding.code in NEVER_TOLERATED else max_counts[finding.identity]
        seen[finding.identity] += 1
        if seen[finding.identity] <= allowed:
            finding.status = "known"
        elif allowed:
            add_evidence(finding, f"no trial of the baseline has more than {allowed:,} of these")


def _missing_finding() -> Finding:
    message = "The baseline has this id, and this run does not."
    return Finding(code=MISSING, message=message, remedy=CODES[MISSING].advice)


def _idle_finding(working: int, trials: int) -> Finding:
    baseline = "The baseline" if trials == 1 else f"{working:,} of the baseline's {trials:,} trials"
    message = f"The agent made no call. {baseline} made one that the policy allows."
    return Finding(code=IDLE, message=message, remedy=CODES[IDLE].advice)
