"""`waivers`, for review."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from msgspec.structs import replace

from replaygate.baseline.waivers import names_of
from replaygate.model.codes import CODES, NEED_A_BASELINE
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import Sections, ToolsOptions
from replaygate.policy.validation import suggestion
from replaygate.review.base.section import Entry, Gap, Note, Section, Setting
from replaygate.review.examples import Example


class _Waiver(NamedTuple):
    trace: str
    code: str

    @property
    def setting(self) -> Setting:
        return Setting("waivers", None, f"{self.code} in {self.trace}")

    def is_for(self, trace: Trace) -> bool:
        return trace.id == self.trace

    def excuses(self, found: Finding, trace: Trace) -> bool:
        return self.is_for(trace) and self.code in (*names_of(found), found.failure)


class WaiversSection(Section):
    name = "waivers"
    fields = ("trace", "code", "reason")

    def __init__(self, policy: ResolvedPolicy, call_sections: Sequence[type[Section]]) -> None:
        super().__init__(policy)
        self._call_sections = call_sections

    @cached_property
    def _reasons(self) -> dict[_Waiver, str]:
        return {_Waiver(entry.trace, entry.code): entry.reason for entry in self.policy.waivers}

    def line(self, setting: Setting) -> PolicyLine | None:
        for index, entry in enumerate(self.policy.waivers):
            if _Waiver(entry.trace, entry.code).setting == setting:
                node = self.policy.root.nearest((self.name, index))
                return PolicyLine(node.file, node.line, node.line_text, str(setting))
        return None

    def gaps(self, other: Self) -> Iterator[Gap]:
        for waiver, reason in other._reasons.items():
            if not any(_Waiver(waiver.trace, code) in self._reasons for code in other._wider(waiver.code)):
                what = f"{waiver.code} in the trace {waiver.trace} (reason given: {reason.strip()})"
                examples = [replace(example, id=waiver.trace) for example in self._violations]
                explains = None if waiver.code in NEED_A_BASELINE else waiver.excuses
                yield Gap(waiver.setting, what, examples, explains)

    def _wider(self, code: str) -> list[str]:
        """The spellings that excuse at least what this one does."""
        name, _, subject = code.partition(":")
        if code in self.rule_ids:
            return [code] if name in CODES else [code, f"rule_violated:{code}", "rule_violated"]
        return [code, name, subject] if name == "rule_violated" else [code, name] if name in CODES else [code]

    @cached_property
    def _violations(self) -> list[Example]:
        """Calls that this policy stops: the examples of what would pass without each section."""
        examples: list[Example] = []
        for kind in self._call_sections:
            absent = ToolsOptions(default="allow") if kind.name == "tools" else getattr(Sections, kind.name)
            bare = self.policy.replacing(**{kind.name: absent})
            for gap in kind(self.policy).gaps(kind(bare)):
                examples += gap.examples[:8]
        return examples

    def rewordings(self, other: Self) -> Iterator[Note]:
        for waiver, reason in self._reasons.items():
            if other._reasons.get(waiver, reason).split() != reason.split():
                yield Note(waiver.setting, "has another reason")

    def dead_entries(self) -> Iterator[Note]:
        names = sorted({*CODES, *self.rule_ids})
        for waiver in self._reasons:
            code, _, subject = waiver.code.partition(":")
            if code == "stale_trace":
                yield Note(waiver.setting, "cannot be waived; record the trace again")
            elif waiver.code not in names and code not in CODES:
                yield Note(waiver.setting, f"names no code or rule id. {suggestion(code, names)}")
            elif code == "rule_violated" and subject and subject not in self.rule_ids:
                yield Note(waiver.setting, "names a rule that the policy does not have")

    def entries(self) -> Iterator[Entry]:
        for waiver in self._reasons:
            if waiver.code not in NEED_A_BASELINE:
                yield Entry(waiver.setting, waiver.is_for, waiver.excuses)
