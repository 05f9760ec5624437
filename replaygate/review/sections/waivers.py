"""`waivers`, for review."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from glob import escape
from typing import NamedTuple, Self

from msgspec.structs import replace

from replaygate.baseline.waivers import names_of
from replaygate.inspectors.globs import in_scope
from replaygate.model.codes import CODES, NEED_A_BASELINE
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import Sections, ToolsOptions, WaiverOptions
from replaygate.policy.validation import suggestion
from replaygate.review.base.section import Entry, Gap, Note, Section, Setting
from replaygate.review.examples import Example
from replaygate.review.globsets import find_name


class _Waiver(NamedTuple):
    trace: str
    code: str
    is_glob: bool

    @classmethod
    def of(cls, entry: WaiverOptions) -> "_Waiver":
        return cls(entry.trace or entry.traces or "", entry.code, entry.trace is None)

    @property
    def setting(self) -> Setting:
        return Setting("waivers", None, f"{self.code} in {'traces ' * self.is_glob}{self.trace}")

    def is_for(self, trace: Trace) -> bool:
        return in_scope([self.trace], trace.id) if self.is_glob else trace.id == self.trace

    def excuses(self, found: Finding, trace: Trace) -> bool:
        return self.is_for(trace) and self.code in (*names_of(found), found.failure)


class WaiversSection(Section):
    name = "waivers"
    fields = ("trace", "traces", "code", "reason")

    def __init__(self, policy: ResolvedPolicy, call_sections: Sequence[type[Section]]) -> None:
        super().__init__(policy)
        self._call_sections = call_sections

    @cached_property
    def _reasons(self) -> dict[_Waiver, str]:
        return {_Waiver.of(entry): entry.reason for entry in self.policy.waivers}

    def line(self, setting: Setting) -> PolicyLine | None:
        for index, entry in enumerate(self.policy.waivers):
            if _Waiver.of(entry).setting == setting:
                node = self.policy.root.nearest((self.name, index))
                return PolicyLine(node.file, node.line, node.line_text, str(setting))
        return None

    def gaps(self, other: Self) -> Iterator[Gap]:
        for waiver, reason in other._reasons.items():
            if (trace_id := self._unwaived_id(waiver, other._wider(waiver.code))) is not None:
                traces = "the traces that match" if waiver.is_glob else "the trace"
                what = f"{waiver.code} in {traces} {waiver.trace} (reason given: {reason.strip()})"
                examples = [replace(example, id=trace_id) for example in self._violations]
                explains = None if waiver.code in NEED_A_BASELINE else waiver.excuses
                yield Gap(waiver.setting, what, examples, explains)

    def _unwaived_id(self, waiver: _Waiver, codes: list[str]) -> str | None:
        """An id that the waiver names, and for which this policy waives none of the codes."""
        own = [each for each in self._reasons if each.code in codes]
        globs, ids = ([each.trace for each in own if each.is_glob == wanted] for wanted in (True, False))
        if waiver.is_glob:
            return find_name([[waiver.trace]], [*globs, *map(escape, ids)])
        return None if waiver.trace in ids or in_scope(globs, waiver.trace) else waiver.trace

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
