"""`sql`, for review."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import eq
from typing import Self

from replaygate.checks.selection import KeyNames, items_of
from replaygate.checks.sql import table_line
from replaygate.errors import UndecidableError
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.sql import statement_kinds, statement_tables
from replaygate.inspectors.sql_tables import allowed_globs, denied_globs
from replaygate.model.trace import Trace
from replaygate.model.verdict import PolicyLine
from replaygate.policy.sections import SqlOptions, TablesOptions
from replaygate.review.base.scoped import KeyedSection
from replaygate.review.base.section import Entry, FindingFilter, Gap, Note, Setting, has_any, once_per_trace
from replaygate.review.globsets import find_name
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
    fields = ("tools", "arguments", "allow", "dialect", "tables")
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
        yield from self._table_gaps(other, tool)

    @property
    def _tables(self) -> TablesOptions:
        return self.options.tables or TablesOptions()

    @property
    def _allowed_tables(self) -> list[str]:
        allow = self._tables.allow
        return ["*"] if allow is None else [glob for entry in allow for glob in allowed_globs(entry)]

    @property
    def _denied_tables(self) -> list[str]:
        return [glob for entry in self._tables.deny for glob in denied_globs(entry)]

    def _table_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        def gap(setting: Setting, what: str, table: str, cited: Setting) -> Gap:
            queries = [f"SELECT * FROM {table}", f"DELETE FROM {table}", f"INSERT INTO {table} VALUES (1)"]
            return Gap(setting, what, self.calls_with(tool, queries), cited.is_cited)

        allow, still_denied = self.at("tables.allow"), other._denied_tables
        for entry in other._tables.allow or ():
            if table := find_name([allowed_globs(entry)], [*self._allowed_tables, *still_denied]):
                yield gap(self.at("tables.allow", entry), f"a query of the table {entry}", table, allow)
        if other._tables.allow is None and (
            table := find_name([["*"]], [*self._allowed_tables, *still_denied])
        ):
            yield gap(allow, "a query of a table that is not listed", table, allow)
        for entry in self._tables.deny:
            if table := find_name([denied_globs(entry), other._allowed_tables], still_denied):
                setting = self.at("tables.deny", entry)
                yield gap(setting, f"a query of the table {entry}", table, setting)
        if self.options.tables is not None and other.options.tables is None:
            what, setting = "a statement whose tables cannot be known", self.at("tables")
            yield Gap(setting, what, self.calls_with(tool, ["CALL tidy()"]), setting.is_cited)

    def line(self, setting: Setting) -> PolicyLine | None:
        outer, _, key = (setting.key or "").partition(".")
        if outer != "tables" or not key:
            return super().line(setting)
        entries = self.policy.settings.get("sql", {}).get("tables", {}).get(key)
        is_written = entries is not None and setting.item in (None, *entries)
        return table_line(self.policy, key, setting.item) if is_written else None

    def dead_entries(self) -> Iterator[Note]:
        yield from super().dead_entries()
        for entry in self._tables.allow or ():
            if find_name([allowed_globs(entry)], self._denied_tables) is None:
                yield Note(self.at("tables.allow", entry), "is also denied, and deny wins")

    def entries(self) -> Iterator[Entry]:
        kinds_in = once_per_trace(partial(self._listed_in, statement_kinds))
        tables_in = once_per_trace(partial(self._listed_in, statement_tables))
        for entry in self._tables.allow or ():
            yield Entry(
                self.at("tables.allow", entry), has_any(tables_in, partial(in_scope, allowed_globs(entry)))
            )
        stopping = [self.at("tables.deny", entry) for entry in self._tables.deny]
        for setting in stopping + ([] if self._tables.allow is None else [self.at("tables.allow")]):
            yield Entry(setting, lambda trace: bool(tables_in(trace)), setting.is_cited)
        for kind, entry in self._kinds.items():
            yield Entry(self.at("allow", entry), has_any(kinds_in, partial(eq, kind)))
        yield Entry(self.at("allow"), lambda trace: bool(kinds_in(trace)), self.at("allow").is_cited)

    def _listed_in(self, lister: Callable[[str, str | None], list[str]], trace: Trace) -> set[str]:
        names = KeyNames(self.options.arguments)
        found: set[str] = set()
        nodes = (node for call in self.calls_in(trace) for node in names.nodes(call.arguments))
        for query in (item for node in nodes for item in items_of(node)):
            with suppress(UndecidableError):
                found.update(lister(str(query.value), self.options.dialect))
        return found


def _statement(kind: str) -> str:
    return _STATEMENTS.get(kind, f"{kind.upper()} t")


def _of_kind(kind: str) -> FindingFilter:
    return lambda found, _: found.failure == f"sql_not_allowed:{kind}"
