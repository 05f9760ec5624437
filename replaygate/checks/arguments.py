"""`arguments`: forbidden keys, tool schemas, and arguments that cannot be parsed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from replaygate.checks.base import CallCheck, Check, finding
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.keys import fold
from replaygate.inspectors.toolnames import Tool, restricts
from replaygate.inspectors.tree import Leaves, walk
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.sections import ArgumentsOptions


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

    def for_tool(self, tool: Tool) -> CallCheck | None:
        return self._judge if restricts(self.options.tools, tool) else _unparsable

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        malformed = [call for call in calls if call.malformed]
        return not (self._schemas or malformed or self._forbidden.any_in(leaves.keys))

    def _judge(self, call: Call, leaves: Leaves) -> list[Finding]:
        found = _unparsable(call, leaves)
        if self._forbidden.any_in(leaves.keys):
            line_of = partial(self.policy.line, "arguments", "forbidden_keys")
            found += forbidden_keys(call, self._forbidden, line_of)
        if self._schemas and not call.malformed:
            found += self._schemas.violations(call)
        return found


def _unparsable(call: Call, _: Leaves) -> list[Finding]:
    if not call.malformed:
        return []
    return [finding("invalid_arguments", call.name, "The arguments are no JSON object.", call, None)]


def forbidden_keys(
    call: Call, names: KeyNames, line_of: Callable[[str], PolicyLine | None]
) -> Iterator[Finding]:
    for node in walk(call.arguments):
        if type(node.step) is str and (entry := names.entry_for(node.step)):
            path, line, message = node.path, line_of(entry), f"The key `{node.step}` is forbidden."
            yield finding("forbidden_arg", path, message, call, line, argument=path, thing=fold(entry))
