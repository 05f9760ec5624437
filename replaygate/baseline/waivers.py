"""The policy's `waivers`: findings that are excused, each in one trace and for a stated reason."""

from collections.abc import Callable, Collection

from msgspec import Struct

from replaygate.model.codes import NEED_A_BASELINE
from replaygate.model.verdict import Finding, Verdict, add_evidence, key_of
from replaygate.policy.resolved import ResolvedPolicy


def names_of(finding: Finding) -> tuple[str, ...]:
    """Its code, and the id of the rule that it breaks. A rule that could not be decided is not broken."""
    broken = finding.rule if finding.code == "rule_violated" else None
    return (finding.code, broken) if broken else (finding.code,)


class _Waiver(Struct):
    key: str
    code: str
    name: str
    evidence: str
    used: bool = False


class Waivers:
    def __init__(self, policy: ResolvedPolicy, mask: Callable[[str], str]) -> None:
        self._all: list[_Waiver] = []
        self._by_key: dict[str, list[_Waiver]] = {}
        for index, entry in enumerate(policy.waivers):
            node = policy.root.nearest(("waivers", index))
            location = f"{node.file}:{node.line}"
            name = mask(f"{entry.code} in {entry.trace} ({location})")
            evidence = mask(f"waived at {location}: {entry.reason.strip()}")
            waiver = _Waiver(key_of(entry.trace), entry.code, name, evidence)
            self._all.append(waiver)
            self._by_key.setdefault(waiver.key, []).append(waiver)

    def apply(self, verdict: Verdict) -> None:
        """Marks the findings that are waived, and their waivers as used."""
        if not (self._by_key and verdict.findings):
            return
        key = verdict.key
        for finding in verdict.findings:
            for waiver in self._matching(key, finding):
                waiver.used = True
                finding.status = "waived"
                add_evidence(finding, waiver.evidence)

    def covers(self, key: str, finding: Finding) -> bool:
        return key in self._by_key and bool(self._matching(key, finding))

    def unused(self, keys: Collection[str] | None, *, has_baseline: bool) -> list[str]:
        """Only those that this run could have used: `keys` are the ids that it was limited to."""
        return [
            waiver.name
            for waiver in self._all
            if not waiver.used
            and (keys is None or waiver.key in keys)
            and (has_baseline or waiver.code not in NEED_A_BASELINE)
        ]

    def _matching(self, key: str, finding: Finding) -> list[_Waiver]:
        names = () if finding.code == "stale_trace" else (*names_of(finding), finding.failure)
        return [waiver for waiver in self._by_key.get(key, ()) if waiver.code in names]
