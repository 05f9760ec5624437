"""Fails the recordings that are older than their stack or their fixtures."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from replaygate.errors import InputError, PolicyError
from replaygate.masking import absent_verdict, stale_finding
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, Verdict, key_of
from replaygate.runner.inputs import read_inputs
from replaygate.runner.judging import Outcome
from replaygate.runner.plan import RunPlan
from replaygate.stack.fingerprint import FILE, LOCKS, WATCH, CurrentStack, differing
from replaygate.stack.fixtures import Fixture, read_fixtures
from replaygate.stack.loading import read_stack
from replaygate.stack.recording import Recording, found_path, read_recording, replay_command
from replaygate.traces import Source, find_sources

_T = TypeVar("_T")
_OFFLINE_HINT = "If the model cannot see the change, add --offline, which needs no key. "
_PARTS = {
    "route": "the route (provider, base_url, api, command or python)",
    "system_prompt": "the system prompt",
    "tools": "the tools",
    "context": "the fixture's context",
    "expect": "the fixture's expect",
}


class _Origin(Struct):
    """A stack and the fixtures that were replayed against it. None stands for what cannot be read."""

    stack_file: str
    fixture_paths: tuple[str, ...]
    stack: CurrentStack | None
    fixtures: dict[str, Fixture] | None
    out: str
    trials: int
    seen: dict[str, tuple[int, set[int]]] = field(default_factory=dict)
    """By key, how many trials were recorded, and those that are in the run."""


def compare_with_stack(plan: RunPlan, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """Adds the `stale_trace` findings, then a verdict for each fixture that has no recording."""
    comparison = _Comparison(plan)
    for outcome in outcomes:
        if isinstance(outcome, Verdict) and (found := comparison.finding_for(outcome)):
            outcome = replace(outcome, findings=[*outcome.findings, found])
        yield from comparison.new_errors()
        yield outcome
    if not plan.is_excerpt:
        yield from comparison.missing_recordings()


def unrecorded_fixtures(plan: RunPlan) -> Iterator[Outcome]:
    """When `--id` left no trace to judge, the other rows still say which fixtures should have had one."""
    comparison = _Comparison(plan)
    # A pipe cannot be read twice.
    sources = find_sources(plan.options.paths, lambda _: None)
    files = (each for each in sources if isinstance(each, Source) and os.path.isfile(each.path or ""))
    for trace in read_inputs(files, plan.options.input_format):
        if isinstance(trace, Trace):
            comparison.add_origin(trace)
    yield from comparison.new_errors()
    yield from comparison.missing_recordings()


class _Comparison:
    def __init__(self, plan: RunPlan) -> None:
        self._options, self._scanner = plan.options, plan.gate.scanner
        self._errors: list[InputError] = []
        self._origins: dict[tuple[str, ...], _Origin] = {}
        self._stacks: dict[str, CurrentStack | None] = {}
        self._unreadable: set[str] = set()
        # Nearly all rows of a file have the same origin and the same finding.
        self._origin = cache(self._find_origin)
        self._finding = cache(self._new_finding)
        if plan.options.stack is not None:
            self._stack(plan.options.stack, None)

    def new_errors(self) -> list[InputError]:
        errors, self._errors = self._errors, []
        return errors

    def add_origin(self, trace: Trace) -> None:
        """Loads a recording's stack and fixtures, without comparing it with them."""
        with suppress(ValueError):
            if recording := read_recording(trace.recording):
                self._origin(trace.file, recording.stack, recording.fixtures, recording.trials)

    def finding_for(self, verdict: Verdict) -> Finding | None:
        try:
            recording = read_recording(verdict.recording)
        except ValueError as error:
            if verdict.file not in self._unreadable:
                self._unreadable.add(verdict.file)
                self._errors.append(InputError(verdict.file, verdict.line, str(error)))
            return None
        if recording is None:
            if (stack := self._options.stack) is None:
                return None
            message = f"The trace has no fingerprint, so nothing shows that it was recorded with {stack}."
            return self._finding(message, ("FIXTURES",), stack, "RECORDING", 1)
        origin = self._origin(verdict.file, recording.stack, recording.fixtures, recording.trials)
        origin.seen.setdefault(verdict.key, (recording.trials, set()))[1].add(verdict.trial)
        if (why := _why_stale(recording, origin, verdict.key)) is None:
            return None
        out = "RECORDING" if verdict.file == "<stdin>" else verdict.file
        hint = _OFFLINE_HINT if "agent" in recording.stack_fingerprint else ""
        return self._finding(why, origin.fixture_paths, origin.stack_file, out, recording.trials, hint)

    def missing_recordings(self) -> Iterator[Verdict]:
        for origin in self._origins.values():
            paths, stack = origin.fixture_paths, origin.stack_file
            for key, fixture in (origin.fixtures or {}).items():
                trials, present = origin.seen.get(key, (1, set()))
                missing = [trial for trial in range(trials) if trial not in present]
                if not missing or not self._options.selects(fixture.id):
                    continue
                message = (
                    f"The run lacks {len(missing)} of the {trials} trials recorded for this fixture."
                    if present
                    else f"The fixture has no recording in {origin.out}."
                )
                found = self._finding(message, paths, stack, origin.out, origin.trials)
                yield absent_verdict(fixture.id, missing[0], fixture.file, fixture.line, found, self._scanner)

    def _new_finding(
        self, message: str, fixtures: tuple[str, ...], stack: str, out: str, trials: int, hint: str = ""
    ) -> Finding:
        remedy = f"{hint}Record again: {replay_command(fixtures, stack, out, trials)}"
        return stale_finding(message, remedy, self._scanner)

    def _find_origin(self, file: str, stack: str, fixtures: tuple[str, ...], trials: int) -> _Origin:
        stack = self._options.stack or found_path(stack, file)
        paths = tuple(found_path(path, file) for path in fixtures)
        identity = tuple(map(os.path.realpath, (stack, *paths)))
        if identity not in self._origins:
            current = self._stack(stack, file)
            by_key = self._read(lambda: {key_of(each.id): each for each in read_fixtures(paths)}, file)
            self._origins[identity] = _Origin(stack, paths, current, by_key, file, trials)
        return self._origins[identity]

    def _stack(self, path: str, named_by: str | None) -> CurrentStack | None:
        if path not in self._stacks:
            self._stacks[path] = self._read(lambda: CurrentStack(read_stack(path)), named_by)
        return self._stacks[path]

    def _read(self, read: Callable[[], _T], named_by: str | None) -> _T | None:
        try:
            return read()
        except (InputError, PolicyError) as error:
            hint = f" ({named_by} was recorded from it; --no-stack skips the comparison)" if named_by else ""
            for mistake in error.mistakes if isinstance(error, PolicyError) else [error]:
                self._errors.append(InputError(mistake.file, mistake.line, mistake.cause + hint))
            return None


def _why_stale(recording: Recording, origin: _Origin, key: str) -> str | None:
    fixture = None
    if origin.fixtures is not None and (fixture := origin.fixtures.get(key)) is None:
        return f"Its fixture is no longer in {', '.join(origin.fixture_paths)}."
    return what_changed(recording, origin.stack, fixture)


def what_changed(recording: Recording, stack: CurrentStack | None, fixture: Fixture | None) -> str | None:
    """A sentence, unless the recording is fresh. A stack or fixture of None is not compared."""
    changed = []
    if stack is not None:
        for part in stack.changed_parts(recording.stack_fingerprint):
            changed.append(f"the model, from {recording.model} to {stack.model}" if part == "model" else part)
    if fixture is not None:
        changed += differing(recording.fixture_fingerprint, fixture.fingerprint)
    return f"Changed since it was recorded: {'; '.join(map(_in_words, changed))}." if changed else None


def _in_words(part: str) -> str:
    if part.startswith(LOCKS):
        return f"which lock files are in {part.removeprefix(LOCKS)}/"
    for prefix, words in ((WATCH, "the watched "), (FILE, "the file ")):
        if part.startswith(prefix):
            return words + part.removeprefix(prefix)
    return _PARTS.get(part, part)
