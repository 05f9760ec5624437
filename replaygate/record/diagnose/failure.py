"""What a recording says about one fixture: the fixture, its stack, and the findings to look for again."""

import os
from collections import Counter
from contextlib import suppress
from typing import TypeAlias

from msgspec import Struct

from replaygate.baseline.pairing import IDLE, Identity
from replaygate.baseline.waivers import Waivers, names_of
from replaygate.engine import Gate
from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding
from replaygate.runner.compare.staleness import what_changed
from replaygate.stack.fingerprint import CurrentStack
from replaygate.stack.fixtures import Fixture, fixture_of, read_fixtures
from replaygate.stack.loading import Stack
from replaygate.stack.recording import Recording, found_path, read_recording
from replaygate.traces import Source, read_source

Symptom: TypeAlias = tuple[Identity, int]
"""A finding, and how often a trace has had it so far: making a known mistake twice is a regression too."""


class Failure(Struct, frozen=True):
    fixture: Fixture
    recording: Recording
    stack_file: str
    fixture_paths: list[str]
    findings: dict[Symptom, Finding]
    """Those that most trials have come first. Having made no call comes last."""


def read_failure(path: str, trace_id: str, gate: Gate, only: str | None = None) -> Failure:
    """`only` is a finding's code, its name in a report, or a rule's id."""
    traces = trials_of(path, trace_id)
    first = traces[0]
    recording = recording_of(first)
    per_trial = [symptoms_of(trace, gate) for trace in traces]
    found = {symptom: finding for each in per_trial for symptom, finding in each.items()}
    trials_with = Counter(symptom for each in per_trial for symptom in each)
    ranked = sorted(found, key=lambda each: (found[each].code == IDLE, each[1], -trials_with[each]))
    findings = {each: found[each] for each in ranked if only is None or only in _names(found[each])}
    if found and not findings:
        names = ", ".join(dict.fromkeys(found[each].failure for each in ranked))
        raise ReplaygateError(f"{trace_id} has no finding {only}. It has: {names}")
    fixtures = [found_path(each, path) for each in recording.fixtures]
    return Failure(
        fixture_of(first, first.row or {}), recording, found_path(recording.stack, path), fixtures, findings
    )


def why_stale(failure: Failure, stack: Stack) -> str | None:
    """A fixture file that is gone does not matter here, since the recording holds its fixture."""
    fixture = None
    with suppress(InputError, PolicyError):
        fixture = {each.id: each for each in read_fixtures(failure.fixture_paths)}.get(failure.fixture.id)
    return what_changed(failure.recording, CurrentStack(stack), fixture)


def recording_of(trace: Trace) -> Recording:
    try:
        recording = read_recording(trace.recording)
    except ValueError as error:
        raise InputError(trace.file, trace.line, str(error)) from None
    if recording is None:
        raise InputError(trace.file, trace.line, "names no stack. Make a recording with: replaygate replay")
    return recording


def symptoms_of(trace: Trace, gate: Gate) -> dict[Symptom, Finding]:
    """The findings that fail the trace, masked. Making no call is one, as it can be against a baseline."""
    verdict = gate.judge(trace)
    if not verdict.calls and not verdict.expects_no_calls:
        verdict.findings.append(Finding(code=IDLE, message="The agent made no call.", remedy=""))
    Waivers(gate.policy, gate.scanner.mask).apply(verdict)
    seen: Counter[Identity] = Counter()
    symptoms = {}
    for finding in verdict.failing:
        seen[finding.identity] += 1
        symptoms[finding.identity, seen[finding.identity]] = finding
    return symptoms


def _names(finding: Finding) -> set[str | None]:
    return {finding.failure, finding.rule, *names_of(finding)}


def trials_of(path: str, trace_id: str) -> list[Trace]:
    if not os.path.isfile(path):
        raise InputError(path, None, "is no file. Name the recording that replay wrote")
    traces, errors = [], []
    for trace in read_source(Source(path, path)):
        if isinstance(trace, InputError):
            errors.append(trace)
        elif trace.id == trace_id:
            traces.append(trace)
    if not traces:
        raise errors[0] if errors else InputError(path, None, f"has no trace with the id {trace_id}")
    return traces
