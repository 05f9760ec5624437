"""Matches commands against a policy's entries, such as `mkfs*` or `git push --force`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec import Struct

from replaygate.inspectors.paths import WILDCARD, as_text, normalise
from replaygate.inspectors.shell.options import Arguments, names, split_arguments, split_git
from replaygate.inspectors.shell.script import UNKNOWN, Command

# Each group lists the spellings of one option.
_SYNONYMS = {
    "rm": "--recursive -r -R, --force -f, --dir -d",
    "cp": "--recursive -r -R, --force -f",
    "mv": "--force -f",
    **dict.fromkeys(("chmod", "chown", "chgrp"), "--recursive -R"),
    "curl": "--insecure -k, --request -X, --data -d, --upload-file -T, --form -F",
    "docker": "--force -f, --all -a",
    "kubectl": "--namespace -n, --all-namespaces -A",
    "npm": "--global -g, --force -f",
    "git add": "--force -f, --all -A",
    "git branch": "--delete -d, --force -f",
    "git checkout": "--force -f",
    "git clean": "--force -f, --dry-run -n",
    "git commit": "--no-verify -n, --all -a, --message -m",
    "git push": "--force -f, --delete -d, --set-upstream -u, --dry-run -n",
    "git reset": "--hard",
    "git tag": "--delete -d, --force -f",
}
_SYNONYM_GROUPS = {program: list(map(str.split, text.split(","))) for program, text in _SYNONYMS.items()}
# Options whose value is text, and must not be taken for an option or a subcommand.
_VALUED = {
    **dict.fromkeys(("git commit", "git tag", "git merge", "git stash"), "-m --message -F --file"),
    "git push": "-o --push-option --repo",
    "git clean": "-e --exclude",
    "git log": "--grep -S -G",
    "curl": "-X -d -H -o -u -T -F -A",
    "kubectl": "-n",
}
# These spell long options with one dash, so `-delete` is not `-d -e -l -e -t -e`.
_NO_CLUSTERS = names("find terraform tofu go java gcc clang openssl ffmpeg xcodebuild")
_NAME = re.compile(r"[a-z][a-z-]*")


class Traits(Struct):
    """What a command's arguments say, whatever their order and spelling. Operands start with a space."""

    canonical: set[str] = set()
    as_written: set[str] = set()
    operands: list[str] = []
    subcommand: str = ""


class CommandPattern:
    """A program glob, then literal words."""

    def __init__(self, entry: str) -> None:
        lexer = shlex.shlex(entry, posix=True, punctuation_chars="|&;")
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError:
            raise ValueError("a quote is not closed, or a backslash escapes nothing") from None
        if not words or not posixpath.basename(words[0]):
            raise ValueError("an entry starts with the name of a program")
        if {"|", "||", "&&", "&", ";"}.intersection(words):
            hint = "for pipes into a shell, use `pipe_to_shell`"
            raise ValueError(f"an entry is one program and its words; {hint}")
        self.entry = entry
        self._program = posixpath.basename(words[0])
        self.words = tuple(re.sub(r"^\$(HOME\b|\{HOME\})", "~", word) for word in words[1:])
        self._is_glob = bool(WILDCARD.search(self._program)) and self._program not in ("[", "[[")
        self._subcommand = traits_of("git", self.words).subcommand if self._program == "git" else ""

    def denies(self, command: Command) -> bool | None:
        """Whether the command has all of the entry's words. None if that depends on an expansion."""
        if not self.names_program(command.program):
            return False
        if not self.words:
            return True
        if self._lacks_subcommand(command):
            return False
        traits = traits_of(command.program, command.words, command.folder)
        missing = self._required(command.program) - traits.canonical - traits.as_written
        if not missing:
            return True
        return None if all(_may_hide(trait, traits, command) for trait in missing) else False

    def allows(self, command: Command) -> bool:
        """Whether the command's arguments start with the entry's words."""
        if not self.names_program(command.program):
            return False
        size = len(self.words)
        return self.words in (command.words[:size], _from_subcommand(command)[:size])

    def covers_as_deny(self, other: "CommandPattern") -> bool:
        """True only if this entry denies every command that `other` denies."""
        if not self._covers_program(other):
            return False
        if other._is_glob:
            return self.words in ((), other.words)
        return self._required(other._program) <= other._required(other._program)

    def covers_as_allow(self, other: "CommandPattern") -> bool:
        """True only if this entry allows every command that `other` allows."""
        return self._covers_program(other) and other.words[: len(self.words)] == self.words

    def example(self) -> str:
        """A command line that the entry matches."""
        program = self._program
        if self._is_glob:
            program = re.sub(r"\[!.[^\]]*\]|\?", "x", program)
            program = re.sub(r"\[(.)[^\]]*\]", r"\1", program).replace("*", "") or "program"
        return shlex.join([program, *self.words])

    def names_program(self, program: str) -> bool:
        return fnmatchcase(program, self._program) if self._is_glob else program == self._program

    def _lacks_subcommand(self, command: Command) -> bool:
        """Rules out most of the entries for git, before the command's options are read."""
        is_absent = self._subcommand and self._subcommand not in command.words
        return bool(is_absent) and UNKNOWN not in "".join(command.words)

    def _required(self, program: str) -> set[str]:
        return traits_of(program, self.words).canonical if self.words else set()

    def _covers_program(self, other: "CommandPattern") -> bool:
        if not other._is_glob:
            return self.names_program(other._program)
        stem = self._program.removesuffix("*")
        is_prefix = stem != self._program and not WILDCARD.search(stem)
        return self._program == other._program or (is_prefix and other._program.startswith(stem))


