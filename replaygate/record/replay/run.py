"""Replay as one function: plan, run the pending trials, and write the recording whole or not at all."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct

from replaygate.providers.base import Tokens
from replaygate.record.replay.options import ReplayOptions
from replaygate.record.replay.output import Journal, recorded_row, write_recording
from replaygate.record.replay.plan import Plan, make_plan
from replaygate.record.replay.recorder import Recorder
from replaygate.record.replay.trial import Trial
from replaygate.stack.fingerprint import fingerprint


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
    journal = Journal(options.out)
    recorder = Recorder(plan, journal)
    written, error = False, None
    try:
        with progress(len(plan.pending)) as advance:
            if not plan.pending or asyncio.run(recorder.run(notify, advance)):
                _write(plan, [*plan.reused, *recorder.trials], journal, notify)
                written = True
    except BaseException as caught:
        error = caught
    trials, reused = [*plan.reused, *recorder.trials], len(plan.reused)
    return ReplayResult(written, reused + len(plan.pending), trials, reused, recorder.tokens, error)


def _write(plan: Plan, trials: list[Trial], journal: Journal, notify: Callable[[str], None]) -> None:
    rows = [recorded_row(trial, plan.recording) for trial in trials]
    write_recording(plan.options.out, [*rows, *plan.other_rows], plan.fixture_ids)
    # Under --id, an older journal may hold the work of other fixtures.
    if journal.is_new or not plan.options.ids:
        journal.remove()
    if fingerprint(plan.stack) != plan.recording.stack_fingerprint:
        notify("warning: a watched file changed during the run, so the recording is already stale")
