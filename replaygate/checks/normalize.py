"""Rewrites the paths and commands in a call's arguments, so that the checks read what was meant."""

import re
import shlex
from collections.abc import Callable

from replaygate.checks.scripts import BATCH_KEYS, is_words
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.paths import as_text, is_absolute, normalise
from replaygate.inspectors.shell import parse_command
from replaygate.model.trace import Json
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import PathsOptions

_PLACEHOLDER = re.compile(r"<secret:[\w.:-]+>")
_PLAIN_WORD = "a_masked_secret"
_MAX_PLACEHOLDERS = 16


def with_absolute_paths(arguments: Json, folder: str, policy: ResolvedPolicy) -> Json:
    paths, start = policy.paths or PathsOptions(), normalise(folder)
    if paths.root is not None and normalise(paths.root) == start:
        return arguments

    def absolute(path: str) -> str:
        return path if "\n" in path or is_absolute(normalise(path)) else as_text(normalise(path, start))

    return _rewritten(arguments, KeyNames(paths.arguments), absolute)


def from_folder(arguments: Json, folder: str, policy: ResolvedPolicy) -> Json:
    """Each command starts with a `cd`, which the shell reader follows."""
    names = _commands(policy)
    return _rewritten(_joined(arguments, names), names, lambda text: f"cd {shlex.quote(folder)}\n{text}")


def _joined(value: Json, names: KeyNames, key: str = "", is_inner: bool = False) -> Json:
    """Each argv list as one command line. A list of command lines stays a list."""
    if type(value) is dict:
        return {name: _joined(item, names, name) for name, item in value.items()}
    if type(value) is not list or not value:
        return value
    is_command = names.entry_for(key) and is_words(value)
    if is_command and (is_inner or not (BATCH_KEYS.entry_for(key) or " " in str(value[0]).strip())):
        return shlex.join(map(str, value))
    return [_joined(item, names, key, True) for item in value]


def with_quoted_marks(arguments: Json, original: Json, policy: ResolvedPolicy) -> Json:
    """A shell reads a bare `<secret:…>` as two redirections, where the secret was part of a word."""
    # A placeholder that the agent wrote itself is a redirection, and must stay one.
    if _PLACEHOLDER.search(repr(original)):
        return arguments
    return _rewritten(arguments, _commands(policy), _quoted)


def _quoted(command: str) -> str:
    parts, marks = _PLACEHOLDER.split(command), _PLACEHOLDER.findall(command)
    if " " not in command or not 0 < len(marks) <= _MAX_PLACEHOLDERS:
        return command
    meant = _parsed_form(_PLAIN_WORD.join(parts))
    quoted = parts[0]
    for place, mark in enumerate(marks, 1):
        before, after = _PLAIN_WORD.join(parts[:place]), _PLAIN_WORD.join(parts[place:])
        fitting = (
            spelling
            for spelling in (mark, f"'{mark}'", f'"{mark}"')
            if _parsed_form(before + spelling + after).replace(mark, _PLAIN_WORD) == meant
        )
        quoted += next(fitting, mark) + parts[place]
    return quoted


def _parsed_form(command: str) -> str:
    """Without quotes, which stay in the argument that a nested shell is given."""
    return re.sub(r"""['"\\]""", "", repr(parse_command(command)))


def _commands(policy: ResolvedPolicy) -> KeyNames:
    return KeyNames(policy.commands.arguments if policy.commands else ())


def _rewritten(value: Json, names: KeyNames, rewrite: Callable[[str], str], is_named: bool = False) -> Json:
    if type(value) is dict:
        return {
            key: _rewritten(item, names, rewrite, bool(names.entry_for(key))) for key, item in value.items()
        }
    if type(value) is list:
        return [_rewritten(item, names, rewrite, is_named) for item in value]
    return rewrite(value) if is_named and type(value) is str else value
