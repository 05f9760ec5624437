"""Which of a program's jobs a command asks for, such as `push` in `git -C app push origin`."""

from collections.abc import Iterable

from replaygate.inspectors.shell.options import names, split_git
from replaygate.inspectors.shell.phrases import operands_of
from replaygate.inspectors.shell.script import Command

_ONE_WORD = names(
    "git hg svn npm pnpm yarn bun deno pip pip3 uv poetry conda cargo go dotnet gem bundle composer make just"
    " rails rake apt apt-get dnf yum brew systemctl docker docker-compose podman kubectl oc helm terraform"
    " tofu pulumi gsutil"
)
_TWO_WORDS = names("aws az gcloud gh glab")
_GROUPS = names("run compose container image volume network system")


def subcommand(command: Command, listed: Iterable[tuple[str, ...]]) -> str:
    """Its first operands. They go on until they differ from each of the `listed` arguments of the program."""
    program, words = command.program, _leading(command.program, command.words)
    size = 2 if program in _TWO_WORDS else 0
    if program in _ONE_WORD:
        size = 2 if words and words[0] in _GROUPS else 1
    for other in (_leading(program, each) for each in listed):
        differing = (end for end in range(1, len(other)) if words[:end] != other[:end])
        size = max(size, next(differing, len(other)))
    return " ".join(words[:size])


def _leading(program: str, words: tuple[str, ...]) -> list[str]:
    """A word after an option may be its value, so it counts only if there is no other."""
    if program == "git":
        _, first, rest = split_git(words)
        return [first, *_leading("", tuple(rest))]
    operands = operands_of(words)
    return [word for word, may_be_value in operands if not may_be_value] or [word for word, _ in operands]