def _from_subcommand(command: Command) -> tuple[str, ...]:
    """Drops the options that only choose git's folder or pager. `-c` stays: it can run anything."""
    words, start = command.words, 0
    while command.program == "git" and words[start : start + 1] in (("-C",), ("--no-pager",), ("-P",)):
        start += 2 if words[start] == "-C" else 1
    return words[start:]


@lru_cache(maxsize=256)  # Many entries may name one program.
def traits_of(program: str, words: Sequence[str], folder: str = "") -> Traits:
    traits = Traits()
    if program == "git":
        leading, subcommand, rest = split_git(words)
        if _NAME.fullmatch(subcommand) or UNKNOWN in subcommand:
            _add(traits, program, Arguments(leading.options, []))
            traits.subcommand = subcommand
            traits.canonical.add(f"git {subcommand}")
            program, words = f"git {subcommand}", rest
    if program in _NO_CLUSTERS:
        words = [f"-{word}" if re.match(r"-\w", word) else word for word in words]
    _add(traits, program, split_arguments(words, names(_VALUED.get(program, ""))))
    if program == "git push":
        marks = {"+": "--force", ":": "--delete"}
        traits.canonical.update(marks[ref[0]] for ref in traits.operands if ref[1:] and ref[0] in marks)
        traits.as_written.update(f" {ref.lstrip('+').rpartition(':')[2]}" for ref in traits.operands)
    if folder.startswith(("/", "~")):
        start = normalise(folder)
        traits.as_written.update(f" {as_text(normalise(each, start))}" for each in traits.operands)
    traits.as_written.update(word for word in words if word.startswith("-") and UNKNOWN in word)
    return traits


def known_options(command: Command) -> set[str]:
    """The command's options whose spellings are all known, each in its first."""
    traits = traits_of(command.program, command.words, command.folder)
    groups = _SYNONYM_GROUPS.get(f"{command.program} {traits.subcommand}".strip(), ())
    return traits.canonical.intersection(group[0] for group in groups)


def _add(traits: Traits, program: str, arguments: Arguments) -> None:
    groups = _SYNONYM_GROUPS.get(program, ())
    for name, value in arguments.options:
        traits.as_written.add(name)
        if (program, name) == ("git branch", "-D"):
            traits.canonical.update(("--delete", "--force"))
        else:
            abbreviated = name.startswith("--") and len(name) > 2
            spellings = (
                group[0] for group in groups if name in group or (abbreviated and group[0].startswith(name))
            )
            traits.canonical.add(next(spellings, name))
        if value is not None and name not in ("-m", "--message"):
            traits.canonical.add(f" {value}")
    traits.operands += arguments.operands
    traits.canonical.update(f" {tidy(operand)}" for operand in arguments.operands)


def tidy(operand: str) -> str:
    """`build/`, `./build` and `build` are one operand."""
    return operand if "/" not in operand or "://" in operand else as_text(normalise(operand))


def _may_hide(trait: str, traits: Traits, command: Command) -> bool:
    """Whether an expansion stands where the trait would.

    One that stands where a file or a branch belongs is taken for that; otherwise `rm "$file"` and
    `git push origin "$branch"` could never pass.
    """
    operands = traits.operands
    if trait.startswith("git "):
        return UNKNOWN in traits.subcommand
    if not trait.startswith("-"):
        is_first = not traits.subcommand and UNKNOWN in "".join(operands[:1])
        return is_first and bool(_NAME.fullmatch(trait[1:]))
    if any(word.startswith("-") and UNKNOWN in word.partition("=")[0] for word in traits.as_written):
        return True
    if "--" in command.words and UNKNOWN not in command.words[: command.words.index("--")]:
        return False
    if traits.subcommand == "push":
        is_remote_and_branch = len(operands) == 2 and operands[1] not in ("origin", "upstream")
        return not is_remote_and_branch and UNKNOWN in operands[:1] + operands[2:]
    return operands[:1] == [UNKNOWN] and any(UNKNOWN not in operand for operand in operands)
