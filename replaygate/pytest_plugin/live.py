"""The `replaygate_check` fixture: judges a conversation that a test has just had."""

import os
from collections.abc import Sequence
from typing import Any

import pytest

from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.model.trace import Trace
from replaygate.model.verdict import Verdict
from replaygate.pytest_plugin import WARNINGS, settings, texts
from replaygate.runner.judging import judge_stream
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.runner.run import run
from replaygate.traces import NAME, ShapeError, as_json, read_expectation, trace_of, with_approvals

_GATE = pytest.StashKey[Gate]()


class LiveCheck:
    def __init__(self, config: pytest.Config, test: pytest.Item) -> None:
        self._config = config
        self._test = test

    def __call__(
        self,
        conversation: Any,
        *,
        expect: dict[str, Any] | None = None,
        approvals: Sequence[dict[str, Any]] | None = None,
        id: str | None = None,
        policy: str | os.PathLike[str] | None = None,
    ) -> None:
        """Fails without a traceback, in which pytest would print the conversation and its secrets."""
        try:
            trace = self._trace(conversation, expect, id)
            trace = trace if approvals is None else with_approvals(trace, approvals)
            problem = self._problem(trace, self._gate(policy))
        except Exception as error:
            problem = texts.stopped_text(error)
        if problem:
            pytest.fail(problem, pytrace=False)

    def _trace(self, conversation: Any, expect: dict[str, Any] | None, trace_id: str | None) -> Trace:
        trace = trace_of(conversation)
        if trace_id is not None or trace.id_is_place:
            trace.id, trace.id_is_place = str(self._test.name if trace_id is None else trace_id), False
        if expect is not None:
            if trace.expect is not None:
                raise ReplaygateError("the row has an `expect` already; give it in one place")
            try:
                trace.expect = read_expectation(as_json(expect))
            except ShapeError as error:
                raise ReplaygateError(str(error)) from None
        return trace

    def _gate(self, policy: str | os.PathLike[str] | None) -> Gate:
        if policy is not None:
            return Gate.load(policy)
        if _GATE not in self._config.stash:
            self._config.stash[_GATE] = Gate.load(settings.policy_path(self._config))
        return self._config.stash[_GATE]

    def _problem(self, trace: Trace, gate: Gate) -> str:
        plan = RunPlan(gate, RunOptions([NAME], gate.policy.file))
        verdicts: list[Verdict] = []
        summary = run(plan, verdicts.append, outcomes=judge_stream(gate, [trace], plan.request)).summary
        self._test.add_report_section("call", WARNINGS, texts.warnings_text(verdicts))
        parts = [texts.failure_text(verdict) for verdict in verdicts if not verdict.passed]
        if summary.errors:
            parts.append(texts.errors_text(summary.error_messages, summary.errors))
        return "\n\n".join(parts)
