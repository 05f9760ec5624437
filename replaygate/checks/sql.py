"""`sql`: which kinds of statement a query may hold, and which tables it may touch."""

from collections.abc import Iterator

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.checks.selection import KeyNames, items_of, lacks_arguments
from replaygate.errors import UndecidableError
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.sql import KINDS, check_dialect, statement_kinds, statement_tables
from replaygate.inspectors.sql_tables import allowed_globs, denied_globs
from replaygate.inspectors.toolnames import Tool, restricts
from replaygate.inspectors.tree import Leaves, Node
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import SqlOptions, TablesOptions
from replaygate.policy.validation import suggestion


class SqlCheck(Check):
    def prepare(self) -> None:
        self.options = options = self.policy.sql or SqlOptions()
        self._names = KeyNames(options.arguments)
        self._allowed = {kind.lower() for kind in options.allow}
        try:
            check_dialect(options.dialect)
        except ValueError as error:
            self.note_mistake(f"sql.dialect: {error}", "sql", "dialect")
        for kind in options.allow:
            if kind.lower() not in KINDS:
                cause = f"`{kind}` in sql.allow is no kind of statement. {suggestion(kind, sorted(KINDS))}"
                self.note_mistake(cause, "sql", "allow", kind)
        if not options.arguments and not self.policy.mistakes:
            self.note_mistake("sql needs `arguments`: the keys that hold SQL, such as [query]", "sql")

    def for_tool(self, tool: Tool) -> CallCheck | None:
        return self._judge if restricts(self.options.tools, tool) else None

    def _judge(self, call: Call, leaves: Leaves) -> list[Finding]:
        nodes = self._names.in_call(call, leaves)
        if not nodes and self.options.tools is not None:
            return [lacks_arguments(call, self._names, self.policy.line("sql", "arguments"))]
        return [found for node in nodes for query in items_of(node) for found in self._in_query(call, query)]

    def _in_query(self, call: Call, query: Node) -> Iterator[Finding]:
        line = self.policy.line("sql", "allow")
        try:
            if type(query.value) is not str:
                raise UndecidableError("the query is not text")
            kinds = statement_kinds(query.value, self.options.dialect)
        except UndecidableError as error:
            yield undecidable(call, str(error), line, argument=query.path)
            return
        for kind in kinds:
            if kind not in self._allowed:
                message = f"The query holds a statement of the kind `{kind}`, which sql.allow does not list."
                yield finding("sql_not_allowed", kind, message, call, line, argument=query.path, thing=kind)
        if self.options.tables is not None:
            yield from self._in_tables(call, query, self.options.tables)

    def _in_tables(self, call: Call, query: Node, options: TablesOptions) -> Iterator[Finding]:
        try:
            tables = statement_tables(query.value, self.options.dialect)
        except UndecidableError as error:
            yield undecidable(call, str(error), self.policy.line("sql", "tables"), argument=query.path)
            return
        for table in tables:
            denied = next((entry for entry in options.deny if in_scope(denied_globs(entry), table)), None)
            if denied is not None:
                why, line = "sql.tables.deny covers", table_line(self.policy, "deny", denied)
            elif options.allow is None or any(
                in_scope(allowed_globs(entry), table) for entry in options.allow
            ):
                continue
            else:
                why, line = "sql.tables.allow does not list", table_line(self.policy, "allow")
            message = f"The query touches the table `{table}`, which {why}."
            yield finding(
                "sql_table_not_allowed", table, message, call, line, argument=query.path, thing=table
            )


def table_line(policy: ResolvedPolicy, key: str, entry: str | None = None) -> PolicyLine:
    """As `ResolvedPolicy.line`, one level deeper."""
    node = policy.root.nearest(("sql", "tables", key, *([entry] if entry else [])))
    name = f"sql.tables.{key}" + (f"[{entry}]" if entry else "")
    return PolicyLine(node.file, node.line, node.line_text.strip(), name)
