"""Replay as one function: plan, run the pending trials, and write the recording whole or not at all."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct

from replaygate.providers.base import Tokens
from replaygate.record.replay.options import ReplayOptions
from replaygate.record.replay.output import open_journal, recorded_row, rows_except, write_recording
from replaygate.record.replay.plan import Plan, make_plan
from replaygate.record.replay.recorder import Recorder
from replaygate.record.replay.trial import Trial
from replaygate.stack.fingerprint import FILE, CurrentStack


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
    written, error = False, None
    with open_journal(options.out) as journal:
        try:
            with progress(len(plan.pending)) as advance:
                if not plan.pending or asyncio.run(recorder.run(journal, notify, advance)):
                    _write(plan, recorder)
                    written = True
                    # Under --id, an older journal may hold the work of other fixtures.
                    journal.is_needed = bool(options.ids) and not journal.is_new
                    _warn_of_files(plan, recorder, notify)
        except BaseException as caught:
            error = caught
    trials, reused = [*(trial for trial, _ in plan.reused), *recorder.trials], len(plan.reused)
    return ReplayResult(written, reused + len(plan.pending), trials, reused, recorder.tokens, error)


def _write(plan: Plan, recorder: Recorder) -> None:
    # A process serves many trials and reads a file once, so every new row names the files of the whole run.
    trials = [*plan.reused, *((trial, recorder.files.parts) for trial in recorder.trials)]
    rows = [recorded_row(trial, plan.recording, parts) for trial, parts in trials]
    if plan.options.ids:
        rows += rows_except(plan.options.out, {row["id"] for row in rows})
    write_recording(plan.options.out, rows, plan.fixture_ids)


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
