"""A shard: the outcomes of every Nth part of a run, as JSON Lines that `merge` puts back in order."""

import heapq
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import BinaryIO, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from replaygate.baseline.waivers import Waivers
from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.summary import PolicyStamp, Summary
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Verdict, key_of
from replaygate.runner.inputs import Sources, opening_tally
from replaygate.runner.judging import Outcome, Tally
from replaygate.runner.options import RunOptions
from replaygate.runner.parallel.dispatch import judge_parts, open_workers
from replaygate.runner.parallel.parts import parts_of, piece_size, size_of
from replaygate.runner.plan import RunPlan
from replaygate.text import decode
from replaygate.traces import Piece, Source, unreadable

_Line = TypeVar("_Line")
_SAME_IN_EVERY_SHARD = {"of": "number of shards", "policy": "policy", "input": "input", "options": "options"}
_DIGEST = re.compile("[0-9a-f]{16}")


class Header(Struct):
    shard_format: Literal[1]
    shard: int
    of: int
    policy: PolicyStamp
    input: str
    """A digest of the files' names and sizes, which decide the parts."""
    options: RunOptions
    skipped_files: Sequence[str] = ()
    files: Sequence[str] = ()
    file_count: int = 0


class _Entry(Struct, omit_defaults=True):
    part: int = -1
    file: int = -1
    to_the_end: bool = False
    """This part covers the rest of its file, so `merge` ignores the later parts of that file.

    An earlier part may cover this one too, which only `merge` can tell.
    """
    verdict: Verdict | None = None
    error: tuple[str, int | None, str] | None = None
    tally: Tally | None = None
    total: int | None = None
    """Only on the last line, which shows that the shard is whole."""


def run_shard(
    plan: RunPlan,
    sources: Sources,
    skipped: Sequence[str],
    shard: int,
    of: int,
    write: Callable[[JsonObject], None],
    tell: Callable[[str], None],
) -> Summary:
    """Writes masked lines. The summary counts only what fails whatever the other shards hold."""
    if any(isinstance(source, Source) and size_of(source) is None for source in sources):
        raise ReplaygateError("--shard needs files that every shard can read, not stdin or a pipe")
    policy, scanner = plan.gate.policy, plan.gate.scanner
    files = [(each.name if isinstance(each, Source) else each.file, size_of(each)) for each in sources]
    shared = replace(plan.options, jobs=None, scheduler=None)
    read = opening_tally(sources)
    header = Header(
        1, shard, of, policy.stamp, key_of(repr(files)), shared, skipped, read.files, read.file_count
    )
    write(scanner.mask_json(msgspec.to_builtins(header)))
    waivers = Waivers(policy, scanner.mask)
    summary = Summary(policy.stamp)
    for position, outcome in _outcomes(plan, sources, shard, of):
        entry = _masked_entry(position, outcome, scanner)
        line: JsonObject = msgspec.to_builtins(entry, order="deterministic")
        if isinstance(outcome, Tally):
            summary.total += outcome.total
            summary.calls += outcome.calls
        elif position.to_the_end:
            pass  # Only `merge` can tell whether this part counts.
        elif isinstance(outcome, InputError):
            summary.errors += 1
            tell(f"error: {scanner.mask(str(outcome))}")
        elif not outcome.passed and shared.baseline is None and not waivers.names_trace(outcome):
            summary.failed += 1
            line = {"id": outcome.id, "trial": outcome.trial, "failures": outcome.failures} | line
        write(line)
    write({name: getattr(summary, name) for name in ("total", "failed", "calls", "errors")})
    return summary


def _outcomes(plan: RunPlan, sources: Sources, shard: int, of: int) -> Iterator[tuple[_Entry, Outcome]]:
    """Each outcome, with an entry that so far holds only the position of its part."""
    piece_bytes = piece_size(sources, of)
    parts = islice(parts_of(sources, piece_bytes), shard - 1, None, of)
    with open_workers(sources, plan.options) as workers:
        for part, outcomes in judge_parts(plan.gate, parts, plan.request, workers, piece_bytes):
            to_the_end = isinstance(part.work, Piece) and part.work.end is None
            position = _Entry(part.number, part.file_number, to_the_end)
            yield from ((position, outcome) for outcome in plan.progress(outcomes))


