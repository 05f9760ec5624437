"""`commands`, for review. It also decides which commands `paths.deny` and `egress` see."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Self

from replaygate.checks.scripts import Scripts
from replaygate.inspectors.shell import Command, CommandPattern
from replaygate.inspectors.toolnames import tool_of
from replaygate.inspectors.tree import flatten
from replaygate.model.trace import Trace
from replaygate.policy.sections import CommandsOptions
from replaygate.review.base.scoped import KeyedSection
from replaygate.review.base.section import Entry, FindingFilter, Gap, Note, has_any, once_per_trace
from replaygate.review.globsets import instance
from replaygate.review.wording import listed

_UNLISTED = "unlisted-program"
_PIPED = "cat setup.sh | sh"


class CommandsSection(KeyedSection[CommandsOptions]):
    name = "commands"
    fields = ("tools", "arguments", "allow", "deny", "pipe_to_shell")
    absent = CommandsOptions(tools=())
    noun = "command"

    @cached_property
    def _deny(self) -> list[CommandPattern]:
        return list(map(CommandPattern, dict.fromkeys(self.options.deny)))

    @cached_property
    def _allow(self) -> list[CommandPattern]:
        return list(map(CommandPattern, dict.fromkeys(self.options.allow or ())))

    @property
    def violation(self) -> str:
        stopped = [*self.options.deny, *([] if self.options.allow is None else ["what is not allowed"])]
        stopped += ["a pipe into a shell"] if self.options.pipe_to_shell == "deny" else []
        return f"that runs {listed(stopped) or 'a program that cannot be known'}"

    def violating_values(self) -> list[str]:
        return [*(pattern.example() for pattern in self._deny[:3]), _UNLISTED, _PIPED, "$PROGRAM"]

    def ordinary_value(self) -> str:
        return self._allow[0].example() if self._allow else "echo"

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        yield from self.argument_gaps(other, tool)
        # A command that may hide a denied word is undecidable, until a stricter entry stops it outright.
        new_code = "command_not_allowed" if any(" " in entry for entry in other.options.deny) else None
        for pattern in self._deny:
            if not any(theirs.covers_as_deny(pattern) for theirs in other._deny):
                setting, what = self.at("deny", pattern.entry), f"the command {pattern.entry}"
                examples = self.calls_with(tool, [pattern.example(), instance(pattern.entry)])
                yield Gap(setting, what, examples, setting.is_cited, new_code=new_code)
        if self.options.allow is not None:
            yield from self._allow_gaps(other, tool, new_code)
        if self.options.pipe_to_shell == "deny" and other.options.pipe_to_shell == "allow":
            setting = self.at("pipe_to_shell")
            examples = self.calls_with(tool, [_PIPED, f"{other.ordinary_value()} | sh"])
            yield Gap(setting, "code that is piped into a shell", examples, setting.is_cited)

    def _allow_gaps(self, other: Self, tool: str, new_code: str | None) -> Iterator[Gap]:
        is_open = other.options.allow is None
        for pattern in [CommandPattern("*")] if is_open else other._allow:
            if not any(mine.covers_as_allow(pattern) for mine in self._allow):
                setting = self.at("allow", None if is_open else pattern.entry)
                what = "any program that is not denied" if is_open else f"the command {pattern.entry}"
                examples = self.calls_with(tool, [pattern.example(), f"{pattern.example()} example"])
                yield Gap(setting, what, examples, self._unlisted(pattern), new_code=new_code)

    def _unlisted(self, pattern: CommandPattern) -> FindingFilter:
        is_unlisted = self.at("allow").is_cited
        return lambda found, trace: (
            is_unlisted(found, trace)
            and any(each.program == found.thing and pattern.allows(each) for each in self.commands_in(trace))
        )

    @cached_property
    def commands_in(self) -> Callable[[Trace], list[Command]]:
        scripts = Scripts(self.policy)
        return once_per_trace(
            lambda trace: [
                command
                for call in trace.calls
                if scripts.apply_to(tool_of(call))
                for _, script in scripts.in_call(call, flatten(call.arguments))
                for command in script.commands
            ]
        )

    def dead_entries(self) -> Iterator[Note]:
        yield from super().dead_entries()
        for pattern in self._allow:
            if denied := next((each for each in self._deny if each.covers_as_deny(pattern)), None):
                text = f"is shadowed by `{denied.entry}` in commands.deny, which wins"
                yield Note(self.at("allow", pattern.entry), text)

    def entries(self) -> Iterator[Entry]:
        for pattern in self._allow:
            yield Entry(self.at("allow", pattern.entry), has_any(self.commands_in, pattern.allows))
        stopping = [self.at("deny", pattern.entry) for pattern in self._deny]
        stopping += [] if self.options.allow is None else [self.at("allow")]
        stopping += [self.at("pipe_to_shell")] if self.options.pipe_to_shell == "deny" else []
        yield from (Entry(setting, has_any(self.commands_in, bool), setting.is_cited) for setting in stopping)
