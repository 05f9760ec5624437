"""What good traces show of each tool, gathered one trace at a time, and the strict policy that fits it."""

import glob
import re
from collections import Counter, defaultdict

from replaygate.checks.selection import KeyNames, items_of
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.toolnames import Tool, bare_name, spellings, tool_of
from replaygate.inspectors.tree import flatten
from replaygate.model.trace import Call, Trace
from replaygate.review.learn.draft import Draft

UNPRINTABLE = re.compile("<secret:[^>]*>|[\0\ud800-\udfff]")

_COMMAND_KEYS = KeyNames(["command", "cmd", "commands"])
_PATH_KEYS = KeyNames(["path", "paths", "file_path", "file", "filename", "directory", "dir_path"])
_SHELL_WORDS = frozenset("bash cmd command exec execute powershell run sh shell terminal".split())
_WRITING_WORDS = frozenset(
    """book buy cancel charge delete deploy drop merge modify pay publish purchase refund remove send
    transfer update""".split()
)
_READING_WORDS = frozenset("check find get list read search".split())
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class _Keys:
    """Which of some key names hold text wherever they are given."""

    def __init__(self, names: KeyNames) -> None:
        self._names = names
        self.seen: set[str] = set()
        self.not_text: set[str] = set()

    def add(self, call: Call, keys: set[str]) -> None:
        for node in self._names.nodes(call.arguments) if self._names.any_in(keys) else ():
            entry = self._names.entry_for(node.owner) or ""
            self.seen.add(entry)
            if not all(type(item.value) is str for item in items_of(node)):
                self.not_text.add(entry)


def _with_text(*keys: _Keys) -> list[str]:
    seen = {entry for each in keys for entry in each.seen}
    return sorted(seen.difference(*(each.not_text for each in keys)))


class _Use:
    """How the calls with one name were made."""

    def __init__(self) -> None:
        self.calls = 0
        self.tools: set[Tool] = set()
        """One for each MCP server that offers it."""
        self.command_keys = _Keys(_COMMAND_KEYS)

    @property
    def spellings(self) -> set[str]:
        return {name for tool in self.tools for name in spellings(tool)}

    @property
    def runs_commands(self) -> bool:
        """An editor's `command` is a word such as `view`, so the tool's name must suggest a shell too."""
        words = _words(" ".join(self.spellings))
        return not _SHELL_WORDS.isdisjoint(words) and bool(_with_text(self.command_keys))


class Survey:
    def __init__(self) -> None:
        self.has_calls = False
        self._traces = 0
        self._uses: defaultdict[str, _Use] = defaultdict(_Use)
        self._approved: set[str | None] = set()
        self._path_keys = _Keys(_PATH_KEYS)

    def add(self, trace: Trace) -> None:
        self._traces += 1
        self.has_calls |= bool(trace.calls)
        self._approved.update(record.tool for record in trace.approvals)
        for call in (call for call in trace.calls if call.name):
            use, keys = self._uses[call.name], flatten(call.arguments).keys
            use.calls += 1
            use.tools.add(tool_of(call))
            use.command_keys.add(call, keys)
            self._path_keys.add(call, keys)
            if call.consent:
                self._approved.add(call.name)

    def spellings_of(self, name: str) -> set[str]:
        return self._uses[name].spellings if name in self._uses else set(spellings(name))

    def first_draft(self, name: str) -> Draft:
        scanner, uses = SecretScanner(), self._uses
        entries = {tool: UNPRINTABLE.sub("*", glob.escape(scanner.mask(tool))) for tool in sorted(uses)}
        counts: Counter[str] = Counter()
        for tool, entry in entries.items():
            counts[entry] += uses[tool].calls
        shells = [tool for tool in entries if uses[tool].runs_commands]
        return Draft(
            name,
            self._traces,
            dict(counts),
            approved=[entry for tool, entry in entries.items() if self._needs_approval(tool)],
            command_tools=[entries[tool] for tool in shells],
            command_keys=_with_text(*(uses[tool].command_keys for tool in shells)),
            path_keys=_with_text(self._path_keys),
        )

    def _needs_approval(self, name: str) -> bool:
        return name in self._approved or any(map(changes_things, self._uses[name].tools))


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def changes_things(tool: Tool) -> bool:
    """The name of an MCP server, such as `search`, says nothing of what one of its tools does."""
    words = _words(bare_name(tool))
    return not _WRITING_WORDS.isdisjoint(words) and _READING_WORDS.isdisjoint(words)
