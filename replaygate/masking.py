"""Turns a trace and its findings into a verdict that is safe to show: masked first, then shortened."""

import json
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from replaygate.inspectors.secrets import Secret, SecretScanner, map_strings
from replaygate.inspectors.secrets.approval import tokens_in
from replaygate.inspectors.tree import flatten, walk
from replaygate.model.trace import Call, Event, Json, Trace
from replaygate.model.verdict import Evidence, Finding, Step, Verdict, key_of
from replaygate.text import shorten

MAX_TEXT = 2000
MAX_NAME = 300
MAX_ARGUMENTS = 60

_shortened = partial(shorten, counted=True)
_Mask = Callable[[str], str]
_Marked = set[tuple[int | None, str | None]]
"""The call and argument of each finding."""


def masked_verdict(
    trace: Trace, findings: list[Finding], scanner: SecretScanner, *, steps: bool = False
) -> Verdict:
    mask = scanner.masker(_secrets_behind(findings, trace, scanner)) if findings else scanner.mask
    shown_id = mask(trace.id)
    verdict = Verdict(
        shown_id,
        trace.trial,
        trace.file,
        trace.line,
        len(trace.calls),
        [_masked_finding(finding, mask) for finding in findings],
        id_digest=None if shown_id == trace.id else key_of(trace.id),
        id_is_place=trace.id_is_place,
        expects_no_calls=trace.expect is not None and trace.expect.no_calls,
        recording=trace.recording,
    )
    if steps:
        parts = [{"": part} for part in _arguments_and_texts(trace)]
        mask = scanner.masker(scanner.secrets_in(parts) + _approval_tokens(trace))
        marked = {(finding.call, finding.argument) for finding in findings}
        verdict.steps = [_step(event, marked, mask) for event in trace.events]
    return verdict


def stale_finding(message: str, remedy: str, scanner: SecretScanner) -> Finding:
    """It is not shortened, as its remedy is a command to copy."""
    return Finding(code="stale_trace", message=scanner.mask(message), remedy=scanner.mask(remedy))


def absent_verdict(
    trace_id: str, trial: int, file: str, line: int, finding: Finding, scanner: SecretScanner
) -> Verdict:
    """Stands for a trace that the run lacks."""
    shown_id = scanner.mask(trace_id)
    digest = None if shown_id == trace_id else key_of(trace_id)
    return Verdict(shown_id, trial, scanner.mask(file), line, 0, [finding], id_digest=digest, absent=True)


def _secrets_behind(findings: list[Finding], trace: Trace, scanner: SecretScanner) -> list[Secret]:
    """A password is known by the key or words before it, and must stay hidden wherever else it turns up."""
    names_a_value = any(each.argument or each.thing or each.code == "undecidable" for each in findings)
    if not (names_a_value or any(note.quotes_trace for each in findings for note in each.evidence)):
        return []
    suspects = [{"": part} for part in _arguments_and_texts(trace) if part and _is_suspect(part, scanner)]
    return (scanner.secrets_in(suspects) if suspects else []) + _approval_tokens(trace)


def _approval_tokens(trace: Trace) -> list[Secret]:
    parts = _arguments_and_texts(trace)
    if trace.approval_token is None and "approval" not in repr(parts).lower():
        return []
    return tokens_in([{"approval_token": trace.approval_token}, *({"": part} for part in parts)])


def _is_suspect(part: Json, scanner: SecretScanner) -> bool:
    if type(part) is str:
        return scanner.suspects([], [part])
    leaves = flatten({"": part})
    return scanner.suspects(leaves.keys, leaves.texts)


def _arguments_and_texts(trace: Trace) -> list[Json]:
    parts: list[Json] = [entry.arguments for entry in trace.expect.must_call] if trace.expect else []
    for event in trace.events:
        parts += (event.arguments, event.result) if isinstance(event, Call) else (event.text,)
    return parts


def _masked_finding(finding: Finding, mask: _Mask) -> Finding:
    def name(text: str | None) -> str | None:
        return text and _shortened(mask(text), MAX_NAME)

    thing, policy = mask(finding.thing), finding.policy
    return replace(
        finding,
        subject=name(finding.subject),
        tool=name(finding.tool),
        argument=name(finding.argument),
        thing=thing if len(thing) <= MAX_NAME else f"{thing[:MAX_NAME]}…{key_of(thing)}",
        manner=finding.manner and key_of(mask(finding.manner)),
        message=_shortened(mask(finding.message), MAX_TEXT),
        policy=policy
        and replace(policy, text=_shortened(mask(policy.text), MAX_NAME), entry=mask(policy.entry)),
        evidence=[Evidence(_shortened(mask(each.text), MAX_TEXT), each.step) for each in finding.evidence],
    )


def _step(event: Event, marked: _Marked, mask: _Mask) -> Step:
    if not isinstance(event, Call):
        return Step(event.role, _shortened(mask(event.text), MAX_TEXT), history=event.history)
    result = event.result
    if result is not None:
        text = result if isinstance(result, str) else _masked_json(result, mask)
        result = _shortened(mask(text), MAX_TEXT)
    name = _shortened(mask(event.name), MAX_NAME)
    arguments = list(_arguments(event, marked, mask))
    return Step("call", name, event.number, arguments, result, event.consent, history=not event.number)


def _arguments(call: Call, marked: _Marked, mask: _Mask) -> Iterator[tuple[str, str]]:
    leaves = [
        leaf
        for leaf in walk(call.arguments, open_strings=False)
        if not (isinstance(leaf.value, dict | list) and leaf.value)
    ]
    later = [leaf for leaf in leaves[MAX_ARGUMENTS:] if (call.number, leaf.path) in marked]
    shown = leaves[:MAX_ARGUMENTS] + later[:MAX_ARGUMENTS]
    for leaf in shown:
        value = _masked_json(leaf.value, mask)
        yield _shortened(mask(leaf.path), MAX_NAME), _shortened(value, MAX_TEXT)
    if len(leaves) > len(shown):
        yield "…", f"{len(leaves) - len(shown):,} more values"


def _masked_json(value: Json, mask: _Mask) -> str:
    """Strings are masked before they are escaped, as escaping would change a secret's spelling."""
    return json.dumps(map_strings(value, mask, mask), ensure_ascii=False)
