"""Finds the files and folders that a command deletes or empties."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.options import names, split_arguments
from replaygate.inspectors.shell.runners import behind_runners, may_run_another
from replaygate.inspectors.shell.scope import Scope
from replaygate.inspectors.shell.script import UNKNOWN, Command, Script
from replaygate.inspectors.shell.wrappers import launch

_REMOVERS = names("rm grm srm unlink shred rimraf del-cli trash trash-put")
_DELETERS = _REMOVERS | {"find", "rsync", UNKNOWN}
_REMOVER = re.compile("|".join(sorted(_DELETERS - {UNKNOWN})))
_RSYNC_VALUED = names("""-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from
    --log-file --backup-dir --link-dest --chmod --chown --rsync-path --port --bwlimit --timeout""")
_BY_NAME = names("-name -iname")
_BY_PATH = names("-path -ipath -wholename -iwholename")
_PICKS_FEW = names("-regex -iregex -empty -size -lname -xtype -inum -samefile")


def deletions(script: Script) -> Iterator[tuple[str, str]]:
    """Each program that deletes something, with the path."""
    commands = (
        [*script.commands, *(each for _, each in script.unnamed)] if script.unnamed else script.commands
    )
    for index, command in enumerate(commands):
        may_hide_one = may_run_another(command.program) and _REMOVER.search(" ".join(command.words))
        if command.program not in _DELETERS and not may_hide_one:
            continue
        try:
            inner = behind_runners(command)
        except UndecidableError:  # `commands` reports it.
            inner = ()
        for each in (command, *inner):
            for path in filter(None, _deleted(each, commands[index + 1 : index + 2])):
                yield each.program, Scope({}, each.folder).resolved(path)
                if path.startswith("..") and each.folder.startswith(("/", "~")):
                    yield each.program, path  # The folder above may be one that only `..` names.


def _deleted(command: Command, later: Sequence[Command]) -> Sequence[str]:
    """The paths as they are written. `later` has the next commands, which `find` may feed."""
    program, words = command.program, command.words
    if program == "find":
        return list(_found(words)) if _find_deletes(words, later) else []
    if program == "rsync":
        return list(_mirrored(words))
    if program not in _DELETERS:
        return []
    arguments = split_arguments(words, ())
    if program == UNKNOWN:  # `"$RM" -rf` says what it is.
        return arguments.operands if arguments.has({"-r", "-R"}) and arguments.has({"-f"}) else []
    return arguments.operands if not arguments.has({"--help"}) else []


def _find_deletes(words: Sequence[str], later: Sequence[Command]) -> bool:
    if "-delete" in words:
        return True
    fed = later[0].words if later and later[0].program == "xargs" else ()
    if not _REMOVER.search(" ".join([*words, *fed])):
        return False
    argvs = [argv for each in (launch("find", words), launch("xargs", fed)) if each for argv in each.argvs]
    return any(_REMOVERS.intersection(map(posixpath.basename, argv[:2])) for argv in argvs)


def _found(words: Sequence[str]) -> Iterator[str]:
    """With no test that picks files by name, that is all that is in the folders where it starts."""
    rest = [word for word in words if word not in ("-H", "-L", "-P")]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), rest)) or ["."]
    spared = [
        index for index, pair in enumerate(pairwise(rest)) if pair in (("-prune", "-o"), ("-prune", "-or"))
    ]
    tests = rest[spared[-1] :] if spared else rest
    triples = zip(["", *tests], tests, [*tests[1:], ""], strict=False)
    picks = [(test, value) for before, test, value in triples if before not in ("!", "-not")]
    paths = [value for test, value in picks if test in _BY_PATH]
    named = [value for test, value in picks if test in _BY_NAME][:32]
    yield from paths
    yield from (posixpath.join(start, name) for start in starts for name in named)
    if (
        not paths
        and not named
        and not any(test in _PICKS_FEW or (test, value) == ("-type", "l") for test, value in picks)
    ):
        yield from starts


def _mirrored(words: Sequence[str]) -> Iterator[str]:
    arguments = split_arguments(words, _RSYNC_VALUED)
    deletes = any(
        option.startswith(("--delete", "--del")) and option != "--delay-updates"
        for option, _ in arguments.options
    )
    if not deletes or len(arguments.operands) < 2 or arguments.has(names("-n --dry-run --list-only")):
        return
    *sources, target = arguments.operands
    host, colon, remote = target.partition(":")
    if colon and len(host) > 1 and "/" not in host:
        target = posixpath.join("~", remote) if not remote.startswith("~") else remote
    # A source with no slash at its end becomes a folder in the target, and only that is mirrored.
    yield from (posixpath.join(target, posixpath.basename(source)) for source in sources)
