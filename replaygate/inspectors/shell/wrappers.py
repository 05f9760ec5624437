"""Knows the programs that run other programs, and finds what they would run."""

import re
import shlex
from collections.abc import Callable, Container, Sequence
from itertools import dropwhile

from msgspec import Struct

from replaygate.inspectors.shell.options import Arguments, names, split_arguments, split_git
from replaygate.inspectors.shell.script import UNKNOWN

SHELLS = names("sh bash dash ash zsh ksh mksh rbash csh tcsh fish yash")
STDIN_FILES = names("- /dev/stdin /dev/fd/0 /proc/self/fd/0")
PIPE_FILE = "/dev/fd/63"  # What `<(…)` expands to.
# These only pass control on, so an allow list judges the command that they run instead.
TRANSPARENT = SHELLS | names("builtin command env eval exec nice nohup stdbuf time timeout trap xargs")


class Launch(Struct):
    """What one program would run."""

    own: Sequence[str] = ()
    """The arguments that are the program's own, and may name files."""
    argvs: list[list[str]] = []
    code: list[str] = []
    script: str | None = None
    """The file that a shell reads its code from; `-` is standard input."""
    passes_input: bool = True


class _AllBut(Struct):
    """For programs with so many options that it is shorter to list those without a value."""

    flags: frozenset[str]

    def __contains__(self, name: object) -> bool:
        return name not in self.flags


class _Wrapper(Struct):
    """Each list of options is one string, with spaces between them."""

    valued: str = ""
    operands: int = 0
    """How many operands come before the command."""
    flags: str = ""
    """In place of `valued`: every option but these takes a value."""
    inert: str = ""
    """Options with which it runs nothing."""
    code: str = ""
    """Options whose value is shell code."""
    joins: bool = False
    """Whether the command's words are joined and given to a shell."""
    shell: str = ""
    """The options with which it starts a shell when it has no command; `*` if it always does."""


SSH_VALUED = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_CONTAINER = _Wrapper(
    operands=1,
    flags="""-d -i -t -T -P -q --detach --interactive --tty --rm --privileged --init --read-only --quiet
    --help --publish-all --no-deps --no-TTY --no-tty --service-ports --build --remove-orphans
    --no-healthcheck""",
)
_CONDA = _Wrapper("-n --name -p --prefix --cwd")
_NPX = _Wrapper("-p --package -w --workspace", code="-c --call")
_UV = _Wrapper("""-p --python -w --with --with-editable --with-requirements --from --project --directory
    --package --extra --group --only-group --no-group --env-file --index --index-url --extra-index-url""")
_WRAPPERS = {
    **dict.fromkeys(names("builtin busybox toybox nohup setsid coproc unbuffer chronic noglob"), _Wrapper()),
    **dict.fromkeys(names("fakeroot torsocks valgrind caffeinate cross-env eatmydata firejail"), _Wrapper()),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "pixi run"], _Wrapper()),
    **dict.fromkeys(["bundle exec", "pnpm exec", "yarn exec", "git bisect run"], _Wrapper()),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], _CONDA),
    **dict.fromkeys(["npx", "bunx", "npm exec", "pnpm dlx"], _NPX),
    **dict.fromkeys(["uv run", "uvx", "uv tool run"], _UV),
    **{
        f"{engine} {verb}": _CONTAINER
        for engine in ("docker", "podman", "docker container", "docker compose", "docker-compose")
        for verb in ("run", "exec")
    },
    "sudo": _Wrapper(
        "-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt --chdir --chroot --role --type",
        inert="-l --list -e --edit -v --validate -V",
        shell="-s -i --shell --login",
    ),
    "doas": _Wrapper("-u -C", shell="-s"),
    "pkexec": _Wrapper("--user", shell="*"),
    "gosu": _Wrapper(operands=1),
    "command": _Wrapper(inert="-v -V"),
    "exec": _Wrapper("-a"),
    "time": _Wrapper("-f -o --format --output"),
    "timeout": _Wrapper("-s -k --signal --kill-after", 1),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c -n --class --classdata", inert="-p -P -u"),
    "chrt": _Wrapper(operands=1, inert="-p"),
    "taskset": _Wrapper(operands=1, inert="-p"),
    "stdbuf": _Wrapper("-i -o -e --input --output --error"),
    "chroot": _Wrapper("--userspec --groups", 1, shell="*"),
    "unshare": _Wrapper("-S -G -R -w --setuid --setgid --root --wd", shell="*"),
    "nsenter": _Wrapper("-t -S -G --target", shell="*"),
    "flock": _Wrapper("-w -E --timeout --wait --conflict-exit-code", 1, code="-c --command"),
    "strace": _Wrapper("-e -o -p -s -u -E -P -a -I"),
    "ltrace": _Wrapper("-e -o -p -s -u -l -n"),
    "xvfb-run": _Wrapper("-n -s -e -f -p -w --server-args --server-num"),
    "systemd-run": _Wrapper("-u -p -E -M --unit --property --setenv --uid --gid"),
    "sshpass": _Wrapper("-p -f -d -P"),
    "proxychains": _Wrapper("-f"),
    "proxychains4": _Wrapper("-f"),
    "setpriv": _Wrapper("--reuid --regid --groups --inh-caps --bounding-set"),
    "dotenv": _Wrapper("-e -f -v --file"),
    "screen": _Wrapper("-S -c -t -p", inert="-l -r -x -X"),
    "sg": _Wrapper(operands=1, code="-c", joins=True),
    **{
        f"tmux {verb}": _Wrapper("-s -n -c -t -e -x -y -l -F", joins=True)
        for verb in ("new", "new-session", "new-window", "split-window")
    },
    "watch": _Wrapper("-n --interval", joins=True),
    "ssh": _Wrapper(SSH_VALUED, 1, inert="-N -V -G -W", joins=True, shell="*"),
    "git submodule foreach": _Wrapper(joins=True),
}
_WITH_SUBCOMMANDS = frozenset(name.split()[0] for name in _WRAPPERS if " " in name)
_SUBCOMMAND_STARTS = frozenset(" ".join(name.split()[:size]) for name in _WRAPPERS for size in (2, 3))
_GLOBAL_VALUED = names(
    "-C -c -f -H -p --file --host --context --project-name --profile --directory --project"
)
_SHELL_VALUED = names("-o -O --rcfile --init-file")
_WINDOWS_CODE = names("/c /k -c -command")
_NIX_CODE = names("--run --command")
_SU_CODE = names("-c --command --session-command")
_SU_VALUED = _SU_CODE | names("-u --user -s --shell -g --group -G")
_ENV_VALUED = names("-u -C -S -a -P --unset --chdir --split-string --argv0")
_XARGS_VALUED = names("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")
_PARALLEL_VALUED = names("-j -n -N -a -S -I --jobs --max-args --arg-file --colsep --joblog --timeout --delay")
_SETTING = re.compile(r"[^=/]+=")


