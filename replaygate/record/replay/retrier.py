"""Spends more trials, on the old and the new stack, on the fixtures where they could change the verdict."""

from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack

from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.noisy_status import noisy_entries
from replaygate.baseline.pairing import Pairing
from replaygate.baseline.schedule import default_budget, next_round
from replaygate.baseline.waivers import Waivers
from replaygate.errors import ReplaygateError
from replaygate.model.summary import RetrialResult
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Verdict, key_of
from replaygate.record.pool import run_all
from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.agents.base import Agent
from replaygate.record.replay.base import Base
from replaygate.record.replay.case import Case
from replaygate.record.replay.output import Journal
from replaygate.record.replay.plan import Plan
from replaygate.record.replay.project_files import ProjectFiles
from replaygate.record.replay.trial import run_trial
from replaygate.runner.compare.retrials import RetrialCollector
from replaygate.stack.retrials import Pair, Retrial, Retrials, own_retrials, with_retrials, without_retrials
from replaygate.traces import read_value

_Job = tuple[str, bool]
"""A fixture's key, and whether the trial is on the new stack."""


class Retrier:
    """Adds retrials to `rows`, in the first trial of each id. Only the ids of `cases` are run."""

    def __init__(
        self, plan: Plan, base: Base, rows: list[JsonObject], cases: Iterable[Case], files: ProjectFiles
    ) -> None:
        self._plan, self._base, self._rows, self._files = plan, base, rows, files
        self._cases = {key_of(case.fixture.id): case for case in cases}
        self._places = {key_of(row["id"]): index for index, row in enumerate(rows) if not row["trial"]}
        self.budget = plan.options.budget or default_budget(len(self._cases))
        self.trials = 0
        """Those that this run paid for. The budget also counts those that it resumed."""
        self.agents: list[Agent] = []
        gate = base.gate
        self._pairing = Pairing(noisy_entries(gate.policy)[0], Waivers(gate.policy, gate.scanner.mask))
        self._collector = RetrialCollector(self._pairing)
        for verdict in base.verdicts:
            self._pairing.add_baseline(verdict.key, verdict)
            self._collector.add_baseline(verdict.key, verdict)
        self._pairs = {key: self._resumed_pairs(key) for key in self._cases}
        for verdict in self._judged(rows):
            self._pairing.add_candidate(verdict.key, verdict)
            self._count_retrials(verdict)

    @property
    def results(self) -> list[RetrialResult]:
        return self._tests().retrial_results()

    async def run(self, journal: Journal, notify: Callable[[str], None], advance: Callable[[], None]) -> bool:
        """Returns whether every trial finished. Rounds keep the choice of trials independent of --jobs."""
        if not (keys := self._next_round()):
            return True
        plan, base, old_stack = self._plan, self._base, self._base.runnable_stack()
        finished: dict[_Job, Retrial] = {}

        async def retry(job: _Job) -> None:
            key, is_new = job
            case = self._cases[key]
            if is_new:
                trial = await run_trial(new_agent, case)
                self._files.add(trial.files)
            else:
                trial = await run_trial(old_agent, Case(case.fixture, old_stack, plan.trial_options))
                base.refuse_changed_files(trial.files)
            finished[job] = Retrial(trial.candidate, trial.stopped, trial.missing_result)
            self.trials += 1
            advance()
            if (key, not is_new) in finished:
                journal.add(self._add_pair(key, Pair(finished.pop((key, True)), finished.pop((key, False)))))

        def failed(job: _Job, error: ReplaygateError) -> None:
            key, is_new = job
            which = "a retrial" if is_new else f"a retrial on the stack at {base.ref}"
            notify(f"error: {self._cases[key].fixture.mistake(f'{which}: {base.as_named(str(error))}')}")

        async with AsyncExitStack() as agents:
            for stack in (plan.stack, old_stack):
                self.agents.append(await agents.enter_async_context(open_agent(stack, plan.trial_options)))
            new_agent, old_agent = self.agents
            while keys:
                jobs = [(key, is_new) for key in keys for is_new in (False, True)]
                if not await run_all(jobs, retry, plan.options.jobs, failed):
                    return False
                keys = self._next_round()
        return True

    def _next_round(self) -> list[str]:
        spent = 2 * sum(map(len, self._pairs.values()))
        return next_round(self._tests(), self._cases, spent, self.budget)

    def _tests(self) -> NoiseTests:
        pairing = self._pairing
        tables = {entry: pairing.tables(entry) for entry in pairing.noisy}
        retried = {entry: pairing.retried(entry) for entry in pairing.noisy}
        return NoiseTests(tables, self._base.gate.policy.regression.alpha, retried)

    def _resumed_pairs(self, key: str) -> list[Pair]:
        """Those that are damaged, or were made against another baseline, leave the row."""
        place = self._places[key]
        retrials = own_retrials(self._rows[place])
        if retrials is not None and retrials.baseline == self._collector.baseline_of(key):
            (verdict,) = self._judged([self._rows[place]])
            if verdict.retrials is not None and verdict.retrials.error is None:
                return retrials.pairs
        self._rows[place] = without_retrials(self._rows[place])
        return []

    def _add_pair(self, key: str, pair: Pair) -> JsonObject:
        self._pairs[key].append(pair)
        row = self._rows[self._places[key]]
        # A retrial may read a file that no recorded trial did.
        parts = row["recording"]["stack_fingerprint"] | dict(sorted(self._files.parts.items()))
        row = row | {"recording": row["recording"] | {"stack_fingerprint": parts}}
        row = with_retrials(row, Retrials(baseline=self._collector.baseline_of(key), pairs=self._pairs[key]))
        self._rows[self._places[key]] = row
        self._count_retrials(*self._judged([row]))
        return row

    def _judged(self, rows: Iterable[JsonObject]) -> list[Verdict]:
        return self._base.judged(trace for row in rows for trace in read_value(row, self._plan.options.out))

    def _count_retrials(self, verdict: Verdict) -> None:
        if error := self._collector.take_from(verdict.key, verdict):
            raise error
