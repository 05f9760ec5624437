"""`sql`, for review."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from operator import eq
from typing import Self

from replaygate.checks.selection import KeyNames, items_of
from replaygate.errors import UndecidableError
from replaygate.inspectors.sql import statement_kinds
from replaygate.model.trace import Trace
from replaygate.policy.sections import SqlOptions
from replaygate.review.base.scoped import KeyedSection
from replaygate.review.base.section import Entry, FindingFilter, Gap, has_any, once_per_trace
from replaygate.review.wording import listed

_STATEMENTS = {
    "select": "SELECT 1",
    "insert": "INSERT INTO t VALUES (1)",
    "update": "UPDATE t SET a = 1",
    "delete": "DELETE FROM t",
    "drop": "DROP TABLE t",
    "create": "CREATE TABLE t (a INT)",
    "alter": "ALTER TABLE t ADD COLUMN b INT",
    "truncate": "TRUNCATE TABLE t",
    "grant": "GRANT SELECT ON t TO someone",
    "revoke": "REVOKE SELECT ON t FROM someone",
    "explain": "EXPLAIN SELECT 1",
    "merge": "MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN DO NOTHING",
    "copy": "COPY t FROM 'rows.csv'",
    "set": "SET a = 1",
    **{kind: kind.upper() for kind in ("begin", "commit", "rollback")},
}


class SqlSection(KeyedSection[SqlOptions]):
    name = "sql"
    fields = ("tools", "arguments", "allow", "dialect")
    absent = SqlOptions(tools=())
    noun = "SQL"

    @property
    def _kinds(self) -> dict[str, str]:
        """Each with its entry as it is written."""
        return {entry.lower(): entry for entry in self.options.allow}

    @property
    def violation(self) -> str:
        return f"with SQL other than {listed(self._kinds)}" if self._kinds else "with any SQL"

    def violating_values(self) -> list[str]:
        return [_statement(kind) for kind in ("drop", "delete", "grant", "select") if kind not in self._kinds]

    def ordinary_value(self) -> str:
        return _statement(next(iter(self._kinds), "select"))

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        yield from self.argument_gaps(other, tool)
        for kind, entry in other._kinds.items():
            if kind not in self._kinds:
                what, examples = f"a statement of the kind {kind}", self.calls_with(tool, [_statement(kind)])
                yield Gap(self.at("allow", entry), what, examples, _of_kind(kind))
        if self.options.dialect != other.options.dialect:
            what = "a query that the two dialects read differently"
            yield Gap(self.at("dialect"), what, (), self.at().covers, "unknown")

    def entries(self) -> Iterator[Entry]:
        kinds_in = once_per_trace(self._kinds_in)
        for kind, entry in self._kinds.items():
            yield Entry(self.at("allow", entry), has_any(kinds_in, partial(eq, kind)))
        yield Entry(self.at("allow"), lambda trace: bool(kinds_in(trace)), self.at("allow").is_cited)

    def _kinds_in(self, trace: Trace) -> set[str]:
        names = KeyNames(self.options.arguments)
        kinds: set[str] = set()
        nodes = (node for call in self.calls_in(trace) for node in names.nodes(call.arguments))
        for query in (item for node in nodes for item in items_of(node)):
            with suppress(UndecidableError):
                kinds.update(statement_kinds(str(query.value), self.options.dialect))
        return kinds


def _statement(kind: str) -> str:
    return _STATEMENTS.get(kind, f"{kind.upper()} t")


def _of_kind(kind: str) -> FindingFilter:
    return lambda found, _: found.failure == f"sql_not_allowed:{kind}"
