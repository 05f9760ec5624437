"""Runs a plan's pending trials a few at a time, and adds each to the journal as it finishes."""

from collections.abc import Callable

from replaygate.errors import ReplaygateError
from replaygate.providers.base import Tokens
from replaygate.record.pool import run_all
from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.case import Case
from replaygate.record.replay.output import Journal, journal_path, recorded_row
from replaygate.record.replay.plan import Plan
from replaygate.record.replay.project_files import ProjectFiles
from replaygate.record.replay.trial import Trial, run_trial


class Recorder:
    """Its `trials` and `tokens` stay valid when a run is interrupted."""

    def __init__(self, plan: Plan) -> None:
        self._plan, options = plan, plan.options
        self.files = ProjectFiles(plan.stack, [*options.paths, options.out, journal_path(options.out)])
        self.trials: list[Trial] = []
        self.tokens: Tokens | None = None

    async def run(self, journal: Journal, notify: Callable[[str], None], advance: Callable[[], None]) -> bool:
        """Returns whether every trial finished."""
        plan = self._plan

        async def record(job: tuple[Case, int]) -> None:
            trial = await run_trial(agent, *job)
            self.files.add(trial.files)
            journal.add(recorded_row(trial, plan.recording, self.files.parts))
            self.trials.append(trial)
            advance()

        def failed(job: tuple[Case, int], error: ReplaygateError) -> None:
            case, number = job
            which = f"trial {number}: " if plan.options.trials > 1 else ""
            notify(f"error: {case.fixture.mistake(f'{which}{error}')}")

        async with open_agent(plan.stack, plan.trial_options) as agent:
            self.tokens = agent.tokens
            return await run_all(plan.pending, record, plan.options.jobs, failed, lambda job: job[0])
