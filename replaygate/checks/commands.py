"""`commands`: which programs a shell command may run."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.checks.forbidden import Forbidden
from replaygate.checks.scripts import Scripts
from replaygate.checks.selection import KeyNames, lacks_arguments
from replaygate.errors import UndecidableError
from replaygate.inspectors.shell import UNKNOWN, Command, CommandPattern, Script
from replaygate.inspectors.shell.downloads import runners_of_saved, without_local_code
from replaygate.inspectors.shell.runners import behind_runners, may_run_another
from replaygate.inspectors.shell.subcommands import subcommand
from replaygate.inspectors.toolnames import Tool, restricts, without_other_name
from replaygate.inspectors.tree import Leaves
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine


class CommandsCheck(Check):
    def prepare(self) -> None:
        self._scripts = Scripts(self.policy)
        self.options = self._scripts.options
        self._deny = list(self._patterns("deny", self.options.deny))
        self._allow = list(self._patterns("allow", self.options.allow or ()))
        self._forbidden = Forbidden(self.options.forbid, self.note_mistake)
        self._input_flags = KeyNames(self.options.input_flags)
        self._denials_of = lru_cache(1024)(self._denials_naming)
        if not self.options.arguments and not self.policy.mistakes:
            cause = "commands needs `arguments`: the keys that hold a command, such as [cmd]"
            self.note_mistake(cause, "commands")

    def _patterns(self, key: str, entries: Sequence[str]) -> Iterator[CommandPattern]:
        for entry in entries:
            try:
                yield CommandPattern(entry)
            except ValueError as error:
                self.note_mistake(f"`{entry}` in commands.{key}: {error}", "commands", key, entry)

    def for_tool(self, tool: Tool) -> CallCheck | None:
        is_typed = restricts(self.options.input_tools, without_other_name(tool))
        return partial(self._judge, is_typed) if self._scripts.apply_to(tool) else None

    def _judge(self, is_typed: bool, call: Call, leaves: Leaves) -> list[Finding]:
        scripts = self._scripts.in_call(call, leaves)
        if not scripts and self.options.tools is not None and not is_typed:
            return [lacks_arguments(call, self._scripts.names, self.policy.line("commands", "arguments"))]
        found = [each for path, script in scripts for each in self._in_script(call, path, script)]
        if found and (is_typed or self._is_flagged_as_input(call, leaves)):
            return [each for each in found if each.code != "undecidable"]
        return found

    def _is_flagged_as_input(self, call: Call, leaves: Leaves) -> bool:
        return any(
            node.value is True or node.value == "true" for node in self._input_flags.in_call(call, leaves)
        )

    def _in_script(self, call: Call, path: str, script: Script) -> Iterator[Finding]:
        piped, unknown, commands = script.piped_shells, script.unknown, script.commands
        # An allow list cannot vouch for a program that has no name.
        if self.options.unknown_code == "local" and self.options.allow is None:
            piped, unknown = without_local_code(script)
            commands = [*commands, *(each for _, each in script.unnamed)] if script.unnamed else commands
        for command in commands:
            try:
                if found := self._on_command(call, path, command) or self._behind(call, path, command):
                    yield from found
            except UndecidableError as error:
                unknown = [*unknown, str(error)]
        if self.options.pipe_to_shell == "deny":
            line = self.policy.line("commands", "pipe_to_shell")
            for shell in piped:
                yield _not_allowed(call, path, shell, f"The command pipes code into {shell}.", line)
        for program in runners_of_saved(script) if self.options.download_and_run == "deny" else ():
            line = self.policy.line("commands", "download_and_run")
            yield _not_allowed(call, path, program, "The command runs a file that it downloads.", line)
        for reason in unknown:
            yield undecidable(call, reason, self.policy.line("commands"), argument=path)

    def _behind(self, call: Call, path: str, command: Command) -> list[Finding]:
        """`deny` looks behind package runners. `forbid` also looks at scripts and behind other runners."""
        if not may_run_another(command.program):
            return []
        for inner in behind_runners(command) if self._deny else ():
            if found := self._on_command(call, path, inner):
                return found
        for inner in behind_runners(command, with_scripts=True) if self.options.forbid else ():
            if found := self._if_forbidden(call, path, inner):
                return found
        return []

    def _if_forbidden(self, call: Call, path: str, command: Command) -> list[Finding]:
        found = []
        for group, entry in self._forbidden.matches(command):
            program = "a program" if command.program == UNKNOWN else command.program
            message = f"The command runs {program} in a way that `{group.name}` forbids."
            message = f"{message} {group.options.reason or ''}".strip()
            line = self.policy.line("commands", "forbid", group.name)
            found.append(_not_allowed(call, path, command.program, message, line, entry))
        return found

    def _denials_naming(self, program: str) -> list[CommandPattern]:
        return [pattern for pattern in self._deny if pattern.names_program(program)]

    def _is_unlisted(self, command: Command) -> bool:
        must_be_listed = self.options.allow is not None and command.needs_allowing
        return must_be_listed and not any(pattern.allows(command) for pattern in self._allow)

    def _on_command(self, call: Call, path: str, command: Command) -> list[Finding]:
        program = command.program
        denials = self._denials_of(program)
        if not denials and self.options.allow is None:
            return self._if_forbidden(call, path, command) if self.options.forbid else []
        answers = [(pattern.denies(command), pattern.entry) for pattern in denials]
        for denied, entry in answers:
            if denied:
                message = f"The command runs `{entry}`, which is denied."
                line = self.policy.line("commands", "deny", entry)
                return [_not_allowed(call, path, program, message, line)]
        if found := self._if_forbidden(call, path, command):
            return found
        if self._is_unlisted(command):
            listed = [pattern.words for pattern in self._allow if pattern.names_program(program)]
            what = f"{program} with arguments that" if listed else f"{program}, which"
            message = f"The command runs {what} commands.allow does not list."
            line = self.policy.line("commands", "allow")
            return [_not_allowed(call, path, program, message, line, subcommand(command, listed))]
        for denied, entry in answers:
            if denied is None:
                reason = f"only running the command would show whether it is `{entry}`"
                return [undecidable(call, reason, self.policy.line("commands", "deny", entry), argument=path)]
        return []


def _not_allowed(
    call: Call, path: str, program: str, message: str, line: PolicyLine, way: str = ""
) -> Finding:
    """`way` tells mistakes apart where one setting stops many."""
    details = {"argument": path, "thing": program, "manner": f"{line.entry} {way}".strip()}
    return finding("command_not_allowed", program, message, call, line, **details)