def launch(program: str, words: Sequence[str]) -> Launch | None:
    """None for a program that runs nothing named in its arguments."""
    if special := _SPECIAL.get(program):
        return special(words)
    if program in _WRAPPERS:
        return _unwrap(_WRAPPERS[program], words)
    return _subcommand(program, words) if program in _WITH_SUBCOMMANDS else None


def _subcommand(name: str, words: Sequence[str]) -> Launch | None:
    rest = words
    for _ in range(2):
        verb, *rest = split_arguments(rest, _GLOBAL_VALUED, in_order=True).operands or [""]
        name = f"{name} {verb}"
        if name not in _SUBCOMMAND_STARTS:
            break
        if name in _WRAPPERS:
            found = _unwrap(_WRAPPERS[name], rest)
            found.own = [*words[: len(words) - len(rest)], *found.own]
            return found
    return None


def _unwrap(wrapper: _Wrapper, words: Sequence[str]) -> Launch:
    valued = _AllBut(names(wrapper.flags)) if wrapper.flags else names(wrapper.valued) | names(wrapper.code)
    arguments = split_arguments(words, valued, in_order=True)
    command = arguments.operands
    if wrapper.operands:  # Options may follow the operand too, as in `ssh host -t top`.
        later = split_arguments(command[wrapper.operands :], valued, in_order=True)
        arguments, command = Arguments(arguments.options + later.options, []), later.operands
    if arguments.has(names(wrapper.inert)):
        return Launch(words)
    found = Launch(words[: len(words) - len(command)], code=arguments.values(names(wrapper.code)))
    if entrypoint := arguments.values({"--entrypoint"}):
        command = [entrypoint[-1], *command]
    if wrapper.joins and command:
        found.code.append(" ".join(command))
    elif command := list(dropwhile(_SETTING.match, command)):
        found.argvs.append(command)
    elif wrapper.shell == "*" or arguments.has(names(wrapper.shell)):
        found.script = "-"
    return found


def _shell(words: Sequence[str]) -> Launch:
    dashed = ["-" + word[1:] if word.startswith("+") else word for word in words]
    arguments = split_arguments(dashed, _SHELL_VALUED, in_order=True)
    operands = list(words[len(words) - len(arguments.operands) :])
    operands = operands[1:] if operands[:1] == ["-"] else operands
    if arguments.has({"--version", "--help"}):
        return Launch()
    if arguments.has({"-c", "--command"}):
        return Launch(operands[1:], code=operands[:1])
    if "-n" in words[:1]:  # Only checks syntax.
        return Launch(operands)
    return Launch(operands, script="-" if arguments.has({"-s"}) or not operands else operands[0])


