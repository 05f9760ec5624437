"""The fixtures that a command line names, and where their results may be written."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from replaygate.checks.where import validated
from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.locations import Location
from replaygate.runner.inputs import skipped_line
from replaygate.stack.fingerprint import watched_files
from replaygate.stack.fixtures import MAX_MISTAKES, Fixture, read_fixtures
from replaygate.stack.loading import Stack
from replaygate.traces import read_value


def fixtures_in(paths: Sequence[str], notify: Callable[[str], None]) -> list[Fixture]:
    """A `where` is compiled here, so that a bad one stops the command before any model is asked."""
    fixtures = read_fixtures(paths, lambda path: notify(skipped_line(path)))
    traces = (
        trace
        for each in fixtures
        for trace in read_value({"expect": each.row.get("expect"), "candidate": {}}, each.file, each.line)
    )
    if mistakes := [each for each in map(validated, traces) if isinstance(each, InputError)]:
        raise PolicyError(mistakes[:MAX_MISTAKES])
    return fixtures


def with_ids(fixtures: list[Fixture], ids: Sequence[str]) -> list[Fixture]:
    """All of them when no id is given."""
    if unknown := set(ids).difference(fixture.id for fixture in fixtures):
        raise ReplaygateError(f"none of the {len(fixtures):,} fixtures has the id {min(unknown)}")
    return [fixture for fixture in fixtures if not ids or fixture.id in ids]


def refuse_unsafe_output(out: str, inputs: Iterable[str | None], stack: Stack) -> None:
    if out == "-" or (os.path.exists(out) and not os.path.isfile(out)):
        raise ReplaygateError(f"--out must name a file, and {out} is none")
    if out.endswith(".gz"):
        raise ReplaygateError(f"{out} would not be compressed; give --out a name that ends in .jsonl")
    named = [stack.settings.system_prompt, stack.settings.tools]
    named += [name for names in watched_files(stack).values() for name in names]
    target = Path(out).resolve()
    beside = [Location(stack.file).sibling(name).path for name in named if name]
    for path in filter(None, (*inputs, stack.file, *beside)):
        if target.is_relative_to(Path(path).resolve()):
            relation = "inside" if os.path.isdir(path) else "the same file as"
            raise ReplaygateError(f"{out} is {relation} {path}, an input of this run; write it elsewhere")
