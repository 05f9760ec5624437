"""The policy's `waivers`: findings that are excused, in one trace or a glob of them, for a stated reason."""

from collections.abc import Callable, Collection

from msgspec import Struct

from replaygate.inspectors.globs import first_match
from replaygate.model.codes import NEED_A_BASELINE
from replaygate.model.verdict import Finding, Verdict, add_evidence, key_of
from replaygate.policy.resolved import ResolvedPolicy


def names_of(finding: Finding) -> tuple[str, ...]:
    """Its code, and the id of the rule that it breaks. A rule that could not be decided is not broken."""
    broken = finding.rule if finding.code != "undecidable" else None
    return (finding.code, broken) if broken else (finding.code,)


class _Waiver(Struct):
    key: str | None
    """None for a waiver with a glob."""
    code: str
    name: str
    evidence: str
    used: bool = False


class Waivers:
    def __init__(self, policy: ResolvedPolicy, mask: Callable[[str], str]) -> None:
        self._all: list[_Waiver] = []
        self._by_key: dict[str, list[_Waiver]] = {}
        self._by_glob: list[tuple[str, _Waiver]] = []
        for index, entry in enumerate(policy.waivers):
            node = policy.root.nearest(("waivers", index))
            location = f"{node.file}:{node.line}"
            name = mask(f"{entry.code} in {entry.trace or entry.traces} ({location})")
            evidence = mask(f"waived at {location}: {entry.reason.strip()}")
            waiver = _Waiver(entry.trace and key_of(entry.trace), entry.code, name, evidence)
            self._all.append(waiver)
            if waiver.key:
                self._by_key.setdefault(waiver.key, []).append(waiver)
            elif entry.traces:
                self._by_glob.append((entry.traces, waiver))

    def apply(self, verdict: Verdict) -> None:
        """Marks the findings that are waived, and their waivers as used."""
        if not (self._all and verdict.findings):
            return
        waivers = self._for_trace(verdict.key, verdict.id)
        for finding in verdict.findings:
            for waiver in _matching(waivers, finding):
                waiver.used = True
                finding.status = "waived"
                add_evidence(finding, waiver.evidence)

    def covers(self, key: str, finding: Finding, shown_id: str | None = None) -> bool:
        """A glob is matched with `shown_id`, the masked id, which is all that a verdict or a shard keeps."""
        waivers = self._for_trace(key, shown_id)
        return bool(waivers and _matching(waivers, finding))

    def names_trace(self, verdict: Verdict) -> bool:
        return bool(self._for_trace(verdict.key, verdict.id))

    def unused(self, keys: Collection[str] | None, *, has_baseline: bool) -> list[str]:
        """Only those that this run could have used: `keys` are the ids that it was limited to."""
        return [
            waiver.name
            for waiver in self._all
            if not waiver.used
            and (keys is None or waiver.key in keys)
            and (has_baseline or waiver.code not in NEED_A_BASELINE)
        ]

    def _for_trace(self, key: str, shown_id: str | None) -> list[_Waiver]:
        literal = self._by_key.get(key, [])
        if not self._by_glob or shown_id is None:
            return literal
        return literal + [waiver for glob, waiver in self._by_glob if first_match([glob], shown_id)]


def _matching(waivers: list[_Waiver], finding: Finding) -> list[_Waiver]:
    names = () if finding.code == "stale_trace" else (*names_of(finding), finding.failure)
    return [waiver for waiver in waivers if waiver.code in names]
