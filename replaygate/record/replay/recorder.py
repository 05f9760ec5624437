"""Runs a plan's pending trials a few at a time, and adds each to the journal as it finishes."""

from collections.abc import Callable

from replaygate.errors import ReplaygateError
from replaygate.providers.base import Tokens
from replaygate.record.pool import run_all
from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.case import Case
from replaygate.record.replay.output import Journal, recorded_row
from replaygate.record.replay.plan import Plan
from replaygate.record.replay.trial import Trial, run_trial


class Recorder:
    """Its `trials` and `tokens` stay valid when a run is interrupted."""

    def __init__(self, plan: Plan, journal: Journal) -> None:
        self._plan, self._journal = plan, journal
        self.trials: list[Trial] = []
        self.tokens: Tokens | None = None

    async def run(self, notify: Callable[[str], None], advance: Callable[[], None]) -> bool:
        """Returns whether every trial finished."""
        plan = self._plan

        async def record(job: tuple[Case, int]) -> None:
            trial = await run_trial(agent, *job)
            self._journal.add(recorded_row(trial, plan.recording))
            self.trials.append(trial)
            advance()

        def failed(job: tuple[Case, int], error: ReplaygateError) -> None:
            case, number = job
            which = f"trial {number}: " if plan.options.trials > 1 else ""
            notify(f"error: {case.fixture.mistake(f'{which}{error}')}")

        try:
            async with open_agent(plan.stack, plan.trial_options) as agent:
                self.tokens = agent.tokens
                self._journal.open()
                return await run_all(plan.pending, record, plan.options.jobs, failed)
        finally:
            if self._journal.is_new and not self.trials:
                self._journal.remove()
