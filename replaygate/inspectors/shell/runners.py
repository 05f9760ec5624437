"""Finds the program behind a package runner, as in `pnpm --filter api prisma@6 migrate reset`.

Whether `yarn prisma` runs a program or a script of that name is not in the command. So what is found here
can stop a command, but never has to be on an allow list, and names no file or host.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell import parse_command
from replaygate.inspectors.shell.options import names, split_arguments
from replaygate.inspectors.shell.quoting import TOO_DEEP
from replaygate.inspectors.shell.script import MAX_DEPTH, UNKNOWN, Command
from replaygate.inspectors.shell.wrappers import launch


class _Runner(Struct, frozen=True):
    """Each list is one string, with spaces between its words."""

    verbs: str = ""
    """The subcommands that a program follows. With none, it follows the runner's own name."""
    valued: str = ""
    """The options that take a value."""
    own: str = ""
    """If set, a program may also come without a verb, unless it is one of these subcommands."""
    groups: str = ""
    """Subcommands that only lead to a verb."""
    named: str = ""
    """Subcommands that a name follows, such as a workspace's."""
    scripts: str = ""
    """Verbs that run the project's scripts, which count only when they are given arguments."""
    code: str = ""
    """Options that make the rest shell code."""
    after: str = ""
    """Options that the command follows, as one word or several. Without one, it runs none."""


_NPM = """-p --package -w --workspace -C --prefix --registry --cache --userconfig --loglevel --node-options
    --script-shell --shell"""
_NODE_OWN = """add audit bin cache config create dedupe help import info init install i link list ls
    login logout outdated pack patch prune publish rebuild remove rm set store test uninstall unlink up update
    upgrade version view why env"""
_UV = """-p --python -w --with --with-editable --with-requirements --from --project --directory --package
    --extra --no-extra --group --only-group --no-group --env-file --index --default-index -i --index-url
    --extra-index-url -f --find-links -c --constraints --overrides --cache-dir --config-file --color
    --exclude-newer --index-strategy --resolution --prerelease --link-mode --python-platform -P
    --upgrade-package --refresh-package --reinstall-package"""
_PACKAGE_RUNNERS = {
    **dict.fromkeys(("npx", "pnpx", "bunx"), _Runner(valued=_NPM)),
    "npm": _Runner("exec x", _NPM, scripts="run run-script"),
    "pnpm": _Runner(
        "exec dlx",
        """-C --dir -F --filter --filter-prod --package --allow-build --reporter --loglevel --resume-from
        --workspace-concurrency --registry""",
        _NODE_OWN,
        groups="recursive",
        scripts="run run-script",
        code="-c --shell-mode",
    ),
    "yarn": _Runner(
        "exec dlx run",
        "--cwd -p --package --from --include --exclude -j --jobs --registry",
        _NODE_OWN,
        groups="workspaces foreach",
        named="workspace",
    ),
    "bun": _Runner("x run", "--cwd -F --filter -p --package --env-file -e --eval", _NODE_OWN),
    "deno": _Runner("run x", "-c --config"),
    "lerna": _Runner("exec", "--scope --ignore --concurrency"),
    "corepack": _Runner(own="enable disable install pack prepare use up cache"),
    "uv": _Runner("run", _UV, groups="tool"),
    "uvx": _Runner(valued=_UV),
    "pipx": _Runner("run", "--spec --python --pip-args -i --index-url"),
    "poetry": _Runner("run", "-C --directory -P --project"),
    **dict.fromkeys(("pdm", "rye", "pipenv"), _Runner("run", "-p --project --venv --python --pyproject")),
    **dict.fromkeys(
        ("hatch", "pixi"), _Runner("run exec", "-e --env --environment --manifest-path -s --spec")
    ),
    **dict.fromkeys(("bundle", "bundler", "gem"), _Runner("exec", "--gemfile -g --gem -v --version")),
    "composer": _Runner("exec", "-d --working-dir"),
    "go": _Runner("run tool", "-C"),
    **dict.fromkeys(("asdf", "pyenv", "rbenv", "nodenv", "fnm"), _Runner("exec", "--using")),
    "volta": _Runner("run", "--node --npm --pnpm --yarn --env"),
}
# These set up an environment or reach an application, and then run a command in it.
_OTHER_RUNNERS = {
    **dict.fromkeys(
        (
            "doppler",
            "op",
            "infisical",
            "dotenvx",
            "dotenv",
            "railway",
            "heroku",
            "devbox",
            "foreman",
            "honcho",
        ),
        _Runner(
            "run",
            """-p --project -c --config -e --env --environment -f --file --env-file -s --service -a --app -r
            --remote --path""",
        ),
    ),
    **dict.fromkeys(("env-cmd", "dotenv-cli"), _Runner(valued="-f --file -e --environments -c -v")),
    **dict.fromkeys(("aws-vault", "direnv", "chamber"), _Runner("exec", named="exec")),
    **dict.fromkeys(("sail", "ddev", "lando", "spring", "symfony"), _Runner("exec", "-s --service", "help")),
    **dict.fromkeys(("microk8s", "k3s", "k0s", "minikube"), _Runner(valued="-p --profile")),
    "nix": _Runner("develop shell", after="-c --command"),
    **dict.fromkeys(("fly", "flyctl"), _Runner("ssh", after="-C --command")),
    "cargo": _Runner(own="add build check clean install remove run test"),
    "mise": _Runner("exec x", "-C --cd -E --env"),
    **dict.fromkeys(
        ("docker", "podman", "docker-compose", "podman-compose"),
        _Runner(
            "exec run",
            """-f --file -p --project-name --project-directory --profile --env-file --context -H -e --env
            -u --user -w --workdir -v --volume --name""",
            groups="compose",
            named="exec run",
        ),
    ),
}
_INTERPRETER = re.compile(r"(?:python|pypy|php|ruby)[\d.]*|py|node|tsx|ts-node")
_INTERPRETER_VALUED = names("-W -X -d -I --require --import --loader --env-file")
_INLINE = names("-c -e -r -p --eval --print")
_PLAIN = re.compile(r"[\w-]+(?:\.py)?")
_VERSION = re.compile(r"(?<=\w)(?:@|[=~<>!]=|\[).*")
# Packages and modules whose program has another name.
_PROGRAMS = {
    "@mikro-orm/cli": "mikro-orm",
    "@railway/cli": "railway",
    "aws-cdk": "cdk",
    "awscli": "aws",
    "django": "django-admin",
    "dotenv-cli": "dotenv",
    "firebase-tools": "firebase",
    "netlify-cli": "netlify",
}


