"""Turns a trace and its findings into a verdict that is safe to show: masked first, then shortened."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from replaygate.inspectors.jsontext import as_json
from replaygate.inspectors.secrets import Secret, SecretScanner, map_strings
from replaygate.inspectors.secrets.approval import tokens_in
from replaygate.inspectors.tree import flatten, walk
from replaygate.model.trace import Call, Event, Json, Message, Trace
from replaygate.model.verdict import LONG_VALUE, Evidence, Finding, Step, Verdict, key_of
from replaygate.text import passages, shorten

MAX_TEXT = 2000
MAX_CITED_TEXT = 20_000
MAX_NAME = 300
MAX_ARGUMENTS = 60
_MAX_MARKS = 200
_PASSAGE = 120
_PARTS_PER_PASS = 64
_PROMPT_LENGTHS = range(500, 200_000)

_shortened = partial(shorten, counted=True)
_Mask = Callable[[str], str]


class _Citations:
    """What a trace's masked findings point at, and so what its steps must keep."""

    def __init__(self, findings: list[Finding], needing_approval: Iterable[int]) -> None:
        self.unapproved = {each.call for each in findings if each.code == "approval_missing"}
        self.approved = set(needing_approval) - self.unapproved
        self.by_call: defaultdict[int | None, list[Finding]] = defaultdict(list)
        self.by_step: defaultdict[int | None, list[str]] = defaultdict(list)
        """The words to keep in view in each step that is cited."""
        for finding in findings:
            self.by_call[finding.call].append(finding)
            for evidence in finding.evidence:
                self.by_step[evidence.step].append(finding.thing)
                for name, value, step in evidence.values:
                    self.by_step[step] += (name.rpartition(".")[2], value.strip('"'), *evidence.words)


def masked_verdict(
    trace: Trace,
    findings: list[Finding],
    scanner: SecretScanner,
    *,
    steps: bool = False,
    needing_approval: Iterable[int] = (),
) -> Verdict:
    """The calls numbered in `needing_approval` are shown as approved, unless a finding says otherwise."""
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
        mask = scanner.masker(_secrets_in(_arguments_and_texts(trace), trace, scanner))
        cited = _Citations(verdict.findings, needing_approval)
        verdict.steps = [_step(index, event, cited, mask) for index, event in enumerate(trace.events)]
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


def points_at(argument: str | None, path: str) -> bool:
    """Whether a step's argument is the finding's own, lies inside it, or is the string that holds it."""
    shorter, longer = sorted((argument or "", path), key=len)
    return bool(shorter) and longer.startswith(shorter) and longer[len(shorter) :][:1] in ("", ".", "[")


def _secrets_behind(findings: list[Finding], trace: Trace, scanner: SecretScanner) -> list[Secret]:
    """A password is known by the key or words before it, and must stay hidden wherever else it turns up."""
    names_a_value = any(each.argument or each.thing or each.code == "undecidable" for each in findings)
    if not (
        names_a_value or any(note.quotes_trace or note.values for each in findings for note in each.evidence)
    ):
        return []
    return _secrets_in(_suspects(_arguments_and_texts(trace), scanner), trace, scanner)


def _secrets_in(parts: list[Json], trace: Trace, scanner: SecretScanner) -> list[Secret]:
    """With the approval tokens, among them the trace's own."""
    if trace.approval_token is None and not parts:
        return []
    unnamed = [{"": part} for part in parts]
    known = scanner.secrets_in(unnamed) if parts else []
    return known + tokens_in([{"approval_token": trace.approval_token}, *unnamed])


def _suspects(parts: list[Json], scanner: SecretScanner) -> list[Json]:
    """The parts that may hold a secret or an approval token. Whole groups are cleared at once."""
    has_prompt = bool(parts) and type(parts[0]) is str and len(parts[0]) in _PROMPT_LENGTHS
    first = 1 if has_prompt and _is_plain_prompt(parts[0], scanner) else 0
    suspects: list[Json] = []
    for start in range(first, len(parts), _PARTS_PER_PASS):
        if _any_suspect(group := parts[start : start + _PARTS_PER_PASS], scanner):
            suspects += (part for part in group if part and _any_suspect([part], scanner))
    return suspects