def _windows_shell(words: Sequence[str]) -> Launch:
    """Simple cmd and PowerShell lines read as POSIX ones do."""
    for index, word in enumerate(words):
        if word.lower() in _WINDOWS_CODE and words[index + 1 :] != ("-",):
            return Launch(code=[" ".join(words[index + 1 :])])
        if word.lower() in ("-e", "-ec", "-enc", "-encodedcommand"):
            return Launch(code=[UNKNOWN])
    return Launch(words, script=next((word for word in words if not word.startswith("-")), "-"))


def _su(words: Sequence[str]) -> Launch:
    arguments = split_arguments(words, _SU_VALUED)
    if code := arguments.values(_SU_CODE):
        return Launch(code=code)
    return Launch(argvs=[arguments.operands]) if arguments.has({"-u", "--user"}) else Launch(script="-")


def _env(words: Sequence[str]) -> Launch:
    arguments = split_arguments(["-i" if word == "-" else word for word in words], _ENV_VALUED, in_order=True)
    command = list(words[len(words) - len(arguments.operands) :])
    if split := arguments.values({"-S", "--split-string"}):
        return Launch(code=[" ".join(["env", *split, shlex.join(command)]).replace("\\_", " ")])
    command = list(dropwhile(_SETTING.match, command))
    return Launch(argvs=[command] if command else [])


def _xargs(words: Sequence[str]) -> Launch:
    spelt_out = ["-I{}" if word in ("-i", "--replace") else word for word in words]
    arguments = split_arguments(spelt_out, _XARGS_VALUED, in_order=True)
    command = list(words[len(words) - len(arguments.operands) :]) or ["echo"]
    if marks := arguments.values({"-I", "-J", "--replace"}):
        command = [word.replace(marks[-1] or "{}", UNKNOWN) for word in command]
    else:
        command.append(UNKNOWN)
    return Launch(arguments.values({"-a", "--arg-file"}), [command], passes_input=False)


def _parallel(words: Sequence[str]) -> Launch:
    operands = split_arguments(words, _PARALLEL_VALUED, in_order=True).operands
    end = next((index for index, word in enumerate(operands) if word.startswith(":::")), len(operands))
    if not end:
        return Launch(code=operands[1:]) if operands[:1] == [":::"] else Launch(script="-")
    code, marks = re.subn(r"\{[\d./#%]*\}", UNKNOWN, " ".join(operands[:end]))
    return Launch(operands[end:], code=[code if marks else f"{code} {UNKNOWN}"], passes_input=False)


def _find(words: Sequence[str], actions: Container[str] = ("-exec", "-execdir", "-ok", "-okdir")) -> Launch:
    own: list[str] = []
    argvs: list[list[str]] = []
    running = False
    for index, word in enumerate(words):
        if running and (word == ";" or (word == "+" and words[index - 1] == "{}")):
            running = False
        elif running:
            argvs[-1].append(word.replace("{}", UNKNOWN))
        elif running := word in actions:
            argvs.append([])
        else:
            own.append(word)
    return Launch(own, argvs)


def _after_dashes(words: Sequence[str]) -> Launch | None:
    if "--" not in words or not {"exec", "run", "debug"}.intersection(words[: words.index("--")]):
        return None
    return Launch(words[: words.index("--")], [list(words[words.index("--") + 1 :])])


def _git(words: Sequence[str]) -> Launch | None:
    leading, subcommand, rest = split_git(words)
    for name, _, value in (setting.partition("=") for setting in leading.values({"-c"})):
        if name == f"alias.{subcommand}":
            return Launch(code=[f"{value[1:] if value[:1] == '!' else f'git {value}'} {shlex.join(rest)}"])
    if subcommand == "rebase":
        return Launch(code=split_arguments(rest, {"-x", "--exec"}).values({"-x", "--exec"}))
    return _subcommand("git", words)


def _trap(words: Sequence[str]) -> Launch:
    operands = split_arguments(words, (), in_order=True).operands
    return Launch(code=operands[:1] if len(operands) > 1 and operands[0] != "-" else [])


def _source(words: Sequence[str]) -> Launch:
    return Launch(words, script=next((word for word in words if word != "--"), None))


_SPECIAL: dict[str, Callable[[Sequence[str]], Launch | None]] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(("su", "runuser", "script"), _su),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("cmd", "pwsh", "powershell"), _windows_shell),
    **dict.fromkeys(("at", "batch"), lambda words: Launch(script="-")),
    "nix-shell": lambda words: Launch(code=split_arguments(words, _NIX_CODE).values(_NIX_CODE)),
    **dict.fromkeys(("kubectl", "oc"), _after_dashes),
    **dict.fromkeys(("fd", "fdfind"), lambda words: _find(words, ("-x", "-X", "--exec", "--exec-batch"))),
    "eval": lambda words: Launch(code=[" ".join(words).removeprefix("-- ")]),
    "env": _env,
    "find": _find,
    "git": _git,
    "parallel": _parallel,
    "trap": _trap,
    "xargs": _xargs,
}
