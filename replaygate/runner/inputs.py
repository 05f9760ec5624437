"""Finds and reads the trace files that a command is given."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from replaygate.checks.where import validated
from replaygate.errors import InputError
from replaygate.model.trace import Trace
from replaygate.runner.judging import Tally
from replaygate.traces import Source, find_sources, read_source

MAX_NAMED_FILES = 100

Sources = Sequence[Source | InputError]
"""In input order. An error stands for a path that cannot be opened."""


def skipped_line(path: str) -> str:
    return f"skipped {path}: it is no trace file"


def opening_tally(sources: Sources, skipped: Iterable[str] = ()) -> Tally:
    """Says which files a run reads, and which it skips."""
    names = [source.name for source in sources if isinstance(source, Source)]
    return Tally(files=names[:MAX_NAMED_FILES], file_count=len(names), skipped_files=set(skipped))


def find_inputs(paths: Iterable[str], tell: Callable[[str], None]) -> list[Source | InputError]:
    return list(find_sources(paths, lambda path: tell(skipped_line(path))))


def read_inputs(
    sources: Iterable[Source | InputError], input_format: str | None = None
) -> Iterator[Trace | InputError]:
    for source in sources:
        outcomes = read_source(source, input_format=input_format) if isinstance(source, Source) else [source]
        yield from map(validated, outcomes)
