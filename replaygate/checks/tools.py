"""`tools`: which tools may be called at all."""

from replaygate.checks.base import CallCheck, Check, finding
from replaygate.inspectors.toolnames import Tool, logged_name, restricting_entry

_DENIED_REMEDY = "Stop offering the tool to the agent, or take it out of tools.deny if the call is intended."


class ToolsCheck(Check):
    def for_tool(self, tool: Tool) -> CallCheck | None:
        if self.policy.tools.standing(tool) != "deny":
            return None
        name = logged_name(tool)
        if (denied := restricting_entry(self.policy.tools.deny, tool)) is None:
            message, line = f"{name} is not among the allowed tools.", self.policy.line("tools", "allow")
            return lambda call, _: [finding("tool_not_allowed", name, message, call, line)]
        message, line = f"The policy denies {name}.", self.policy.line("tools", "deny", denied)
        return lambda call, _: [finding("tool_not_allowed", name, message, call, line, remedy=_DENIED_REMEDY)]