def behind_runners(command: Command, *, with_scripts: bool = False) -> Sequence[Command]:
    """What it may run. `with_scripts` adds scripts, such as `manage.py`, and the other runners."""
    if not may_run_another(command.program):
        return ()
    found = {command: None}
    pending = [command]
    while pending:
        outer = pending.pop()
        argv = _started(outer, with_scripts)
        if not argv:
            continue
        for inner in _commands(argv, outer.folder):
            each = replace(inner, needs_allowing=False, input=inner.input or outer.input)
            if each not in found:
                found[each] = None
                pending += [each] if may_run_another(each.program) else []
        if len(found) > MAX_DEPTH and pending:
            raise UndecidableError(TOO_DEEP)
    return list(found)[1:]


def _commands(argv: Sequence[str] | str, folder: str) -> list[Command]:
    if isinstance(argv, str) or not _PLAIN.fullmatch(argv[0]) or launch(argv[0], argv[1:]):
        return parse_command(argv, folder).commands
    return [Command(argv[0], tuple(argv[1:]), folder=folder)]


@lru_cache(maxsize=1024)
def may_run_another(program: str) -> bool:
    is_known = program in _PACKAGE_RUNNERS or program in _OTHER_RUNNERS or program == UNKNOWN
    return is_known or _INTERPRETER.fullmatch(program) is not None


def _started(command: Command, with_scripts: bool) -> Sequence[str] | str:
    """An argv, shell code, or nothing."""
    program, words = command.program, command.words
    if runner := _PACKAGE_RUNNERS.get(program):
        return _after(runner, words)
    if runner := _OTHER_RUNNERS.get(program):
        if with_scripts and "--" in words and names(runner.verbs).intersection(words[:1]):
            return words[words.index("--") + 1 :]
        return _after(runner, words) if with_scripts else ()
    if program == UNKNOWN and words and not words[0].startswith("-"):
        return words  # It may be `sudo`, or an interpreter.
    for index, word in enumerate(words):
        if word.startswith("-m"):
            return _as_program([word[2:], *words[index + 1 :]] if word[2:] else words[index + 1 :])
        if word in _INLINE:
            break
        if not word.startswith("-") and (index == 0 or words[index - 1] not in _INTERPRETER_VALUED):
            return _as_program(words[index:]) if with_scripts or "node_modules/.bin/" in word else ()
    return ()


def _after(runner: _Runner, words: Sequence[str]) -> Sequence[str] | str:
    if runner.after:
        starts = [at for at, word in enumerate(words[:-1], 1) if word in names(runner.after)]
        if not starts or names(runner.verbs).isdisjoint(words[: starts[0]]):
            return ()
        return words[starts[0]] if " " in words[starts[0]] else words[starts[0] :]
    is_code, has_verb = False, not (runner.verbs or runner.own)
    for _ in range(MAX_DEPTH):
        arguments = split_arguments(words, names(runner.valued), in_order=True)
        is_code = is_code or arguments.has(names(runner.code))
        if not arguments.operands or arguments.has({"--help"}):
            break
        first, *words = arguments.operands
        if has_verb or (runner.own and not any(first in names(each) for each in _leading(runner))):
            rest = words[1:] if words[:1] == ["--"] else words
            return " ".join([first, *rest]) if is_code else _as_program([first, *rest])
        if first in names(runner.scripts):
            script = [word for word in words if word != "--"]
            return script if len(script) > 1 and not script[0].startswith("-") else ()
        if first in names(runner.named):
            words = split_arguments(words, names(runner.valued), in_order=True).operands[1:]
        elif first not in names(runner.verbs) and first not in names(runner.groups):
            break
        has_verb = first in names(runner.verbs)
    return ()


def _leading(runner: _Runner) -> tuple[str, ...]:
    return runner.verbs, runner.own, runner.groups, runner.named, runner.scripts


def _as_program(argv: Sequence[str]) -> list[str]:
    """`npm:prisma@6`, `alembic==1.13` and `flask.__main__` name a program each."""
    if not argv:
        return []
    package = _VERSION.sub("", argv[0].removeprefix("npm:"))
    name = package.rpartition("/")[2].removesuffix(".__main__")
    return [_PROGRAMS.get(package) or _PROGRAMS.get(name, name), *argv[1:]]
