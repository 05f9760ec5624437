"""Counts, for each entry of a policy, the traces that reach it and those that trip it."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from replaygate.engine import Gate
from replaygate.model.trace import Trace
from replaygate.report.render.wording import counted
from replaygate.review.pages import Group, Line, Page
from replaygate.review.registry import sections_of


class Count(Struct):
    entry: str
    source: str
    reached: int
    tripped: int | None
    """None for an entry that only lets things through."""

    @property
    def is_exercised(self) -> bool:
        return bool(self.reached if self.tripped is None else self.tripped)


def _measure(gate: Gate, traces: Iterable[Trace]) -> tuple[list[Count], int]:
    """The counts, with those of unexercised entries first, and the number of traces."""
    counts = []
    for section in (each for each in sections_of(gate.policy).values() if each.is_present):
        for setting, entry in {entry.setting: entry for entry in section.entries()}.items():
            source = str(section.nearest_line(setting))
            counts.append((entry, Count(str(setting), source, 0, 0 if entry.is_tripped_by else None)))
    total = 0
    for trace in traces:
        total += 1
        # A call that could not be judged does not show that an entry works.
        found = gate.findings(trace)
        decided = [each for each in found if each.code != "undecidable"]
        for (setting, is_reached, is_tripped_by), count in counts:
            evidence = found if setting.section == "waivers" else decided
            if is_tripped_by is not None and any(is_tripped_by(each, trace) for each in evidence):
                count.reached, count.tripped = count.reached + 1, (count.tripped or 0) + 1
            else:
                count.reached += is_reached(trace)
    measured = [count for _, count in counts]
    return sorted(measured, key=lambda c: (c.is_exercised, not c.is_exercised and c.reached > 0)), total


def coverage_page(gate: Gate, traces: Iterable[Trace], fail_under: float | None) -> Page:
    counts, total = _measure(gate, traces)
    size, exercised = len(counts), sum(count.is_exercised for count in counts)
    # Rounded down, so that only full coverage reads 100.
    percent = 1000 * exercised // size / 10 if size else 100.0
    passed = fail_under is None or 100 * exercised >= fail_under * size or not size
    groups = []
    for heading, wanted in (("Not exercised", False), ("Exercised", True)):
        rows = [_row(count) for count in counts if count.is_exercised == wanted]
        table = [("Reached", "Tripped", "Entry"), *rows]
        groups.append(Group(heading, table=table, colour=None if wanted else "yellow"))
    summary = f"{exercised:,} of {size:,} exercised ({percent:g}%)"
    closing = [Line(f"Entries: {summary} by {counted(total, 'trace')}.")]
    if fail_under is not None:
        closing.append(Line(f"{'PASSED: at least' if passed else 'FAILED: under'} {fail_under:g}%."))
    data = {
        "passed": passed,
        "traces": total,
        "exercised": exercised,
        "percent": percent,
        "entries": [asdict(count) | {"exercised": count.is_exercised} for count in counts],
    }
    title = f"Coverage of the policy {gate.policy.stamp.name}"
    return Page(title, groups, closing, passed, data, [gate.scanner])


def _row(count: Count) -> tuple[str, str, str]:
    tripped = "n/a" if count.tripped is None else f"{count.tripped:,}"
    return f"{count.reached:,}", tripped, f"{count.entry}  {count.source}"
