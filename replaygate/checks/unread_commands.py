"""Finds the tools that seem to run commands which no check reads, so that a run can name them."""

import re
from collections.abc import Iterable

from replaygate.checks.scripts import Scripts
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.patches import is_patch
from replaygate.inspectors.toolnames import Tool
from replaygate.model.trace import Call, Json
from replaygate.policy.resolved import ResolvedPolicy

_KEYS = "command commands cmd cmds argv script command_line cmd_line shell_command bash_command".split()
# An editor's verb, and an agent's slash command.
_NO_COMMAND = re.compile(r"\s*+(?:view|create|str_replace|insert|append|write|undo_edit)?$|/[\w:-]++(?!\S)")


class UnreadCommands:
    def __init__(self, policy: ResolvedPolicy) -> None:
        self._policy, self._scripts = policy, Scripts(policy)
        self._keys = KeyNames([*_KEYS, *self._scripts.options.arguments])

    def may_be_in(self, tool: Tool) -> bool:
        """A listed tool is left out: without a listed argument, its call is a finding already."""
        if self._policy.commands is None or self._policy.tools.standing(tool) == "deny":
            return False
        return self._scripts.options.tools is None or not self._scripts.apply_to(tool)

    def are_in(self, tool: Tool, calls: Iterable[Call], keys: set[str]) -> bool:
        """`keys` has those of all the calls, which nearly always settles it."""
        if not self._keys.any_in(keys):
            return False
        is_read = self._scripts.names.entry_for if self._scripts.apply_to(tool) else lambda key: None
        if all(is_read(key) for key in keys if self._keys.entry_for(key)):
            return False
        nodes = (node for call in calls for node in self._keys.nodes(call.arguments))
        return any(_is_command(node.value) and not is_read(str(node.step)) for node in nodes)


def _is_command(value: Json) -> bool:
    if type(value) is list:
        return bool(value)
    return type(value) is str and not _NO_COMMAND.match(value) and not is_patch(value)
