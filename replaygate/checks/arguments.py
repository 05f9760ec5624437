"""`arguments`: forbidden keys, tool schemas, and arguments that cannot be parsed."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from replaygate.checks.base import CallCheck, Check, finding
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.keys import fold
from replaygate.inspectors.tree import Leaves, walk
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.sections import ArgumentsOptions

_IS_MALFORMED = attrgetter("malformed")


class ArgumentsCheck(Check):
    def prepare(self) -> None:
        self.options = self.policy.arguments or ArgumentsOptions()
        self._forbidden = KeyNames(self.options.forbidden_keys)
        self._schemas = None
        if self.options.schemas is not None:
            from replaygate.checks.schemas import ToolSchemas

            self._schemas = ToolSchemas(self.options.schemas[0], self.policy.line("arguments", "schemas"))
            for cause in self._schemas.mistakes:
                self.note_mistake(f"arguments.schemas: {cause}", "arguments", "schemas")

    def for_tool(self, tool: str) -> CallCheck | None:
        if not in_scope(self.options.tools, tool):
            return _unparsable
        return self._keys if self._schemas is None else self._keys_and_schema

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        return not (self._schemas or self._forbidden.any_in(leaves.keys) or any(map(_IS_MALFORMED, calls)))

    def _keys(self, call: Call, leaves: Leaves) -> list[Finding] | None:
        if not (self._forbidden.any_in(leaves.keys) or call.malformed):
            return None
        found = forbidden_keys(
            call, self._forbidden, lambda key: self.policy.line("arguments", "forbidden_keys", key)
        )
        return [*_unparsable(call, leaves), *found]

    def _keys_and_schema(self, call: Call, leaves: Leaves) -> list[Finding]:
        assert self._schemas is not None
        found = self._keys(call, leaves) or []
        return found if call.malformed else found + self._schemas.violations(call)


def _unparsable(call: Call, _: Leaves) -> Sequence[Finding]:
    if not call.malformed:
        return ()
    return [finding("invalid_arguments", call.name, "The arguments are no JSON object.", call, None)]


def forbidden_keys(
    call: Call, names: KeyNames, line_of: Callable[[str], PolicyLine | None]
) -> Iterator[Finding]:
    for node in walk(call.arguments):
        if type(node.step) is str and (entry := names.entry_for(node.step)):
            path, message = node.path, f"The key `{node.step}` is forbidden."
            yield finding(
                "forbidden_arg", path, message, call, line_of(entry), argument=path, thing=fold(entry)
            )
