"""Compares a run with its baseline: reads both sides, tests the noise, and gives the final verdicts."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from tempfile import TemporaryFile

from msgspec import Struct
from msgspec.structs import replace

from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.noisy_status import apply_noise_tests, noisy_entries
from replaygate.baseline.pairing import Pairing
from replaygate.baseline.waivers import Waivers
from replaygate.errors import InputError, ReplaygateError
from replaygate.model.summary import BaselineSummary, most_first
from replaygate.model.verdict import Detail, Verdict
from replaygate.runner.compare.baseline_steps import BaselineSteps
from replaygate.runner.compare.retrials import RetrialCollector
from replaygate.runner.compare.snapshots import snapshot
from replaygate.runner.events import Compared, Event, Note
from replaygate.runner.inputs import Sources
from replaygate.runner.judging import Tally
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.runner.plan import RunPlan
from replaygate.runner.spool import Spool
from replaygate.text import first_few, fit

MAX_FIXED_FINDINGS = 1000
_IDS_SHOWN = 10


def compare_with_baseline(
    plan: RunPlan, name: str, events: Iterable[Event], waivers: Waivers, skipped: Callable[[str], None]
) -> Iterator[Event]:
    """The verdicts in input order, then one for each id that only the baseline has."""
    if name == "-" and "-" in plan.options.paths:
        raise ReplaygateError("the run and its baseline cannot both be read from stdin")
    noisy, notes = noisy_entries(plan.gate.policy)
    if name != "-" and os.path.realpath(name) in map(os.path.realpath, plan.options.paths):
        notes.append("The baseline is also what is being checked, so nothing in it can be new.")
    yield from map(Note, notes)
    with snapshot(name, skipped) as sources, TemporaryFile() as pending, TemporaryFile() as steps:
        pairing = Pairing(noisy, waivers)
        comparison = _Comparison(plan, sources, pairing, RetrialCollector(pairing), waivers, Spool(pending))
        summary = yield from comparison.read_baseline(name)
        if summary is None:
            # Every known finding would be reported as new.
            yield ReplaygateError(f"the baseline {name} gave no trace, so nothing was judged")
        else:
            yield from comparison.read_candidate(events)
            yield from comparison.final_verdicts(summary, Spool(steps))


class _Comparison(Struct):
    plan: RunPlan
    sources: Sources
    pairing: Pairing
    retrials: RetrialCollector
    waivers: Waivers
    pending: Spool[Verdict]
    """The candidate's verdicts, which wait here until every trial has been counted."""

    def read_baseline(self, name: str) -> Generator[Event, None, BaselineSummary | None]:
        """Returns a summary that so far counts only its own findings, or None if it has no trace."""
        plan, traces, has_errors = self.plan, 0, False
        request = replace(plan.request, detail=Detail(clean_traces=True))
        summary = BaselineSummary(name)
        codes: Counter[str] = Counter()
        rules: Counter[str] = Counter()
        for event, key in _with_pairing_keys(judge_sources(plan, self.sources, request)):
            if isinstance(event, Verdict):
                if key is not None:
                    self.pairing.add_baseline(key, event)
                    self.retrials.add_baseline(key, event)
                for finding in event.findings:
                    codes[finding.code] += 1
                    summary.baseline_warnings += finding.status == "warning"
                    if finding.rule:
                        rules[finding.rule] += 1
            elif isinstance(event, Tally):
                traces += event.read
            else:
                has_errors = True
                yield event
        if traces and has_errors:
            yield Note("Part of the baseline is unusable, so a new finding may be a known one.")
        summary.baseline_codes, summary.baseline_rules = dict(sorted(codes.items())), most_first(rules)
        return summary if traces else None

    def read_candidate(self, events: Iterable[Event]) -> Iterator[Event]:
        plan, pairing = self.plan, self.pairing
        is_complete = not plan.earlier_errors
        for event, key in _with_pairing_keys(events):
            if not isinstance(event, Verdict):
                is_complete = is_complete and not isinstance(event, ReplaygateError)
                yield event
                continue
            if key is not None:
                pairing.add_candidate(key, event)
                if error := self.retrials.take_from(key, event):
                    yield error
            elif not event.absent:
                self.waivers.apply(event)
            elif is_complete:
                pairing.add_absent(event.key, event)
            if event.findings or event.is_incomplete or plan.detail.clean_traces:
                self.pending.add(event)
        if is_complete:
            for verdict in pairing.missing():
                self.pending.add(verdict)
        elif not plan.is_excerpt:
            yield Note("Missing traces were not looked for, as the run was not read in full.")

    def final_verdicts(self, summary: BaselineSummary, spool: Spool[Verdict]) -> Iterator[Event]:
        plan, pairing = self.plan, self.pairing
        # One trace is no sample. With no tables, the tests count as too small and tolerate nothing.
        tables = {entry: {} if plan.is_excerpt else pairing.tables(entry) for entry in pairing.noisy}
        has_retrials = self.retrials.is_used and not plan.is_excerpt
        retried = {entry: pairing.retried(entry) for entry in pairing.noisy} if has_retrials else None
        tests = NoiseTests(tables, plan.gate.policy.regression.alpha, retried)
        summary.retrials = tests.retrial_results()
        summary.noise = [] if plan.is_excerpt else [tests.result(entry) for entry in pairing.noisy]
        for fixed in pairing.fixed():
            summary.fixed += fixed.count
            if len(summary.fixed_findings) < MAX_FIXED_FINDINGS:
                summary.fixed_findings.append(fixed)
        yield summary
        yield from self.retrials.notes()
        if ids := pairing.missing_expect_on_both_sides():
            yield _missing_expect_note(ids, pairing.count_paired())
        steps = BaselineSteps(plan, self.sources, self._keys_to_show(tests), spool)
        has_untested_noise = False
        for verdict in self.pending:
            scope = apply_noise_tests(verdict, pairing, tests) if verdict.findings else "trace"
            before = steps.best_match(verdict) if self._is_shown(verdict) else None
            if before is not None:
                verdict.baseline_steps, verdict.baseline_trial = before.steps, before.trial
                for finding in before.failing if plan.is_excerpt else ():
                    is_waived = self.waivers.covers(verdict.key, finding, verdict.id)
                    finding.status = "waived" if is_waived else "known"
            if plan.options.trace_ids and pairing.has(verdict.key):
                has_untested_noise |= any(map(pairing.entries_of, verdict.failing))
            yield Compared(verdict, scope, before if plan.is_excerpt else None)
        if has_untested_noise:
            yield Note("A noisy finding that fails here may be tolerated by `check` on the whole run.")

    def _keys_to_show(self, tests: NoiseTests) -> frozenset[str]:
        keys = set()
        for verdict in self.pending if self.plan.detail.steps != "never" else ():
            if verdict.findings:
                apply_noise_tests(verdict, self.pairing, tests)
            if self._is_shown(verdict) and self.pairing.has(verdict.key):
                keys.add(verdict.key)
        return frozenset(keys)

    def _is_shown(self, verdict: Verdict) -> bool:
        """Whether it is shown beside the baseline. A trace that is only stale did not change."""
        findings = verdict.findings if self.plan.detail.all_comparisons else verdict.failing
        return self.plan.is_excerpt or any(finding.code != "stale_trace" for finding in findings)


