"""`sql`: which kinds of statement a query may hold."""

from collections.abc import Iterator

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.checks.selection import KeyNames, items_of, lacks_arguments
from replaygate.errors import UndecidableError
from replaygate.inspectors.sql import KINDS, check_dialect, statement_kinds
from replaygate.inspectors.toolnames import Tool, restricts
from replaygate.inspectors.tree import Leaves, Node
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding
from replaygate.policy.sections import SqlOptions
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
