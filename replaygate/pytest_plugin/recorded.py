"""The run that `replaygate check` would make, kept so that each verdict can be a test."""

from collections import defaultdict

import pytest

from replaygate.engine import Gate
from replaygate.model.verdict import Detail, Verdict
from replaygate.pytest_plugin import settings, texts
from replaygate.report.render.escaping import inert
from replaygate.runner.compare.run_rules import conclude
from replaygate.runner.rerun import rerun_command
from replaygate.runner.run import Run, RunOptions


class RecordedRun:
    """Baselines, waivers and staleness are rules about a whole run, so all of it is judged at once."""

    def __init__(self, config: pytest.Config) -> None:
        self.by_file: dict[str, list[Verdict]] = defaultdict(list)
        self.absent: list[Verdict] = []
        """Traces that the baseline or the fixtures have, and the run lacks."""
        self.errors = ""
        self.summary: list[str] = []
        options = RunOptions(
            settings.trace_paths(config),
            settings.policy_path(config),
            baseline=settings.optional_path(config, "baseline"),
            stack=settings.optional_path(config, "stack"),
            jobs=1,
        )
        try:
            self._judge(options)
        except Exception as error:
            # Half a run has no verdict that can be trusted.
            self.by_file.clear()
            self.absent.clear()
            self.errors = texts.stopped_text(error)

    def _judge(self, options: RunOptions) -> None:
        # With a baseline, a failure shows its calls beside the baseline's.
        detail = Detail(clean_traces=True, steps="never" if options.baseline is None else "with_findings")
        self._run = run = Run(Gate.load(options.policy), options, detail, lambda _: None)
        for verdict in conclude(run, run.judge(run.sources(options.paths), run.request)):
            (self.absent if verdict.absent else self.by_file[verdict.file]).append(verdict)
        self.errors = texts.errors_text(run.summary.error_messages, run.summary.errors)
        self.summary = texts.summary_lines(run.summary)

    def failure_text(self, verdict: Verdict) -> str:
        command = rerun_command(verdict, self._run.options, self._run.gate.scanner)
        return f"{texts.failure_text(verdict)}\n\nSee it call by call:\n  {inert(command)}"
