"""Finds the arguments that a policy names by key."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from replaygate.checks.base import undecidable
from replaygate.inspectors.keys import fold, spellings
from replaygate.inspectors.tree import Leaves, Node, top_nodes, walk
from replaygate.memo import MAX_CACHED, memoized
from replaygate.model.trace import Call, JsonObject
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.sections import PathsOptions

_LONGEST_CACHED = 100
_EXCLUSION = re.compile("exclu|ignor|skip")


def add_bounded(keys: set[str], key: str) -> None:
    """Adds a key to a bounded cache. It needs a bound because keys can be data, such as ids."""
    if len(keys) < MAX_CACHED and len(key) <= _LONGEST_CACHED:
        keys.add(key)


class KeyNames:
    """Key names from a policy. They compare whole, ignoring case, `_` and `-`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self._by_spelling = {fold(entry): entry for entry in reversed(self.entries)}
        self._others: set[str] = set()
        self.entry_for = memoized(self._entry_for)

    def _entry_for(self, key: str) -> str | None:
        last, whole = spellings(key)
        return self._by_spelling.get(whole) or self._by_spelling.get(last)

    def any_in(self, keys: set[str]) -> bool:
        if self._others.issuperset(keys):
            return False
        for key in keys:
            if self.entry_for(key):
                return True
            add_bounded(self._others, key)
        return False

    def nodes(self, arguments: JsonObject) -> Iterator[Node]:
        """The non-null values under these keys. JSON text in a payload is only data, and is left alone."""
        for node in walk(arguments):
            named = type(node.step) is str and self.entry_for(node.step)
            if named and node.value is not None and not _is_json_text_in_payload(node):
                yield node

    def in_call(self, call: Call, leaves: Leaves) -> list[Node]:
        """`nodes`, with no walk for a call that has none of the keys, or has keys only at the top."""
        if not self.any_in(leaves.keys):
            return []
        if leaves.inner_keys:
            return list(self.nodes(call.arguments))
        return [
            node
            for node in top_nodes(call.arguments)
            if self.entry_for(node.owner) and node.value is not None
        ]


class KeyGlobs(KeyNames):
    """Names in which `*` is any text. Such a name takes no key that is `spared`, or that lists exclusions."""

    def __init__(self, entries: Iterable[str], spared: Iterable[str] = ()) -> None:
        super().__init__(entries)
        self._globs = {glob: entry for glob, entry in self._by_spelling.items() if "*" in glob}
        self._spared = KeyNames(spared)

    def _entry_for(self, key: str) -> str | None:
        last, _ = spellings(key)
        if (named := super()._entry_for(key)) or _EXCLUSION.search(last) or self._spared.entry_for(key):
            return named
        return next((entry for glob, entry in self._globs.items() if fnmatchcase(last, glob)), None)


def optional_keys(options: PathsOptions) -> KeyGlobs:
    """A key such as `env_file` is ignored along with the option `--env-file`."""
    return KeyGlobs(options.optional_arguments, [*options.arguments, *options.ignore_options])


def _is_json_text_in_payload(node: Node) -> bool:
    parent = node.parent
    while parent is not None and parent.in_string:
        parent = parent.parent
    return node.in_string and parent is not None and parent.in_payload


def items_of(node: Node) -> Iterator[Node]:
    """The node itself or, for a list, each value in it."""
    if type(node.value) is not list:
        yield node
        return
    for index, item in enumerate(node.value):
        if item is not None:
            depth = node.depth + 1
            yield from items_of(Node(item, index, node, node.owner, node.in_payload, node.in_string, depth))


def lacks_arguments(call: Call, names: KeyNames, policy: PolicyLine) -> Finding:
    reason = f"the call has none of the arguments that {policy.entry} names ({', '.join(names.entries)})"
    remedy = f"If the tool's argument was renamed, add the new name to {policy.entry}."
    return undecidable(call, reason, policy, remedy=remedy)
