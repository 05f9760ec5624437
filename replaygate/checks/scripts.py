"""The shell commands in a call, parsed once for the command, path and egress checks."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from replaygate.checks.selection import KeyNames, items_of
from replaygate.checks.windows import in_named_shell, windows_for
from replaygate.inspectors.shell import Script, parse_command
from replaygate.inspectors.toolnames import Tool, restricts, tool_of
from replaygate.inspectors.tree import Leaves, Node
from replaygate.memo import memoized
from replaygate.model.trace import Call, Json
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import CommandsOptions

BATCH_KEYS = KeyNames(["commands", "cmds", "scripts"])
_ARGUMENT_KEYS = KeyNames(["args", "argv", "arguments"])


class Scripts:
    def __init__(self, policy: ResolvedPolicy) -> None:
        self.options = policy.commands or CommandsOptions(tools=())
        self.names = KeyNames(self.options.arguments)
        self._folders = KeyNames(self.options.folder_arguments)
        self._likely = self.options.expansions == "likely"
        self._windows_for = memoized(partial(windows_for, self.options))

    def apply_to(self, tool: Tool) -> bool:
        return restricts(self.options.tools, tool) or restricts(self.options.input_tools, tool)

    def may_be_in(self, leaves: Leaves) -> bool:
        return bool(self.names.entries) and self.names.any_in(leaves.keys)

    def in_call(self, call: Call, leaves: Leaves) -> list[tuple[str, Script]]:
        """Each script with its argument's path."""
        if leaves.scripts is None:
            nodes = self.names.in_call(call, leaves)
            folders = self._folders.in_call(call, leaves)
            folder = folders[0].value if folders and type(folders[0].value) is str else ""
            if self.options.unknown_code == "local":
                nodes = [part for node in nodes for part in self._outside_objects(node)]
            windows = self._windows_for(tool_of(call)) if self.options.windows else None
            if windows and "shell" in call.arguments:
                windows = in_named_shell(windows, call.arguments["shell"])
            parse = partial(parse_command, folder=folder, windows=windows, likely=self._likely)
            leaves.scripts = [script for node in nodes for script in _scripts_at(node, parse)]
        scripts: list[tuple[str, Script]] = leaves.scripts
        return scripts

    def _outside_objects(self, node: Node) -> list[Node]:
        """In `commands: [{command: …}]`, each object's own key is read, so the list needs no reading."""
        if type(node.value) is not list or not any(type(item) is dict for item in node.value):
            return [node]
        return [
            item
            for item in items_of(node)
            if type(item.value) is not dict or not self.names.any_in(set(item.value))
        ]


def _scripts_at(node: Node, parse: Callable[[str | Sequence[str]], Script]) -> Iterator[tuple[str, Script]]:
    value = node.value
    if type(value) is str:
        yield node.path, parse(" ".join([value, *_separate_arguments(node)]))
    elif is_words(value):
        if BATCH_KEYS.entry_for(node.owner) or (value and " " in str(value[0]).strip()):
            yield from ((item.path, parse(str(item.value))) for item in items_of(node))
        if not BATCH_KEYS.entry_for(node.owner) and not (len(value) == 1 and " " in str(value[0]).strip()):
            yield node.path, parse(list(map(str, value)))
    elif type(value) is list and all(map(is_words, value)):
        for index, words in enumerate(value):
            yield f"{node.path}[{index}]", parse(list(map(str, words)))
    else:
        yield node.path, Script(unknown=["the command is neither text nor a list of words"])


def is_words(value: Json) -> bool:
    return type(value) is list and all(type(word) in (str, int, float) for word in value)


def _separate_arguments(program: Node) -> Iterator[str]:
    """Some tools take {"command": "git", "args": ["push"]}."""
    siblings = program.parent.value if program.parent and type(program.parent.value) is dict else {}
    for key in sorted(siblings):
        if key != program.step and _ARGUMENT_KEYS.entry_for(key):
            if is_words(words := siblings[key]):
                yield shlex.join(map(str, words))
            elif type(words) is str:
                yield words
