"""The counts that the page shows and a run's summary lacks."""

from collections import Counter

from replaygate.model.verdict import Verdict


class FindingCounts:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.failing_rules: Counter[str] = Counter()
        self.failing_codes: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        self.statuses.update(finding.status for finding in verdict.findings)
        self.failing_rules.update(finding.rule for finding in verdict.failing if finding.rule)
        self.failing_codes.update(finding.code for finding in verdict.failing)
