"""Replay as one function: plan, run the pending trials, and write the recording whole or not at all."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec import Struct

from replaygate.model.summary import RetrialResult
from replaygate.model.trace import JsonObject
from replaygate.providers.base import Tokens
from replaygate.record.replay.base import open_base
from replaygate.record.replay.options import ReplayOptions
from replaygate.record.replay.output import (
    journal_path,
    open_journal,
    read_rows,
    recorded_row,
    rows_except,
    write_recording,
)
from replaygate.record.replay.plan import Plan, make_plan
from replaygate.record.replay.recorder import Recorder
from replaygate.record.replay.retrier import Retrier
from replaygate.record.replay.trial import Trial
from replaygate.stack.fingerprint import FILE, CurrentStack
from replaygate.stack.retrials import own_retrials, row_digest, with_retrials


class ReplayResult(Struct, frozen=True):
    written: bool
    """If not, the finished trials are in the journal."""
    wanted: int
    trials: list[Trial]
    """The finished ones, reused or new."""
    reused: int
    tokens: Tokens | None
    error: BaseException | None
    """What ended the run early, such as Ctrl-C. The caller reports the counts, and then raises it."""
    retrials: int = 0
    """How many were run, on both stacks together."""
    retrial_results: Sequence[RetrialResult] = ()


def replay(
    options: ReplayOptions,
    notify: Callable[[str], None],
    progress: Callable[[int], AbstractContextManager[Callable[[], None]]],
) -> ReplayResult:
    """Raises ReplaygateError for a mistake in the inputs, before anything has run.

    `progress` is given the number of trials to run, and yields the function that counts one.
    """
    plan = make_plan(options, notify)
    recorder = Recorder(plan)
    written, error, retrier = False, None, None
    with open_base(options, notify) as base, open_journal(options.out) as journal:
        try:
            with progress(len(plan.pending)) as advance:
                is_whole = not plan.pending or asyncio.run(recorder.run(journal, notify, advance))
            rows = _rows(plan, recorder) if is_whole else []
            if is_whole and base is not None:
                cases = (trial.case for trial in _finished(plan, recorder))
                retrier = Retrier(plan, base, rows, cases, recorder.files)
                with progress(retrier.budget) as advance:
                    is_whole = asyncio.run(retrier.run(journal, notify, advance))
            if is_whole:
                write_recording(options.out, rows, plan.fixture_ids)
                written = True
                # Under --id, an older journal may hold the work of other fixtures.
                journal.is_needed = bool(options.ids) and not journal.is_new
                _warn_of_files(plan, recorder, notify)
        except BaseException as caught:
            error = caught
    trials, reused = _finished(plan, recorder), len(plan.reused)
    tokens = _total([recorder.tokens, *(agent.tokens for agent in (retrier.agents if retrier else ()))])
    retrials = (retrier.trials, retrier.results) if retrier else (0, ())
    return ReplayResult(written, reused + len(plan.pending), trials, reused, tokens, error, *retrials)


def _finished(plan: Plan, recorder: Recorder) -> list[Trial]:
    return [*(trial for trial, _ in plan.reused), *recorder.trials]


def _total(tokens: list[Tokens | None]) -> Tokens | None:
    if not (known := [each for each in tokens if each is not None]):
        return None
    return Tokens(sum(each.input for each in known), sum(each.output for each in known))


def _rows(plan: Plan, recorder: Recorder) -> list[JsonObject]:
    # A process serves many trials and reads a file once, so every new row names the files of the whole run.
    trials = [*plan.reused, *((trial, recorder.files.parts) for trial in recorder.trials)]
    rows = [recorded_row(trial, plan.recording, parts) for trial, parts in trials]
    if reused := len(plan.reused):
        rows[:reused] = _with_earlier_retrials(rows[:reused], plan.options.out)
    if plan.options.ids:
        rows += rows_except(plan.options.out, {row["id"] for row in rows})
    return rows


def _with_earlier_retrials(rows: list[JsonObject], out: str) -> list[JsonObject]:
    earlier = (row for path in (out, journal_path(out)) for row in read_rows(path) if isinstance(row, dict))
    by_row = {each.row: each for each in map(own_retrials, earlier) if each is not None}
    found = (by_row.get(row_digest(row)) if by_row else None for row in rows)
    return [row if each is None else with_retrials(row, each) for row, each in zip(rows, found, strict=True)]


def _warn_of_files(plan: Plan, recorder: Recorder, notify: Callable[[str], None]) -> None:
    files = recorder.files
    changed = CurrentStack(plan.stack).changed_parts(plan.recording.stack_fingerprint | files.parts)
    if names := [part.removeprefix(FILE) for part in changed if part.startswith(FILE)]:
        notify(
            f"warning: {', '.join(names)} changed during the run, so the recording is already stale. "
            "If the agent itself writes a file, have git ignore it"
        )
    elif changed:
        notify("warning: a watched file changed during the run, so the recording is already stale")
    if plan.stack.settings.agent and recorder.trials and not (files.has_code or plan.stack.settings.watch):
        notify(
            "warning: the agent imported no code from this project, so an edit to it cannot make the "
            "recording stale. Install the project in editable mode, or list its code under `watch`"
        )