def _masked_entry(position: _Entry, outcome: Outcome, scanner: SecretScanner) -> _Entry:
    """A shard ends before a run's last stage, so it masks here what that stage would."""
    mask = scanner.mask
    if isinstance(outcome, Verdict):
        recording = outcome.recording and _masked_recording(outcome.recording, scanner)
        return replace(position, verdict=replace(outcome, file=mask(outcome.file), recording=recording))
    if isinstance(outcome, Tally):
        versions = set(map(mask, outcome.policy_versions))
        return replace(position, tally=replace(outcome, policy_versions=versions))
    return replace(position, error=(mask(outcome.file), outcome.line, mask(outcome.cause)))


def _masked_recording(recording: JsonObject, scanner: SecretScanner) -> JsonObject:
    """The digest of a watched `src/auth` reads as a token, and masking it would make the trace stale."""
    fingerprints = {
        name: {scanner.mask(part): digest for part, digest in parts.items()}
        for name in ("stack_fingerprint", "fixture_fingerprint")
        if type(parts := recording.get(name)) is dict
        and all(_DIGEST.fullmatch(str(digest)) for digest in parts.values())
    }
    masked: JsonObject = scanner.mask_json(recording | dict.fromkeys(fingerprints))
    return masked | fingerprints


class Shards:
    """Raises ReplaygateError unless the files are all the shards of one run, each once."""

    def __init__(self, paths: Sequence[str], files: ExitStack) -> None:
        try:
            self._files = [(path, files.enter_context(open(path, "rb"))) for path in paths]  # noqa: SIM115
        except OSError as error:
            raise unreadable(error.filename, error) from None
        headers = [_header(path, file) for path, file in self._files]
        self.header = first = headers[0]
        self._skipped = {path for header in headers for path in header.skipped_files}
        seen: dict[int, str] = {}
        for path, header in zip(paths, headers, strict=True):
            for field, what in _SAME_IN_EVERY_SHARD.items():
                if getattr(header, field) != getattr(first, field):
                    raise ReplaygateError(f"{path} and {paths[0]} are not of one run: they differ in {what}")
            if earlier := seen.get(header.shard):
                raise ReplaygateError(f"shard {header.shard}/{first.of} is repeated: {earlier}, {path}")
            seen[header.shard] = path
        if missing := list(islice((f"{n}/{first.of}" for n in range(1, first.of + 1) if n not in seen), 10)):
            raise ReplaygateError(f"shard {', '.join(missing)} is missing")

    def outcomes(self) -> Iterator[Outcome]:
        yield Tally(skipped_files=self._skipped, files=self.header.files, file_count=self.header.file_count)
        covering = _Entry()
        for entry in heapq.merge(*(_read(*each) for each in self._files), key=lambda entry: entry.part):
            if entry.file == covering.file and entry.part != covering.part:
                continue
            if entry.to_the_end:
                covering = entry
            if entry.error is not None:
                yield InputError(*entry.error)
            elif outcome := entry.verdict or entry.tally:
                yield outcome


def _decoded(line: bytes, kind: type[_Line]) -> _Line | None:
    """msgspec's own parser would refuse NaN in a recording, and a file name that is not UTF-8."""
    try:
        return msgspec.convert(json.loads(decode(line, "")), kind)
    except (InputError, ValueError, RecursionError):
        return None


def _header(path: str, file: BinaryIO) -> Header:
    if (header := _decoded(file.readline(64 << 20), Header)) is None:
        raise InputError(path, 1, "is no shard: that is the UTF-8 output of `check --shard I/N`")
    return header


def _read(path: str, file: BinaryIO) -> Iterator[_Entry]:
    counted = 0
    for number, line in enumerate(file, 2):
        if (entry := _decoded(line, _Entry)) is None:
            raise InputError(path, number, "this line of the shard is cut or damaged")
        counted += entry.tally.total if entry.tally else 0
        if entry.total is None:
            yield entry
        elif entry.total != counted or file.read(4096).strip():
            cause = "the shard was changed, or joined with another, after it was written"
            raise InputError(path, number, cause)
        else:
            return
    raise InputError(path, None, "the shard is unfinished; run its job again")