@lru_cache(maxsize=4)  # A file's conversations share their system prompt, often the longest text in them.
def _is_plain_prompt(text: str, scanner: SecretScanner) -> bool:
    return not scanner.suspects([], [text])


def _any_suspect(parts: list[Json], scanner: SecretScanner) -> bool:
    """A text is searched as it stands, which is far quicker than opening the JSON in it."""
    leaves = flatten({"": [part for part in parts if type(part) is not str]})
    return scanner.suspects(leaves.keys, [leaves.joined, *[part for part in parts if type(part) is str]])


def _arguments_and_texts(trace: Trace) -> list[Json]:
    parts: list[Json] = [entry.arguments for entry in trace.expect.must_call] if trace.expect else []
    parts += [trace.state] if trace.state else []
    for event in trace.events:
        if isinstance(event, Message):
            parts.append(event.text)
        else:
            parts += event.arguments, event.result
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
        evidence=[_masked_evidence(each, mask) for each in finding.evidence],
    )


def _masked_evidence(evidence: Evidence, mask: _Mask) -> Evidence:
    values, words = [], []
    for name, value, step in evidence.values:
        text = _masked_json_text(value, mask)
        # A word that the masked text lacks may be part of a secret.
        own = [word for word in evidence.words if word in text] if len(text) > LONG_VALUE else []
        size = _PASSAGE * len(own)
        shown = passages(text, own, size, with_start=False) if own else _shortened(text, MAX_TEXT)
        values.append((_shortened(mask(name), MAX_NAME), shown, step))
        words += own
    text = _shortened(mask(evidence.text), MAX_TEXT)
    return Evidence(text, evidence.step, values=values or (), words=words or ())


def _step(index: int, event: Event, cited: _Citations, mask: _Mask) -> Step:
    words = cited.by_step.get(index)
    if not isinstance(event, Call):
        return Step(event.role, _kept(mask(event.text), words), history=event.history)
    result = event.result
    if result is not None:
        result = _kept(mask(result if isinstance(result, str) else _masked_json(result, mask)), words)
    whole = [
        (mask(leaf.path), _masked_json(leaf.value, mask))
        for leaf in walk(event.arguments, open_strings=False)
        if not (isinstance(leaf.value, dict | list) and leaf.value)
    ]
    arguments = _kept_arguments(whole, cited.by_call.get(event.number, ()), words or ())
    return Step(
        "call",
        _shortened(mask(event.name), MAX_NAME),
        event.number,
        arguments,
        result,
        event.consent or ("approved" if event.number in cited.approved else None),
        history=not event.number,
        failed=event.error,
        lacks_approval=event.number in cited.unapproved,
        whole_arguments=() if arguments == whole else whole,
    )


def _kept_arguments(
    whole: list[tuple[str, str]], findings: Sequence[Finding], words: Sequence[str]
) -> list[tuple[str, str]]:
    """The first few, and as many more that a finding points at or that hold a cited value."""
    shown: list[tuple[str, str]] = []
    findings = [each for each in findings if each.argument][:_MAX_MARKS]
    for index, (path, value) in enumerate(whole):
        if len(shown) == 2 * MAX_ARGUMENTS:
            break
        path = _shortened(path, MAX_NAME)
        own = [each.thing for each in findings if points_at(each.argument, path)]
        own += words if path.rpartition(".")[2] in words else ()
        if own or index < MAX_ARGUMENTS:
            shown.append((path, _kept(value, own or None)))
    return [*shown, ("…", f"{more:,} more values")] if (more := len(whole) - len(shown)) else shown


def _kept(text: str, cited_words: Sequence[str] | None) -> str:
    """Text that a finding cites is kept whole or, if it is very long, around the cited words."""
    if cited_words is None:
        return _shortened(text, MAX_TEXT)
    return passages(text, cited_words, MAX_CITED_TEXT)


def _masked_json_text(text: str, mask: _Mask) -> str:
    try:
        return mask(_masked_json(json.loads(text), mask))
    except (ValueError, RecursionError):
        return mask(text)


def _masked_json(value: Json, mask: _Mask) -> str:
    """Strings are masked before they are escaped, as escaping would change a secret's spelling."""
    return as_json(map_strings(value, mask, mask))
