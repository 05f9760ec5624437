"""Compares two policies by meaning, and confirms each loosening's example by running both."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice, tee
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from replaygate.engine import Gate
from replaygate.errors import InputError, UndecidableError
from replaygate.model.summary import PolicyStamp
from replaygate.model.trace import Json
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.review.base.section import FindingFilter, Gap, Section, Setting
from replaygate.review.corpus import WaivingGate
from replaygate.review.examples import Example
from replaygate.review.registry import sections_of
from replaygate.traces import read_value

Kind: TypeAlias = Literal["looser", "unclassified", "tighter", "reworded"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_MAX_COMPARED = 6
_METADATA = ("format", "name", "version")
# The sections whose `make_valid` is applied to an example, in turn. The plainest example is tried first.
_ARGUMENTS = ("paths", "commands", "sql", "arguments")
_FIXUPS = ((), _ARGUMENTS, (*_ARGUMENTS, "approvals"), ("rules", *_ARGUMENTS, "approvals"))


class Change(Struct):
    kind: Kind
    setting: str
    edit: str
    """What was done to the setting, as in "added". Empty where no one word says it."""
    text: str
    line: PolicyLine | None = None
    example: Example | None = None
    old_failures: list[str] = []
    """What OLD says of the example."""
    explains: FindingFilter | None = None
    traces: int | None = None
    """How many traces of a corpus exercise it. None without a corpus, or if no trace could."""


class PolicyDiff(Struct):
    old: PolicyStamp
    new: PolicyStamp
    changes: list[Change]

    @property
    def keeps_version(self) -> bool:
        return bool(self.changes) and self.old.version == self.new.version

    def count(self, kind: Kind) -> int:
        return sum(change.kind == kind for change in self.changes)


def diff_policies(old: Gate, new: Gate) -> PolicyDiff:
    """Nothing in the result is masked."""
    distinct = {(each.kind, each.setting, each.text): each for each in _Comparison(old, new).changes()}
    ordered = sorted(distinct.values(), key=lambda change: KINDS.index(change.kind))
    return PolicyDiff(old.policy.stamp, new.policy.stamp, ordered)


class _Comparison:
    def __init__(self, old: Gate, new: Gate) -> None:
        self._old, self._new = WaivingGate(old), WaivingGate(new)
        self._before, self._after = sections_of(old.policy), sections_of(new.policy)

    def changes(self) -> Iterator[Change]:
        for name, before in self._before.items():
            yield from self._section_changes(before, self._after[name])
        yield from self._other_changes()

    def _section_changes(self, before: Section, after: Section) -> Iterator[Change]:
        try:
            lost, gained = list(before.gaps(after)), list(after.gaps(before))
        except UndecidableError as error:
            yield self._change("unclassified", before.at(), f"Cannot be compared: {error}.")
            return
        yield from map(self._loosening, lost)
        loosened = {gap.setting for gap in lost}
        for gap in gained:
            if gap.certainty == "certain" or gap.setting not in loosened:
                yield self._tightening(gap, after)
        for setting, text in before.rewordings(after):
            yield self._change("reworded", setting, f"It {text}.")
        yield from self._unknown_settings(before, after)

    def _loosening(self, gap: Gap) -> Change:
        tried, again = tee(self._tried(gap))
        confirmed = ((example, before) for example, before, after in tried if not after)
        example, failures = min(islice(confirmed, _MAX_COMPARED), key=_example_rank, default=(None, []))
        kind: Kind = "unclassified" if example is None and gap.certainty == "unknown" else "looser"
        if example is not None or (kind == "looser" and gap.explains is None):
            text = f"Now passes: {gap.what}."
        elif failures_now := next((", ".join(after) for _, _, after in again), ""):
            text = f"May now pass in another form: {gap.what}. As tried, NEW stops it with {failures_now}."
        else:
            text = f"May now pass: {gap.what}."
        change = self._change(kind, gap.setting, text)
        change.example, change.old_failures, change.explains = example, failures, gap.explains
        return change

    def _tightening(self, gap: Gap, after: Section) -> Change:
        if gap.new_code is not None and after.excuses(gap.new_code):
            text = f"Now {gap.new_code}, which a waiver or a noisy entry excuses: {gap.what}."
            return self._change("unclassified", gap.setting, text)
        return self._change("tighter", gap.setting, f"Now stopped: {gap.what}.")

    def _tried(self, gap: Gap) -> Iterator[tuple[Example, list[str], list[str]]]:
        """The examples that OLD stops for this gap's reason, with what OLD and NEW say."""
        for fixups in _FIXUPS:
            for draft in gap.examples:
                example = reduce(lambda each, name: self._after[name].make_valid(each), fixups, draft)
                try:
                    (trace,) = read_value(example.row(), "example")
                except InputError:
                    continue  # A made-up example can be an invalid row, as with a tool whose name is blank.
                found = self._old.failing(trace)
                if gap.explains is not None and any(gap.explains(each, trace) for each in found):
                    yield example, _failures(found), _failures(self._new.failing(trace))

    def _unknown_settings(self, before: Section, after: Section) -> Iterator[Change]:
        old, new = (_values_by_key(each.policy.settings.get(each.name, {})) for each in (before, after))
        for key in sorted({*old, *new}.difference(before.fields)):
            if old.get(key) != new.get(key):
                yield self._change("unclassified", before.at(key), "Its effect is not known.")

    def _other_changes(self) -> Iterator[Change]:
        old, new = self._old.gate.policy, self._new.gate.policy
        for key in sorted({*old.settings, *new.settings}.difference(self._before, _METADATA)):
            if old.settings.get(key) != new.settings.get(key):
                yield Change("unclassified", key, "", "Its effect is not known.")
        if old.is_gatekeeper != new.is_gatekeeper:
            word = "escalate" if new.is_gatekeeper else "review"
            yield Change("reworded", "format", "", f"A call that needs a person is now answered with {word}.")
        # A gatekeeper policy is named after its file.
        elif old.stamp.name != new.stamp.name and not new.is_gatekeeper:
            text = f"The policy is now called {new.stamp.name}."
            yield Change("reworded", "name", "", text, new.line("name"))

    def _change(self, kind: Kind, setting: Setting, text: str) -> Change:
        before, after = self._before[setting.section], self._after[setting.section]
        was, now = before.line(setting), after.line(setting)
        edit = "" if (was is None) == (now is None) else "removed" if now is None else "added"
        if setting.key is not None and setting.item is None and setting.section != "rules":
            values = [each.policy.settings.get(each.name, {}).get(setting.key) for each in (before, after)]
            edit = _scalar_edit(*values) or edit
        return Change(kind, str(setting), edit, text, now or was)


def _failures(found: list[Finding]) -> list[str]:
    return list(dict.fromkeys(each.failure for each in found))


def _example_rank(confirmed: tuple[Example, list[str]]) -> tuple[int, int]:
    """The best example is one that OLD stops outright, and for one reason."""
    _, failures = confirmed
    return sum(failure.startswith("undecidable") for failure in failures), len(failures)


def _values_by_key(section: Json) -> dict[str, list[Json]]:
    """For a section, or for a list of rules or waivers."""
    entries = section if isinstance(section, list) else [section]
    return {key: [each.get(key) for each in entries] for entry in entries for key in entry}


def _scalar_edit(old: Json, new: Json) -> str:
    if old == new or not all(isinstance(value, str | int | float | None) for value in (old, new)):
        return ""
    before, after = (str(value).lower() if type(value) is bool else value for value in (old, new))
    if new is None:
        return f"removed (was {before})"
    return f"set to {after}" if old is None else f"changed from {before} to {after}"
