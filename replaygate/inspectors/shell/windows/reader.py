"""The shell reader for commands that are in PowerShell or cmd, or that start one of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from replaygate.inspectors.shell.reader import Reader
from replaygate.inspectors.shell.scope import Input, Scope
from replaygate.inspectors.shell.script import UNKNOWN, UNNAMED, Command, Script
from replaygate.inspectors.shell.windows.cmd.evaluator import Cmd
from replaygate.inspectors.shell.windows.launchers import LAUNCHERS, Start
from replaygate.inspectors.shell.windows.marks import VERBS, Language, Windows, signs
from replaygate.inspectors.shell.windows.paths import ENVIRONMENT, is_rooted, posix_path
from replaygate.inspectors.shell.windows.powershell.cmdlets import CMDLETS
from replaygate.inspectors.shell.windows.powershell.evaluator import PowerShell
from replaygate.inspectors.shell.windows.programs import CASELESS, PROGRAMS, twins

_EXTENSION = re.compile(r"(?i)\.(?:exe|cmd|bat|com)$|(?<=npm|npx|arn)\.ps1$")
_CMDLET = re.compile(rf"(?i)(?:{'|'.join(VERBS)})-[a-z]\w+")
_RELATIVE = re.compile(r"\.\.?\\[\w\\.* -]*+|\w[\w.-]*+(?:\\\w[\w.-]*+)++")
_OPTION = re.compile(r"--?[\w-]++=")
_INHERITED = {name.upper(): ENVIRONMENT[name] for name in ("userprofile", "appdata", "localappdata")}


def read(command: str | Sequence[str], folder: str, windows: Windows, *, likely: bool = False) -> Script:
    def read_as(*languages: Language) -> Script:
        return WindowsReader(windows, languages, likely=likely).read(command, posix_path(folder))

    if not isinstance(command, str):
        return read_as("posix")
    if windows.language != "guess":
        return read_as(windows.language)
    as_posix = read_as("posix")
    # Neither Windows shell has here-documents, whose text may well look like Windows code.
    guesses = [] if "<<" in command else sorted(signs(command) - {"posix"})
    fitting = [each for each in guesses if _makes_sense(read_as(each))]
    if _makes_sense(as_posix):
        fitting.insert(0, "posix")
    languages = fitting or ["posix", *guesses]
    return as_posix if languages == ["posix"] else read_as(*languages)


def _makes_sense(script: Script) -> bool:
    """Not if it is a misreading of PowerShell, which takes `$a = 1` or `Get-Item` for a program."""
    return (
        set(script.unknown) <= {UNNAMED}
        and not any(command.words[:1] in (("=",), ("+=",)) for _, command in script.unnamed)
        and not any(map(_is_cmdlet, script.commands))
    )


def _is_cmdlet(command: Command) -> bool:
    """Whether another shell was given a cmdlet. Programs such as `update-alternatives` are in lower case."""
    name = command.program
    return command.names_files and bool(_CMDLET.fullmatch(name)) and (not name.islower() or name in CMDLETS)


class WindowsReader(Reader):
    def __init__(self, windows: Windows, languages: Sequence[Language], *, likely: bool) -> None:
        """With several languages, the command is read in each, and every reading counts."""
        super().__init__(likely=likely)
        self._windows, self._languages = windows, languages

    def start(self, text: str, scope: Scope) -> None:
        for language in self._languages:
            self._read_as(language, text, scope.copy())

    def run(self, argv: Sequence[str], scope: Scope, *, downloaded: bool) -> None:
        if not argv:
            return
        folder, _, name = argv[0].replace("\\", "/").rpartition("/")
        script = [posix_path(argv[0])] if name.lower().endswith((".bat", ".cmd")) else []
        if _EXTENSION.search(name) or name.lower() in (*LAUNCHERS, *PROGRAMS):
            name = _EXTENSION.sub("", name).lower()
        words = list(argv[1:])
        if name in LAUNCHERS:
            self._start_shell(name, words, scope, downloaded=downloaded)
        elif name in PROGRAMS:
            self.add_own(name, words, scope)
            for twin in twins(PROGRAMS, name, words):
                self.run_twin(twin, scope)
        else:
            words = (
                [word.lower() for word in words] if name in CASELESS else list(map(self._respelled, words))
            )
            program = f"{posix_path(folder)}/{name}" if folder else name
            self.add_files(script, scope, "r", upcoming=True)
            super().run([program, *words], scope, downloaded=downloaded)

    def run_native(self, argv: Sequence[str], scope: Scope, *, downloaded: bool) -> None:
        """Runs a program that a Windows shell names, in any case."""
        folder, slash, name = argv[0].replace("\\", "/").rpartition("/")
        name = name if _CMDLET.fullmatch(name) else name.lower()
        words = [word.replace("\\", "/") if _RELATIVE.fullmatch(word) else word for word in argv[1:]]
        self.run([folder + slash + name, *words], scope, downloaded=downloaded)

    def run_twin(self, argv: Sequence[str], scope: Scope) -> None:
        """Runs the POSIX command that does what the last one does. That one is what must be allowed."""
        index = len(self.script.commands)
        super().run(argv, scope, downloaded=False)
        self.script.commands[index] = replace(self.script.commands[index], needs_allowing=False)

    def add_own(self, name: str, words: Sequence[str], scope: Scope, *, needs_allowing: bool = True) -> None:
        """Lists a command under its own name. What it does to files is left to its twins."""
        self.count_work(words)
        self.script.commands.append(
            Command(name, tuple(words), needs_allowing, scope.folder, scope.input.text, names_files=False)
        )

    def add_files(self, paths: Iterable[str], scope: Scope, mode: str, *, upcoming: bool = False) -> None:
        self._add_files(paths, scope, mode, upcoming=upcoming)

    def cmdlet_named(self, name: str) -> tuple[str, str] | None:
        """The name and parameters of a cmdlet, as the policy spells them. None for another program."""
        return self._windows.cmdlets.get(name.lower()) or ((name, "") if _CMDLET.fullmatch(name) else None)

    def count_work(self, words: Sequence[str]) -> None:
        self._count_work(words)

    @contextmanager
    def nested(self, text: str = "") -> Iterator[None]:
        """Counts a further level, and any code that it starts, against the limits."""
        self._admit(text)
        self._descend()
        yield
        self.depth -= 1

    def _read_as(self, language: Language, text: str, scope: Scope) -> None:
        if language == "posix":
            self.text(text, replace(scope, variables=_INHERITED | scope.variables))
        else:
            self.script.ignores_case = True
            (PowerShell if language == "powershell" else Cmd)(self, scope).read(text)

    def _respelled(self, word: str) -> str:
        start = option.end() if (option := _OPTION.match(word)) else 0
        if not is_rooted(word[start:]):
            return word
        self.script.ignores_case = True
        return word[:start] + posix_path(word[start:])

    def _start_shell(self, name: str, words: list[str], scope: Scope, *, downloaded: bool) -> None:
        start: Start = LAUNCHERS[name](words)
        self.add_own(name, words, scope, needs_allowing=not start.code)
        self.add_files(map(posix_path, start.files), scope, "r")
        self.script.unknown += [start.unknown] if start.unknown else []
        inner, code = replace(scope, variables={"HOME": "~"}), start.code
        if start.folder:
            inner.enter(posix_path(start.folder))
        if code is None:
            self.script.piped_shells += [name] if scope.input.piped else []
            code, inner.input = scope.input.text or "", Input()
        if code.strip() == UNKNOWN and (downloaded or scope.input.downloaded):
            self.script.piped_shells.append(name)
        elif code.strip() == UNKNOWN:
            super().run([UNKNOWN], inner, downloaded=False)
        elif code:
            self._read_as(start.language, code, inner)
