"""Gives noisy findings their final status, once every trial has been counted."""

from typing import Literal, TypeAlias

from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.pairing import IDLE, Pairing
from replaygate.model.codes import CODES, NEVER_TOLERATED
from replaygate.model.verdict import Finding, Verdict, add_evidence
from replaygate.policy.resolved import ResolvedPolicy

Scope: TypeAlias = Literal["trace", "id", "run"]
"""What a rerun must cover to reproduce a failure: one trace, every trial of its id, or the whole run."""


def noisy_entries(policy: ResolvedPolicy) -> tuple[list[str], list[str]]:
    """The entries that can be tested, and a note on each of the others."""
    names = {*CODES, *(rule.id for rule in policy.rules)} - NEVER_TOLERATED
    entries = dict.fromkeys(policy.regression.noisy)
    causes = dict.fromkeys(NEVER_TOLERATED, "is never noise")
    notes = [
        f"regression.noisy: {entry} {causes.get(entry, 'is no code or rule id')}, "
        "so listing it changes nothing."
        for entry in entries
        if entry not in names
    ]
    return [entry for entry in entries if entry in names], notes


def apply_noise_tests(verdict: Verdict, pairing: Pairing, tests: NoiseTests) -> Scope:
    """Marks each noisy finding as new or tolerated."""
    key = verdict.key
    if not pairing.has(key):
        for finding in filter(pairing.entries_of, verdict.failing):
            add_evidence(finding, "the baseline lacks this id, so nothing in it counts as noise")
        return "trace"
    scopes = {_set_status(finding, key, pairing, tests) for finding in verdict.findings}
    verdict.findings = [each for each in verdict.findings if (each.code, each.status) != (IDLE, "known")]
    return "trace" if "trace" in scopes else "id" if "id" in scopes else "run"


def _set_status(finding: Finding, key: str, pairing: Pairing, tests: NoiseTests) -> Scope | None:
    """None unless the finding fails."""
    if finding.status in ("waived", "warning"):
        return None
    is_new = finding.status == "new"
    for entry in pairing.entries_of(finding):
        if (pairs := pairing.pairs(key, entry)).size:
            if tests.is_confirmed(entry, key):
                finding.status = "new"
                add_evidence(finding, f"{entry} rose by more than noise in this id's retrials: {pairs}")
                return "trace" if is_new else "id"
            add_evidence(finding, f"{entry} in this id's retrials: {pairs}")
    entries = [entry for entry in pairing.entries_of(finding) if tests.can_decide(entry, key)]
    tables = [(entry, table) for entry in entries if (table := pairing.table(key, entry))]
    for entry, table in tables:
        if tests.fails(entry, table):
            finding.status = "new"
            alone = tests.fails_alone(entry, table)
            where = "in this id alone" if alone else "over the run"
            before = f"{table.baseline_hits:,} of {table.baseline_trials:,}"
            now = f"{table.candidate_hits:,} of {table.candidate_trials:,}"
            change = f"this id's trials with it went from {before} to {now}"
            add_evidence(finding, f"{entry} rose by more than noise {where}; {change}")
            return "trace" if is_new else "id" if alone else "run"
    if is_new and tables:
        finding.status = "tolerated"
    return "trace" if finding.status == "new" else None
