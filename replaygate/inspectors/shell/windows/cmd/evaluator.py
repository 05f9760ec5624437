"""Follows a cmd command line, and tells the reader what it would run. Every branch counts."""

import re
from collections.abc import Sequence

from replaygate.inspectors.shell.scope import Input, Scope
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.arguments import split_command_line
from replaygate.inspectors.shell.windows.cmd import parser
from replaygate.inspectors.shell.windows.host import Host
from replaygate.inspectors.shell.windows.paths import ENVIRONMENT, posix_path
from replaygate.inspectors.shell.windows.programs import BUILTINS, twins

_VARIABLE = re.compile(
    r"%%?(?:~([a-z]*?))?([a-z])(?![\w(]*+%)|%(?:~[a-z]*+)?[\d*](?![\da-f])|([%!])([a-z_][\w()]*+)(:[^%!]*+)?\3",
    re.IGNORECASE,
)
# `rd/s/q`, `cd..` and `echo.` need no space.
_ATTACHED = re.compile(r"(?i)([a-z]++)(/.*|(?<=cd)[.\\].*|(?<=echo)[.:(].*)")
_ITEM = re.compile(r'(?:"[^"]*+"?|[^\s,;"])++')
_WORD = re.compile(r'(?:"[^"]*+"?|[^\s"])++')
_QUIET = frozenset("echo set setlocal endlocal title cls exit goto cd chdir pushd popd".split())
_MAX_READINGS = 16


class Cmd:
    def __init__(self, host: Host, scope: Scope) -> None:
        self._host, self._scope = host, scope
        self._variables = ENVIRONMENT | {"cd": "."}
        self._looped: dict[str, str] = {}
        self._readings = 1
        self._is_downloaded = False

    def read(self, text: str) -> None:
        with self._host.nested(text):
            steps, reason = parser.parse(text, self._host.depth)
            self._host.script.unknown += [reason] if reason else []
            self._step(parser.Group(steps))

    def _step(self, node: parser.Node) -> str | None:
        """Returns what the step writes, if that is known."""
        self._host.count_work([""])
        inherited, downloads, text = self._scope.input, self._host.downloads, None
        match node:
            case parser.Simple(words, redirects):
                for operator, file in redirects:
                    paths = [] if file.lower() == "nul" else [posix_path(self._expand(file).replace('"', ""))]
                    self._host.add_files(paths, self._scope, "r" if operator == "<" else "w", upcoming=True)
                return self._run(_WORD.findall(self._expand(" ".join(words))))
            case parser.Group(steps):
                with self._host.nested():
                    for step in steps:
                        self._step(step)
            case parser.Pipeline(elements):
                for element in elements:
                    text = self._step(element)
                    self._scope.input = Input(text, True, self._host.downloads > downloads)
                self._scope.input = inherited
            case parser.Loop():
                self._loop(node)
        return None

    def _loop(self, loop: parser.Loop) -> None:
        readings, was_downloaded, downloads = self._readings, self._is_downloaded, self._host.downloads
        items = self._items(loop)
        self._is_downloaded |= self._host.downloads > downloads
        if not 0 < readings * len(items) <= _MAX_READINGS:
            items = [UNKNOWN]
        self._readings *= len(items)
        for item in items:
            self._looped[loop.variable] = item
            self._step(loop.body)
        self._looped.pop(loop.variable, None)
        self._readings, self._is_downloaded = readings, was_downloaded

    def _items(self, loop: parser.Loop) -> list[str]:
        source, options = self._expand(loop.source).strip(), [option.lower() for option in loop.options]
        items: list[str] = _ITEM.findall(source)
        if "/f" in options:
            uses_backticks = "usebackq" in " ".join(options)
            if source.startswith("`" if uses_backticks else "'"):
                self.read(parser.without_carets(source[1:-1]))
            elif not source.startswith("'" if uses_backticks else '"'):
                paths = [posix_path(item.replace('"', "")) for item in items]
                self._host.add_files(paths, self._scope, "r", upcoming=True)
            return [UNKNOWN]
        roots = [self._expand(each).strip('"') for each in loop.options if not each.startswith("/")]
        return [f"{roots[0]}\\{item}" for item in items] if roots else items

    def _expand(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[2]:
                item = self._looped.get(match[2], match[0])
                return item if match[1] is None else item.strip('"') if match[1] in ("", "f") else UNKNOWN
            return self._variables.get(match[4].lower(), UNKNOWN) if match[4] and not match[5] else UNKNOWN

        def counted(match: re.Match[str]) -> str:
            self._host.count_work([found := value(match)])
            return found

        return _VARIABLE.sub(counted, text)

    def _run(self, words: list[str]) -> str | None:
        while words and words[0].lower() == "call":
            words = [] if words[1:2] and words[1].startswith(":") else words[1:]
        if not words or re.fullmatch(r"[A-Za-z]:", words[0]):
            return None
        if (attached := _ATTACHED.fullmatch(words[0])) and attached[1].lower() in (*BUILTINS, "cmd"):
            words = [attached[1], attached[2], *words[1:]]
        name, rest = words[0].strip('"').lower(), words[1:]
        if name == "start":
            self._start(rest)
        elif name in BUILTINS:
            return self._builtin(name, rest)
        elif name in ("cmd", "cmd.exe"):  # It reads its own command line, quotes and all.
            end = next((at for at, word in enumerate(rest, 1) if word.lower() in ("/c", "/k")), len(rest))
            line = " ".join(rest[end:])
            line = "".join(line[1:].rsplit('"', 1)) if line.startswith('"') and line.endswith('"') else line
            self._native([name, *rest[:end], *filter(None, [line])])
        else:
            self._native([words[0].replace('"', ""), *split_command_line(" ".join(rest))])
        return None

    def _native(self, argv: Sequence[str]) -> None:
        if self._is_downloaded and argv[0] == UNKNOWN:
            self._host.script.piped_shells.append("cmd")
        else:
            self._host.run_native(argv, self._scope, downloaded=self._is_downloaded)

    def _builtin(self, name: str, words: list[str]) -> str | None:
        line = " ".join(words)
        operands = [item.replace('"', "") for item in _ITEM.findall(line)]
        self._host.add_own(name, operands, self._scope, needs_allowing=name not in _QUIET)
        for twin in twins(BUILTINS, name, operands):
            self._host.run_twin(twin, self._scope)
        if name == "set" and "=" in line:
            is_asked = line.startswith("/")
            line = line[2:].lstrip() if is_asked else line
            variable, _, value = ("".join(line[1:].rsplit('"', 1)) if line[0] == '"' else line).partition("=")
            self._variables[variable.lower()] = UNKNOWN if is_asked else value
        return line if name == "echo" else None

    def _start(self, words: list[str]) -> None:
        """The first quoted word is the window's title."""
        rest, has_title = iter(words), False
        for word in rest:
            if word.lower() in ("/d", "/node", "/affinity"):
                next(rest, None)
            elif word.startswith('"') and not has_title:
                has_title = True
            elif not word.startswith("/") and "://" not in word:
                with self._host.nested():
                    self._run([word, *rest])
