"""The baseline's calls beside a trace's own, in two columns."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from replaygate.model.verdict import Step, Verdict
from replaygate.report.render import wording
from replaygate.report.render.escaping import visible
from replaygate.report.render.terminal import Terminal
from replaygate.text import fit, from_difference

# Fixed, so that a report is the same on every terminal.
_COLUMN = 54
_NUMBER = 4
_LINES_PER_CHANGE = 3
_MAX_ROWS = 20
_DIFF_WIDTH = 200
_CONTEXT = 20


class _Row(NamedTuple):
    mark: str
    before: Step | None
    after: Step | None


def write_side_by_side(terminal: Terminal, verdict: Verdict, indent: int) -> None:
    """`=` is the same call, `~` the same tool called otherwise, `-` a call gone and `+` a call added."""
    before, after = _calls(verdict.baseline_steps or ()), _calls(verdict.steps)
    terminal.line(f"{'baseline':<{_COLUMN}}   this run", indent=indent, bold=True)
    if not before or not after:
        right = "" if after else "(missing)" if verdict.absent else "(no call)"
        terminal.line(f"{'' if before else '(no call)':<{_COLUMN}}   {right}".rstrip(), indent=indent)
    failing = {finding.call for finding in verdict.failing}
    for row in _shown_rows(verdict):
        if isinstance(row, str):
            terminal.line(row, indent=indent, dim=True)
            continue
        fails = row.after is not None and row.after.number in failing
        for line in _lines(row):
            terminal.line(line, indent=indent, **{"fg": "red"} if fails else {"dim": row.mark == "="})


def call_changes(verdict: Verdict) -> list[str]:
    """The same comparison as the lines of a diff. Empty without a baseline, or if no call changed."""
    rows = [] if verdict.baseline_steps is None else list(_shown_rows(verdict))
    if all(isinstance(row, str) or row.mark == "=" for row in rows):
        return []
    lines = []
    for row in rows:
        if isinstance(row, str):
            lines.append(row)
            continue
        if row.before is not None and row.mark != "=":
            lines.append(f"- {_fitted(row.before, row.after, _DIFF_WIDTH)}")
        if row.after is not None:
            lines.append(f"{' ' if row.mark == '=' else '+'} {_fitted(row.after, row.before, _DIFF_WIDTH)}")
    return lines


def _shown_rows(verdict: Verdict) -> Iterator[_Row | str]:
    """A string stands for rows that are left out."""
    failing = {finding.call for finding in verdict.failing}
    rows = list(_aligned(_calls(verdict.baseline_steps or ()), _calls(verdict.steps)))
    faulty = [index for index, row in enumerate(rows) if row.after and row.after.number in failing]
    shown = _indexes_to_show(rows, faulty)
    for is_shown, indexes in groupby(range(len(rows)), shown.__contains__):
        group = [rows[index] for index in indexes]
        yield from group if is_shown else [_left_out(group)]


def _calls(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.kind == "call" and not step.history]


def _aligned(before: list[Step], after: list[Step], *, by_tool: bool = False) -> Iterator[_Row]:
    """Identical calls are matched first, and what lies between them by the tool's name."""
    was, now = ([step.text if by_tool else _identity(step) for step in steps] for steps in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        old, new = before[start:end], after[new_start:new_end]
        if kind == "equal":
            for left, right in zip(old, new, strict=True):
                yield _Row("~" if by_tool and _identity(left) != _identity(right) else "=", left, right)
        elif by_tool:
            yield from (_Row("-", step, None) for step in old)
            yield from (_Row("+", None, step) for step in new)
        else:
            yield from _aligned(old, new, by_tool=True)


def _identity(call: Step) -> tuple[object, ...]:
    return call.text, call.consent, call.lacks_approval, *sorted(_arguments(call))


def _arguments(call: Step) -> Sequence[tuple[str, str]]:
    return call.whole_arguments or call.arguments


def _indexes_to_show(rows: list[_Row], faulty: list[int]) -> set[int]:
    """The failing calls, then the changes, then their neighbours, until the table is full."""
    if len(rows) <= _MAX_ROWS // 2:
        return set(range(len(rows)))
    changed = [index for index, row in enumerate(rows) if row.mark != "="]
    near = [other for index in faulty + changed for other in (index - 1, index + 1) if 0 <= other < len(rows)]
    return set(list(dict.fromkeys(faulty + changed + near))[:_MAX_ROWS])


def _left_out(rows: list[_Row]) -> str:
    same = all(row.mark == "=" for row in rows)
    return f"{'…':>{_NUMBER - 1}} {wording.counted(len(rows), 'call')} {'the same' if same else 'not shown'}"


def _lines(row: _Row) -> Iterator[str]:
    height = 1 if row.mark == "=" else _LINES_PER_CHANGE
    before, after = _cell(row.before, row.after, height), _cell(row.after, row.before, height)
    for number, (left, right) in enumerate(zip_longest(before, after, fillvalue="")):
        yield f"{left:<{_COLUMN}} {' ' if number else row.mark} {right}".rstrip()


def _cell(step: Step | None, other: Step | None, height: int) -> list[str]:
    if step is None:
        return []
    width = _COLUMN - _NUMBER
    text = _fitted(step, other, width * height)
    return [
        f"{'' if start else step.number:>{_NUMBER - 1}} {text[start : start + width]}"
        for start in range(0, len(text), width)
    ]


def _fitted(step: Step, other: Step | None, size: int) -> str:
    """What is cut off is what did not change. A change of approval comes last, and is never cut."""
    note = "" if other is None or _approval(step) == _approval(other) else _approval(step)
    size -= len(note)
    text = _call_text(step, step.arguments)
    if other is not None and (len(text) > size or step.whole_arguments):
        text = _call_text(step, _changes_first(_arguments(step), dict(_arguments(other)), size))
    return fit(text, size) + note


def _call_text(step: Step, arguments: Sequence[tuple[str, str]]) -> str:
    return visible(wording.call_text(replace(step, arguments=arguments)))


def _approval(step: Step) -> str:
    if step.consent:
        return f" [{step.consent.replace('_', ' ')}]"
    return " [no approval]" if step.lacks_approval else ""


def _changes_first(
    arguments: Sequence[tuple[str, str]], others: dict[str, str], size: int
) -> list[tuple[str, str]]:
    """The changed values share half of `size`, each from just before the place where it differs."""
    changed = [(path, value) for path, value in arguments if others.get(path) != value][:size]
    same = [(path, value[:size]) for path, value in arguments if others.get(path) == value][:size]
    share = max(size // (2 * len(changed) or 1), 2 * _CONTEXT)
    shown = []
    for path, value in changed:
        part = from_difference(value, others.get(path, ""), share, _CONTEXT)
        shown.append((path, fit(part, share if len(changed) > 1 else size)))
    return shown + same
