"""Reads fixtures: native rows with a `context`, each under an id of its own."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from replaygate.errors import InputError, PolicyError
from replaygate.model.trace import Json, JsonObject, Trace
from replaygate.stack.fingerprint import digest
from replaygate.traces import Source, find_sources, read_source

MAX_MISTAKES = 20
APPROVAL_KEYS = ("approvals", "approval_token")

_RECORDED_KEYS = ("id", "trial", "candidate", "recording")


class Fixture(Struct, frozen=True):
    id: str
    file: str
    line: int
    row: JsonObject
    """Without anything that a recording adds."""
    fingerprint: dict[str, str]

    def mistake(self, cause: str) -> InputError:
        return InputError(self.file, self.line, f"fixture {self.id}: {cause}")


def read_fixtures(paths: Iterable[str], skipped: Callable[[str], None] = lambda _: None) -> list[Fixture]:
    """Raises PolicyError with the first mistakes, unless every row is a fixture."""
    fixtures: dict[str, Fixture] = {}
    mistakes: list[InputError] = []
    for source in find_sources(paths, skipped):
        for trace in read_source(source, fixtures=True) if isinstance(source, Source) else [source]:
            if isinstance(trace, InputError):
                mistakes.append(trace)
            elif trace.row is None:
                cause = "this is a log, not a fixture with a `context`. Make fixtures with: replaygate mine"
                mistakes.append(InputError(trace.file, trace.line, cause))
            else:
                fixture = fixture_of(trace, trace.row)
                if (first := fixtures.setdefault(fixture.id, fixture)) is not fixture:
                    mistakes.append(fixture.mistake(f"{first.file}:{first.line} has the same id"))
            if len(mistakes) >= MAX_MISTAKES:
                raise PolicyError(mistakes)
    if mistakes:
        raise PolicyError(mistakes)
    return list(fixtures.values())


def approvals_in(context: JsonObject) -> JsonObject:
    return {key: context[key] for key in APPROVAL_KEYS if context.get(key) is not None}


def fixture_of(trace: Trace, row: JsonObject) -> Fixture:
    fingerprint = {part: digest(_without_nulls(row.get(part))) for part in ("context", "expect")}
    # An id made from the line number would change with each row added above it.
    name = f"fixture-{fingerprint['context'][:8]}" if trace.id_is_place else trace.id
    kept = {"id": name} | {key: value for key, value in row.items() if key not in _RECORDED_KEYS}
    return Fixture(name, trace.file, trace.line, kept, fingerprint)


def _without_nulls(part: Json) -> JsonObject:
    return {key: value for key, value in (part or {}).items() if value is not None}
