"""Judges a stream of traces, and keeps only what the run needs of each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct, field
from msgspec.structs import replace

from replaygate.checks.approvals import ApprovalsCheck
from replaygate.checks.where import validated
from replaygate.engine import Gate
from replaygate.errors import InputError
from replaygate.inspectors.toolnames import tool_of
from replaygate.masking import masked_verdict
from replaygate.model.trace import Trace
from replaygate.model.verdict import Detail, Finding, Verdict, key_of
from replaygate.text import shorten

MAX_VERSIONS = 5
_MAX_UNREAD_TOOLS = 100
_LONGEST_NAME = 100
_TRACES_PER_TALLY = 4096
# A batch should still be in the processor's cache when it is judged.
_TRACES_PER_BATCH = 96
_BYTES_PER_BATCH = 1 << 20


class Request(Struct, frozen=True):
    detail: Detail = Detail()
    keys: frozenset[str] | None = None
    """Judge only the traces whose `Verdict.key` is one of these."""
    input_format: str | None = None
    retrials: bool = False
    """Give the verdict of each recorded row its digest and its retrials."""


class Tally(Struct):
    """Counts for traces that may have no verdict of their own."""

    total: int = 0
    calls: int = 0
    read: int = 0
    """Unlike `total`, this and the next two count the traces that a filter left out."""
    read_calls: int = 0
    read_expecting_no_calls: int = 0
    formats: set[str] = field(default_factory=set)
    policy_versions: set[str] = field(default_factory=set)
    orphan_results: int = 0
    unrecorded_replies: int = 0
    keys: set[str] = field(default_factory=set)
    """Those of the request's keys that a trace has."""
    skipped_files: set[str] = field(default_factory=set)
    expecting: int = 0
    """How many of `total` have an `expect`."""
    files: Sequence[str] = ()
    """The first few of `file_count`. Only the tally that opens a run has them."""
    file_count: int = 0
    unread_tools: set[str] = field(default_factory=set)
    """The first few, by name, that were given a command which no check reads. They are masked."""

    def add(self, other: "Tally") -> None:
        self.total += other.total
        self.calls += other.calls
        self.read += other.read
        self.read_calls += other.read_calls
        self.read_expecting_no_calls += other.read_expecting_no_calls
        self.orphan_results += other.orphan_results
        self.expecting += other.expecting
        self.files = self.files or other.files
        self.file_count += other.file_count
        self.unrecorded_replies += other.unrecorded_replies
        self.formats |= other.formats
        self.keys |= other.keys
        self.unread_tools = set(sorted(self.unread_tools | other.unread_tools)[:_MAX_UNREAD_TOOLS])
        self.skipped_files |= other.skipped_files
        self.policy_versions = set(sorted(self.policy_versions | other.policy_versions)[:MAX_VERSIONS])


Outcome: TypeAlias = Verdict | InputError | Tally


def judge_stream(gate: Gate, traces: Iterable[Trace | InputError], request: Request) -> Iterator[Outcome]:
    """Verdicts and errors in input order, with a tally now and then and at the end."""
    tally = Tally()
    batch: list[Trace] = []
    size = 0
    for trace in traces:
        if type(trace) is Trace and (trace.expect is None or type(trace := validated(trace)) is Trace):
            if trace.recording is None:
                trace.row = None  # No check reads it, and it is half of what a batch would hold.
            batch.append(trace)
            size += trace.size
            if len(batch) < _TRACES_PER_BATCH and size < _BYTES_PER_BATCH:
                continue
        yield from _judge_batch(gate, batch, request, tally)
        batch, size = [], 0
        if isinstance(trace, InputError):
            yield trace
        if tally.read >= _TRACES_PER_TALLY:
            yield tally
            tally = Tally()
    yield from _judge_batch(gate, batch, request, tally)
    yield tally


def _judge_batch(gate: Gate, traces: list[Trace], request: Request, tally: Tally) -> list[Verdict]:
    batch = _tally_of(traces)
    if request.keys is not None:
        traces = [trace for trace in traces if key_of(trace.id) in request.keys]
        batch = replace(
            _tally_of(traces),
            read=batch.read,
            read_calls=batch.read_calls,
            read_expecting_no_calls=batch.read_expecting_no_calls,
            keys={key_of(trace.id) for trace in traces},
        )
    unread: set[str] = set()
    found = gate.findings_of_many(traces, unread)
    batch.unread_tools = {shorten(gate.scanner.mask(name), _LONGEST_NAME) for name in unread}
    tally.add(batch)
    recordings = [index for index, trace in enumerate(traces) if trace.recording is not None]
    kept = range(len(traces)) if request.detail.clean_traces else sorted({*found, *recordings})
    with_steps = {"always": range(len(traces)), "with_findings": found, "never": ()}[request.detail.steps]
    verdicts = [_verdict(gate, traces[i], found.get(i, []), steps=i in with_steps) for i in kept]
    if recordings and request.retrials:
        from replaygate.runner.retrials import add_retrials

        for index, verdict in zip(kept, verdicts, strict=True):
            add_retrials(verdict, traces[index], gate)
    return verdicts


def _tally_of(traces: list[Trace]) -> Tally:
    tally, calls = Tally(), 0
    for trace in traces:
        calls += len(trace.calls)
        tally.formats.add(trace.format)
        if trace.expect is not None:
            tally.expecting += 1
            tally.read_expecting_no_calls += trace.expect.no_calls
        if trace.policy_version:
            tally.policy_versions.add(trace.policy_version)
        if trace.orphan_results or trace.unrecorded_replies:
            tally.orphan_results += trace.orphan_results
            tally.unrecorded_replies += trace.unrecorded_replies
    tally.total = tally.read = len(traces)
    tally.calls = tally.read_calls = calls
    return tally


def _verdict(gate: Gate, trace: Trace, findings: list[Finding], *, steps: bool) -> Verdict:
    if not steps:
        return masked_verdict(trace, findings, gate.scanner)
    approvals = next(check for check in gate.checks if isinstance(check, ApprovalsCheck))
    needing = [call.number for call in trace.calls if approvals.watches(tool_of(call))]
    return masked_verdict(trace, findings, gate.scanner, steps=True, needing_approval=needing)