def _missing_expect_note(ids: list[str], paired: int) -> Note:
    names = first_few((fit(each, 60) for each in ids), _IDS_SHOWN)
    miss, its, it = ("misses", "its", "it") if len(ids) == 1 else ("miss", "their", "they")
    return Note(
        f"{len(ids):,} of {paired:,} fixture{'s' * (paired > 1)} {miss} {its} `expect` on both sides, "
        f"so {it} can show no regression in what is missed: {names}. Fix the agent or the `expect`."
    )


def _with_pairing_keys(events: Iterable[Event]) -> Iterator[tuple[Event, str | None]]:
    """Gives a key to each verdict of one side that can be paired, and adds errors for the others."""
    trials: set[str] = set()
    files_without_ids: set[str] = set()
    for event in events:
        key = cause = None
        if not isinstance(event, Verdict) or event.absent:
            yield event, None
            continue
        if not event.id_is_place:
            key = event.key
            trial = f"{key}{event.trial}" if event.trial else key
            if trial in trials:
                key = None
                cause = (
                    f"trial {event.trial} of the id {event.id} is repeated, so it cannot be paired. "
                    "Give each row its own `id`, or each repeat its own `trial`"
                )
            trials.add(trial)
        elif event.file not in files_without_ids:
            files_without_ids.add(event.file)
            cause = "the trace has no id, and a baseline pairs by id. Give each row an `id`"
        if cause is not None:
            yield InputError(event.file, event.line, cause), None
        yield event, key
