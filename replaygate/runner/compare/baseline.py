"""Takes a run through its comparison with a baseline: read both sides, test the noise, then settle."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.noisy_status import RegressionOptions, noisy_entries, settle
from replaygate.baseline.pairing import Pairing
from replaygate.baseline.waivers import Waivers
from replaygate.errors import InputError, ReplaygateError
from replaygate.model.summary import BaselineSummary
from replaygate.model.verdict import Detail, Verdict
from replaygate.runner.compare.baseline_steps import Counterparts
from replaygate.runner.compare.snapshots import snapshot
from replaygate.runner.compare.spool import Spool, open_spool
from replaygate.runner.judging import Request, Tally
from replaygate.runner.rerun import rerun_command
from replaygate.runner.run import Run
from replaygate.traces import Source

_NOT_NOISE_TESTED = "A noisy finding that fails here may be tolerated by `check` on the whole run."


def compared(run: Run, verdicts: Iterable[Verdict], waivers: Waivers) -> Iterator[Verdict]:
    where = run.options.baseline
    assert where is not None
    if where == "-" and "-" in run.options.paths:
        raise ReplaygateError("the run and its baseline cannot both be read from stdin")
    with (
        snapshot(where, lambda path: run.tell(f"skipped {path}: it is no trace file")) as sources,
        open_spool() as waiting,
        open_spool() as earlier,
    ):
        comparison = _Comparison(run, where, sources, waivers)
        if comparison.read_baseline():
            comparison.read_candidate(verdicts, waiting)
            yield from comparison.settled(waiting, earlier)


class _Comparison:
    def __init__(self, run: Run, name: str, sources: Sequence[Source | InputError], waivers: Waivers) -> None:
        self._run = run
        self._sources = sources
        self._waivers = waivers
        policy, mask = run.gate.policy, run.gate.scanner.mask
        options = policy.options("regression", RegressionOptions) or RegressionOptions()
        noisy, notes = noisy_entries(policy, options)
        self._alpha = options.alpha
        self._pairing = Pairing(noisy, waivers)
        self._summary = run.summary.baseline = BaselineSummary(mask(name))
        self._baseline_errors = 0
        if name != "-" and os.path.realpath(name) in map(os.path.realpath, run.options.paths):
            notes.append("The baseline is also what is being checked, so nothing in it can be new.")
        run.summary.notes += map(mask, notes)

    def read_baseline(self) -> bool:
        """False if there is nothing to compare with: every known finding would be reported as new."""
        run, tally, ids = self._run, Tally(), _Ids(self._run)
        errors_before = run.summary.errors
        request = Request(Detail(clean_traces=True), run.request.keys, run.options.input_format)
        codes: Counter[str] = Counter()
        for verdict in run.verdicts(run.judge(self._sources, request), tally):
            if (key := ids.key_for(verdict)) is not None:
                self._pairing.add_baseline(key, verdict)
            for finding in verdict.findings:
                codes[finding.code] += 1
        self._summary.baseline_codes = dict(sorted(codes.items()))
        self._baseline_errors = run.summary.errors - errors_before
        if not tally.read:
            run.summary.baseline = None
            run.fail(
                ReplaygateError(f"the baseline {self._summary.name} gave no trace, so nothing was judged")
            )
        elif self._baseline_errors:
            run.summary.notes.append("Part of the baseline is unusable, so a new finding may be a known one.")
        return bool(tally.read)

    def read_candidate(self, verdicts: Iterable[Verdict], waiting: Spool) -> None:
        run, pairing, ids = self._run, self._pairing, _Ids(self._run)
        for verdict in verdicts:
            if verdict.absent:
                if run.summary.errors == self._baseline_errors:
                    pairing.add_absent(verdict.key, verdict)
            elif (key := ids.key_for(verdict)) is not None:
                pairing.add_candidate(key, verdict)
            else:
                self._waivers.apply(verdict)
            if verdict.findings or run.detail.clean_traces:
                waiting.add(verdict)
        if run.summary.errors == self._baseline_errors:
            for verdict in pairing.missing():
                waiting.add(verdict)
        elif not run.is_excerpt:
            run.summary.notes.append("Missing traces were not looked for, as the run was not read in full.")

    def settled(self, waiting: Spool, earlier: Spool) -> Iterator[Verdict]:
        run, pairing = self._run, self._pairing
        # One trace is no sample. With no tables, the tests count as too small and tolerate nothing.
        tables = {entry: {} if run.is_excerpt else pairing.tables(entry) for entry in pairing.noisy}
        tests = NoiseTests(tables, self._alpha)
        self._summary.fixed = pairing.fixed()
        self._summary.noise = [] if run.is_excerpt else [tests.result(entry) for entry in pairing.noisy]
        counterparts = Counterparts(run, self._sources, self._keys_to_show(waiting, tests), earlier)
        for verdict in waiting:
            scope = settle(verdict, pairing, tests) if verdict.findings else "trace"
            if run.summary.rerun is None and not verdict.passed:
                run.summary.rerun = rerun_command(verdict, run.options, run.gate.scanner, scope)
            if self._is_shown(verdict) and (counterpart := counterparts.of(verdict)) is not None:
                verdict.baseline_steps = counterpart.steps
                if run.is_excerpt:
                    self._add_to_excerpt(verdict, counterpart)
            if run.options.trace_id is not None:
                self._note_if_noise_is_untested(verdict)
            yield verdict

    def _keys_to_show(self, waiting: Spool, tests: NoiseTests) -> frozenset[str]:
        keys = set()
        for verdict in waiting if self._run.detail.steps != "never" else ():
            if verdict.findings:
                settle(verdict, self._pairing, tests)
            if self._is_shown(verdict) and self._pairing.has(verdict.key):
                keys.add(verdict.key)
        return frozenset(keys)

    def _is_shown(self, verdict: Verdict) -> bool:
        """A trace that is only stale did not change."""
        return self._run.is_excerpt or any(finding.code != "stale_trace" for finding in verdict.failing)

    def _add_to_excerpt(self, verdict: Verdict, counterpart: Verdict) -> None:
        for finding in counterpart.findings:
            finding.status = "waived" if self._waivers.covers(verdict.key, finding) else "known"
        self._run.counterparts[verdict.trial] = counterpart

    def _note_if_noise_is_untested(self, verdict: Verdict) -> None:
        notes = self._run.summary.notes
        is_noisy = self._pairing.has(verdict.key) and any(map(self._pairing.entries_of, verdict.failing))
        if is_noisy and _NOT_NOISE_TESTED not in notes:
            notes.append(_NOT_NOISE_TESTED)


class _Ids:
    """Refuses the rows of one side that cannot be paired."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._trials: set[str] = set()
        self._files_without_ids: set[str] = set()

    def key_for(self, verdict: Verdict) -> str | None:
        if verdict.id_is_place:
            if verdict.file not in self._files_without_ids:
                self._files_without_ids.add(verdict.file)
                self._refuse(
                    verdict, "the trace has no id, and a baseline pairs by id. Give each row an `id`"
                )
            return None
        key = verdict.key
        trial = f"{key}{verdict.trial}" if verdict.trial else key
        if trial in self._trials:
            self._refuse(
                verdict,
                f"trial {verdict.trial} of the id {verdict.id} is repeated, so it cannot be paired. "
                "Give each row its own `id`, or each repeat its own `trial`",
            )
            return None
        self._trials.add(trial)
        return key

    def _refuse(self, verdict: Verdict, cause: str) -> None:
        self._run.fail(InputError(verdict.file, verdict.line, cause))
