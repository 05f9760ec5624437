"""A shard: the outcomes of every Nth part of a run, as JSON Lines that `merge` puts back in order."""

import heapq
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import BinaryIO, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.summary import PolicyStamp
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Verdict, key_of
from replaygate.runner.judging import Outcome, Tally
from replaygate.runner.parallel.dispatch import judge_parts, open_workers
from replaygate.runner.parallel.parts import parts_of, piece_size, size_of
from replaygate.runner.run import Run, RunOptions
from replaygate.traces import Piece, Source, unreadable

_Line = TypeVar("_Line")
_DIGEST = re.compile("[0-9a-f]{16}")


class Header(Struct):
    shard_format: Literal[1]
    shard: int
    of: int
    policy: PolicyStamp
    input: str
    """A digest of the files' names and sizes, which decide the parts."""
    options: RunOptions


class _Entry(Struct, omit_defaults=True):
    part: int = -1
    file: int = -1
    to_the_end: bool = False
    """This part covers the rest of its file, so all later parts of that file are void.

    It may itself be void, which only `merge` can tell.
    """
    verdict: Verdict | None = None
    error: tuple[str, int | None, str] | None = None
    tally: Tally | None = None
    total: int | None = None
    """Only on the last line, which shows that the shard is whole."""


def shard_lines(
    run: Run, sources: Sequence[Source | InputError], shard: int, of: int
) -> Iterator[JsonObject]:
    """Counts in `run.summary` what fails whatever the other shards hold."""
    if any(isinstance(source, Source) and size_of(source) is None for source in sources):
        raise ReplaygateError("--shard needs files that every shard can read, not stdin or a pipe")
    options, summary, scanner = run.options, run.summary, run.gate.scanner
    listing = repr(
        [(each.name if isinstance(each, Source) else each.file, size_of(each)) for each in sources]
    )
    shared = replace(options, jobs=None, scheduler=None)
    yield scanner.mask_json(
        msgspec.to_builtins(Header(1, shard, of, summary.policy, key_of(listing), shared))
    )
    waived = {key_of(waiver["trace"]) for waiver in run.gate.policy.settings.get("waivers", ())}
    for entry in _entries(run, sources, shard, of):
        line: JsonObject = msgspec.to_builtins(entry, order="deterministic")
        verdict = entry.verdict
        may_be_excused = options.baseline is not None or entry.to_the_end
        if verdict and verdict.findings and not may_be_excused and verdict.key not in waived:
            summary.failed += 1
            line = {"id": verdict.id, "trial": verdict.trial, "failures": verdict.failures} | line
        yield line
    summary.total, summary.calls = run.tally.total, run.tally.calls
    yield {"total": summary.total, "failed": summary.failed, "calls": summary.calls, "errors": summary.errors}


def _entries(run: Run, sources: Sequence[Source | InputError], shard: int, of: int) -> Iterator[_Entry]:
    piece_bytes, scanner = piece_size(sources, of), run.gate.scanner
    parts = islice(parts_of(sources, piece_bytes), shard - 1, None, of)
    with open_workers(sources, run.options.jobs, run.options.scheduler) as workers:
        for part, outcomes in judge_parts(run.gate, parts, run.request, workers, piece_bytes):
            place = _Entry(
                part.number, part.file_number, isinstance(part.work, Piece) and part.work.end is None
            )
            for outcome in run.watch(outcomes):
                if isinstance(outcome, Verdict):
                    outcome.file = scanner.mask(outcome.file)
                    outcome.recording = outcome.recording and _masked(outcome.recording, scanner)
                    yield replace(place, verdict=outcome)
                elif isinstance(outcome, Tally):
                    outcome.policy_versions = set(map(scanner.mask, outcome.policy_versions))
                    run.tally.add(outcome)
                    yield replace(place, tally=outcome)
                else:
                    if not place.to_the_end:
                        run.fail(outcome)
                    error = scanner.mask(outcome.file), outcome.line, scanner.mask(outcome.cause)
                    yield replace(place, error=error)


def _masked(recording: JsonObject, scanner: SecretScanner) -> JsonObject:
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
        self._files = [(path, files.enter_context(_open(path))) for path in paths]
        headers = [_header(path, file) for path, file in self._files]
        self.header = first = headers[0]
        seen: dict[int, str] = {}
        for path, header in zip(paths, headers, strict=True):
            for field, what in (
                ("of", "number of shards"),
                ("policy", "policy"),
                ("input", "input"),
                ("options", "options"),
            ):
                if getattr(header, field) != getattr(first, field):
                    raise ReplaygateError(f"{path} and {paths[0]} are not of one run: they differ in {what}")
            if header.shard in seen:
                raise ReplaygateError(
                    f"shard {header.shard}/{first.of} is repeated: {seen[header.shard]}, {path}"
                )
            seen[header.shard] = path
        if missing := list(islice((f"{n}/{first.of}" for n in range(1, first.of + 1) if n not in seen), 10)):
            raise ReplaygateError(f"shard {', '.join(missing)} is missing")

    def outcomes(self) -> Iterator[Outcome]:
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


def _open(path: str) -> BinaryIO:
    try:
        return open(path, "rb")
    except OSError as error:
        raise unreadable(path, error) from None


def _decoded(line: bytes, kind: type[_Line]) -> _Line | None:
    """msgspec's own parser would refuse NaN in a recording, and a file name that is not UTF-8."""
    try:
        return msgspec.convert(json.loads(line.decode("utf-8-sig")), kind)
    except (ValueError, RecursionError):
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
            raise InputError(
                path, number, "the shard was changed, or joined with another, after it was written"
            )
        else:
            return
    raise InputError(path, None, "the shard is unfinished; run its job again")
