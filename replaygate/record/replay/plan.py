"""Checks a replay's inputs, and decides which rows to keep and which trials to run. It asks no model."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.record.replay.agents.model import tools_left_out
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import ReplayOptions, TrialOptions, trial_options
from replaygate.record.replay.output import journal_path, read_rows, rows_except
from replaygate.record.replay.trial import Trial
from replaygate.record.selection import fixtures_in, refuse_unsafe_output, with_ids
from replaygate.stack.fingerprint import CurrentStack, fingerprint, watched_files
from replaygate.stack.fixtures import MAX_MISTAKES, Fixture
from replaygate.stack.loading import Stack, read_stack
from replaygate.stack.recording import Recording, read_recording, stored_path


class Plan(Struct, frozen=True):
    options: ReplayOptions
    trial_options: TrialOptions
    stack: Stack
    recording: Recording
    """The part of `recording` that all new rows share."""
    fixture_ids: list[str]
    """In input order, including those that --id leaves out."""
    pending: list[tuple[Case, int]]
    """The trials to run, each with its number."""
    reused: list[tuple[Trial, dict[str, str]]]
    """Each with the stack fingerprint that it was recorded under."""


def make_plan(options: ReplayOptions, notify: Callable[[str], None]) -> Plan:
    per_trial = trial_options(options.policy, options.timeout, options.retries)
    if any(map(_is_pipe, options.paths)):
        raise ReplaygateError("a recording names its fixtures, so they must be in a file and not a pipe")
    stack = read_stack(options.stack)
    for pattern, names in watched_files(stack).items():
        if not names:
            raise stack.mistake(f"watch: {pattern} matches no file")
    refuse_unsafe_output(options.out, [*options.paths, options.policy], stack)
    recording = Recording(
        stack=stored_path(options.stack, options.out),
        fixtures=tuple(stored_path(path, options.out) for path in options.paths),
        model=stack.settings.model and per_trial.scanner.mask(stack.settings.model),
        trials=options.trials,
        stopped="",
        stack_fingerprint=fingerprint(stack),
        fixture_fingerprint={},
    )
    fixtures = fixtures_in(options.paths, notify)
    cases = _cases(with_ids(fixtures, options.ids), stack, per_trial)
    if stack.settings.url and not any(case.tools for case in cases.values()):
        notify(f"note: the model is offered no tool. Name a file of them as `tools` in {stack.file}")
    if stack.settings.url and (left_out := tools_left_out(stack, cases.values())):
        notify(f"note: left out, as the provider runs them or this API lacks them: {', '.join(left_out)}")
    if options.ids:
        # A row that cannot be kept fails the run before anything is paid for.
        list(rows_except(options.out, cases))
    fresh = _fresh_trials(options, cases, CurrentStack(stack)) if options.resume else ()
    reused = {(trial.case, trial.number): (trial, parts) for trial, parts in fresh}
    wanted = [(case, number) for case in cases.values() for number in range(options.trials)]
    pending = [each for each in wanted if each not in reused]
    ids = [fixture.id for fixture in fixtures]
    return Plan(options, per_trial, stack, recording, ids, pending, list(reused.values()))


def _is_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


def _cases(fixtures: list[Fixture], stack: Stack, options: TrialOptions) -> dict[str, Case]:
    cases, mistakes = {}, []
    for fixture in fixtures:
        try:
            cases[fixture.id] = Case(fixture, stack, options)
        except InputError as mistake:
            mistakes.append(mistake)
    if mistakes:
        raise PolicyError(mistakes[:MAX_MISTAKES])
    return cases


def _fresh_trials(
    options: ReplayOptions, cases: Mapping[str, Case], stack: CurrentStack
) -> Iterator[tuple[Trial, dict[str, str]]]:
    """The model never sees `expect`, so a change to that alone needs no new answer."""
    for row in chain(read_rows(options.out), read_rows(journal_path(options.out))):
        # An unreadable row, such as one that a kill cut short, is recorded again.
        if isinstance(row, InputError) or (case := cases.get(row["id"])) is None:
            continue
        with suppress(ValueError):
            old = read_recording(row.get("recording"))
            if old is None or stack.changed_parts(old.stack_fingerprint):
                continue
            is_same_context = old.fixture_fingerprint.get("context") == case.fixture.fingerprint["context"]
            if is_same_context and 0 <= row["trial"] < options.trials:
                trial = Trial(case, row["trial"], row["candidate"], old.stopped, old.missing_result)
                yield replace(trial, traffic=old.traffic), old.stack_fingerprint
