"""Hands a run's retrials to its pairing, but only those that were made for these rows and this baseline."""

from collections import defaultdict
from collections.abc import Iterator

from replaygate.baseline.pairing import Pairing
from replaygate.errors import InputError
from replaygate.model.verdict import JudgedRetrials, Verdict
from replaygate.runner.events import Note
from replaygate.stack.retrials import baseline_digest
from replaygate.text import first_few, fit

_SHOWN = 5


class RetrialCollector:
    """Takes every verdict of the baseline, then the candidate's, each after the pairing has."""

    def __init__(self, pairing: Pairing) -> None:
        self.is_used = False
        self._pairing = pairing
        self._baseline: defaultdict[str, list[str]] = defaultdict(list)
        self._ignored: dict[str, str] = {}
        self._other_faults: dict[str, None] = {}

    def add_baseline(self, key: str, verdict: Verdict) -> None:
        if verdict.row_digest is not None:
            self._baseline[key].append(verdict.row_digest)

    def baseline_of(self, key: str) -> str:
        return baseline_digest(self._baseline.get(key, ()))

    def take_from(self, key: str, verdict: Verdict) -> InputError | None:
        retrials, verdict.retrials = verdict.retrials, None
        if retrials is None or not self._pairing.has(key):
            return None
        is_stale = any(finding.code == "stale_trace" for finding in verdict.findings)
        if retrials.error is not None:
            return InputError(verdict.file, verdict.line, retrials.error)
        if is_stale or (retrials.row, retrials.baseline) != (verdict.row_digest, self.baseline_of(key)):
            self._ignored[key] = verdict.id
        elif retrials.pairs:
            self.is_used = True
            self._pairing.add_retrials(key, retrials.pairs)
            self._look_for_other_faults(key, retrials)
        return None

    def notes(self) -> Iterator[Note]:
        # After a merge the recording is its own baseline, and its retrials have nothing left to say.
        if missed := [fit(name, 60) for key, name in self._ignored.items() if self._is_suspect(key)]:
            yield Note(
                f"The retrials of {first_few(missed, _SHOWN)} were ignored, as they were made for another "
                "baseline, stack or fixture. Make new ones with: replaygate replay --resume --base REF"
            )
        if self._other_faults:
            yield Note(
                "Retrials decide only noisy entries, but on the new stack alone they also had "
                f"{first_few(self._other_faults, _SHOWN)}."
            )

    def _is_suspect(self, key: str) -> bool:
        tables = (self._pairing.table(key, entry) for entry in self._pairing.noisy)
        return any(table is not None and table.rose for table in tables)

    def _look_for_other_faults(self, key: str, retrials: JudgedRetrials) -> None:
        pairing = self._pairing
        old = {finding.identity for _, before in retrials.pairs for finding in before.findings}
        for now, _ in retrials.pairs:
            for finding in pairing.faults_in(key, now):
                if not (
                    finding.identity in old or pairing.entries_of(finding) or pairing.has_seen(key, finding)
                ):
                    self._other_faults[f"{fit(finding.failure, 100)} in {fit(now.id, 60)}"] = None
