"""The run that `replaygate check` would make, kept so that each verdict can be a test."""

from collections import defaultdict

import pytest

from replaygate.engine import Gate
from replaygate.model.verdict import Detail, Verdict
from replaygate.pytest_plugin import settings, texts
from replaygate.report.render.escaping import inert
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.runner.rerun import rerun_command
from replaygate.runner.run import run


class RecordedRun:
    """Baselines, waivers and staleness are rules about a whole run, so all of it is judged at once."""

    def __init__(self, config: pytest.Config) -> None:
        self.by_file: dict[str, list[Verdict]] = defaultdict(list)
        self.absent: list[Verdict] = []
        """Traces that the baseline or the fixtures have, and the run lacks."""
        self.summary: list[str] = []
        traces, policy = settings.trace_paths(config), settings.policy_path(config)
        baseline, stack = settings.optional_path(config, "baseline"), settings.optional_path(config, "stack")
        options = RunOptions(traces, policy, baseline=baseline, stack=stack, jobs=1)
        # With a baseline, a failure shows its calls beside the baseline's.
        detail = Detail(clean_traces=True, steps="never" if baseline is None else "with_findings")
        verdicts: list[Verdict] = []
        try:
            self._plan = RunPlan(Gate.load(policy), options, detail)
            summary = run(self._plan, verdicts.append).summary
        except Exception as error:
            # No verdict of an unfinished run can be trusted, so none becomes a test.
            self.errors = texts.stopped_text(error)
            return
        for verdict in verdicts:
            (self.absent if verdict.absent else self.by_file[verdict.file]).append(verdict)
        self.errors = texts.errors_text(summary.error_messages, summary.errors)
        self.summary = texts.summary_lines(summary)

    def failure_text(self, verdict: Verdict) -> str:
        command = rerun_command(verdict, self._plan.options, self._plan.gate.scanner)
        return f"{texts.failure_text(verdict)}\n\nSee it call by call:\n  {inert(command)}"
