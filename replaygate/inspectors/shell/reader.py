"""Follows a command step by step, and lists what it would run, name and contact."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from replaygate.errors import UndecidableError
from replaygate.inspectors.bom import BOM
from replaygate.inspectors.patches import patched_files
from replaygate.inspectors.shell import grammar
from replaygate.inspectors.shell.expansion import (
    assigned_name,
    expand,
    literals,
    reassigned_names,
    with_set_variables,
)
from replaygate.inspectors.shell.files import files, is_file
from replaygate.inspectors.shell.grammar import Step
from replaygate.inspectors.shell.interpreters import runs_download
from replaygate.inspectors.shell.lexer import (
    FILE_MODES,
    FROM_AND_TO_FILE,
    FROM_FILE,
    FROM_TEXT,
    TOO_MANY_WORDS,
    bare_text,
    lex,
)
from replaygate.inspectors.shell.likely import likely_output
from replaygate.inspectors.shell.options import names
from replaygate.inspectors.shell.plain import plain_steps
from replaygate.inspectors.shell.quoting import TOO_DEEP, Code, Substitution, Word
from replaygate.inspectors.shell.scope import INHERITED, Input, Scope, printed
from replaygate.inspectors.shell.script import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_WORDS,
    UNKNOWN,
    UNNAMED,
    Command,
    Script,
)
from replaygate.inspectors.shell.targets import DOWNLOADERS, known_target, proxies, sockets, targets
from replaygate.inspectors.shell.wrappers import PIPE_FILE, STDIN_FILES, TRANSPARENT, Launch, launch

_HARMLESS = names(": [ [[ break cd continue exit false popd pushd pwd return shift test true wait")
_DECLARATIONS = names("export local readonly declare typeset")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_PIPES = ("|", "|&")
_GLOB = re.compile(r"[*?(]|\[[^\[\]]+\]")
_TOO_LONG = f"the command is longer than {MAX_CHARACTERS:,} characters"
_MAX_FILTERS = 8
_MAX_ITERATIONS = 16
_MAX_UNROLLED_WORDS = 2_000


class Reader:
    def __init__(self, *, likely: bool = False) -> None:
        """With `likely`, an expansion such as `$(pwd)` is taken for what it is all but sure to give."""
        self.likely = likely
        self.script = Script()
        self.depth = 0
        self.characters = 0
        self.words = 0
        self.downloads = 0
        self.reassigned: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.proxies: list[str] = []

    def read(self, command: str | Sequence[str], folder: str = "") -> Script:
        scope = Scope(dict(INHERITED))
        if folder:
            scope.enter(folder)
        try:
            if isinstance(command, str):
                self.start(command.removeprefix(BOM), scope)
            else:
                self.run(command, scope, downloaded=False)
        except UndecidableError as error:
            self.script.unknown.append(str(error))
        found = self.script
        for items in (found.files, found.targets, found.unknown_targets, found.piped_shells, found.unknown):
            if len(items) > 1:
                items[:] = dict.fromkeys(items)
        return found

    def start(self, text: str, scope: Scope) -> None:
        self.text(text, scope)

    def text(self, text: str, scope: Scope) -> None:
        text = self._admit(text)
        if "$" in text:
            self.reassigned |= reassigned_names(text)
            scope.variables.update(dict.fromkeys(self.reassigned.intersection(scope.variables), UNKNOWN))
        if steps := plain_steps(text, self.depth):
            self._steps(steps, scope)
            return
        code, reason = lex(text, self.depth)
        self.script.unknown += [reason] if reason else []
        self._code(code, scope)

    def run(self, argv: Sequence[str], scope: Scope, *, downloaded: bool) -> None:
        """`downloaded` says that a substitution in the arguments or the input fetched something."""
        if not argv:
            return
        self._count_work(argv)
        folder, program = posixpath.split(argv[0]) if "/" in argv[0] else ("", argv[0])
        program, words = program.removesuffix(".exe"), tuple(argv[1:])
        if UNKNOWN in program or _GLOB.search(program):
            self.script.unknown.append(UNNAMED)
            unnamed = Command(UNKNOWN, words, True, scope.folder, scope.input.text)
            self.script.unnamed.append((len(self.script.commands), unnamed))
            self._add_files(files("", words), scope, "rw")
            return
        launched = launch(program, words)
        if launched and self.likely and program == "xargs" and scope.input.piped:
            self._feed(launched, words)
        passes_on = program in TRANSPARENT and launched is not None and bool(launched.argvs or launched.code)
        exempt = (passes_on or program in _HARMLESS) and folder in _SYSTEM_FOLDERS
        self.script.commands.append(Command(program, words, not exempt, scope.folder, scope.input.text))
        if folder:
            self._add_files([argv[0]], scope, "r")
        if named := files(program, launched.own if launched else words):
            self._add_files(named, scope)
        self._note_effects(program, words, scope)
        if runs_download(program, words, on_input=scope.input.downloaded, in_words=downloaded):
            self.script.piped_shells.append(program)
        if program in self.aliases:
            launched = Launch(code=[f"{self.aliases.pop(program)} {shlex.join(words)}"])
        if launched:
            self._launch(program, launched, scope, downloaded=downloaded)

    def _feed(self, launched: Launch, words: Sequence[str]) -> None:
        """Gives `xargs` what the commands before it list. Its mark looks like any other expansion."""
        listed, _ = likely_output(self.script.commands[-_MAX_FILTERS:])
        if listed and UNKNOWN not in "".join(words):
            launched.argvs = [[word.replace(UNKNOWN, listed) for word in argv] for argv in launched.argvs]

    def _code(self, code: Code, scope: Scope) -> Input:
        steps, reason = grammar.parse(code)
        self.script.unknown += [reason] if reason else []
        return self._steps(steps, scope)

    def _steps(self, steps: list[Step], scope: Scope) -> Input:
        """Returns what the last step writes, as the input of a command that it is piped to."""
        self._descend()
        inherited, output = scope.input, Input()
        certain = scope.variables
        for index, step in enumerate(steps):
            piped = step.joiner in _PIPES
            feeds_pipe = index + 1 < len(steps) and steps[index + 1].joiner in _PIPES
            # A variable that is set after `&&` is known only while the chain goes on.
            scope.variables = dict(scope.variables) if step.joiner == "&&" or piped else certain
            scope.input = output if piped else inherited
            downloads = self.downloads
            text = self._step(step, scope.copy() if piped or feeds_pipe or step.joiner == "||" else scope)
            output = Input(text, piped=True, downloaded=self.downloads > downloads or scope.input.downloaded)
        scope.variables, scope.input = certain, inherited
        self.depth -= 1
        return output

    def _step(self, step: Step, scope: Scope) -> str | None:
        downloads = self.downloads
        if (argv := literals(step.words)) is not None and _DECLARATIONS.isdisjoint(argv[:1]):
            self._count_work(["", *argv])
        else:
            self._count_work([""])
            argv = self._arguments(step, scope)
        for operator, word in step.redirects:
            self._redirect(operator, word, scope)
        if step.block:
            for inner in self._iterations(step, argv, scope):
                self._steps(step.steps, inner)
            if step.block not in ("subshell", "function_definition"):
                scope.folder = inner.folder
            return None
        self.run(argv, scope, downloaded=self.downloads > downloads)
        return printed(argv, scope.input)

    def _iterations(self, block: Step, head: list[str], scope: Scope) -> list[Scope]:
        """A scope for each reading of a block. A loop over a few words is read once for each."""
        if block.block == "compound_statement":
            return [scope]
        name = bare_text(block.words[0]) if block.block == "for_statement" and block.words else ""
        values = head[1:] if name and name not in self.reassigned else []
        if not values or scope.iterations * len(values) > _MAX_ITERATIONS or self.words > _MAX_UNROLLED_WORDS:
            inner = scope.copy()
            inner.variables.pop(name, None)
            return [inner]
        iterations = [replace(scope.copy(), iterations=scope.iterations * len(values)) for _ in values]
        for inner, value in zip(iterations, values, strict=True):
            inner.assign(name, value)
        return iterations

    def _arguments(self, step: Step, scope: Scope) -> list[str]:
        argv: list[str] = []
        assigned = {}
        for word in step.words:
            name = assigned_name(word) if not argv or argv[0] in _DECLARATIONS else None
            values = self._expand(word, scope, split=name is None)
            if name is not None:
                assigned[name] = values[0].partition("=")[2]
                self.proxies += proxies(values)
            if name is None or argv:
                argv += values
        if not step.block and (not argv or argv[0] in _DECLARATIONS):
            self._assign(assigned, scope)
        return argv

    def _assign(self, assigned: dict[str, str], scope: Scope) -> None:
        if "IFS" in assigned:  # Words no longer split where this reader would split them.
            self.reassigned.add("IFS")
        for name, value in assigned.items():
            scope.assign(name, UNKNOWN if name in self.reassigned else value)

    def _expand(self, word: Word, scope: Scope, *, split: bool) -> list[str]:
        variables = {"HOME": "~"} if "IFS" in self.reassigned else scope.variables
        word = with_set_variables(word, variables) if self.likely else word
        values = expand(word, variables, lambda part: self._substitute(part, scope), split=split)
        self._count_work(values)
        return values

    def _substitute(self, part: Substitution, scope: Scope) -> str:
        inner = scope.copy()
        if part.opener == ">(":
            inner.input = Input(piped=True, downloaded=scope.input.downloaded)
        start = len(self.script.commands)
        self._code(part.code, inner)
        if part.opener != "$(":
            return PIPE_FILE
        match self.script.commands[start : start + 2]:
            case [Command("which", (name,)) | Command("command", ("-v", name))]:
                return f"{UNKNOWN}/{name}"
        if self.likely:
            output, count = likely_output(self.script.commands[start:])
            if output and start + count == len(self.script.commands):
                return output
        return UNKNOWN

    def _redirect(self, operator: str, word: Word, scope: Scope) -> None:
        downloads = self.downloads
        values = self._expand(word, scope, split=operator != FROM_TEXT) or [""]
        if operator == FROM_TEXT:
            downloaded = self.downloads > downloads and values[0].strip() == UNKNOWN
            scope.input = Input(values[0], downloaded=downloaded)
            return
        self._add_files(values, scope, FILE_MODES[operator], upcoming=True)
        if devices := [value for value in values if value.startswith("/dev/")]:
            self._add_targets(sockets(devices))
        if operator in (FROM_FILE, FROM_AND_TO_FILE) and values[0] not in STDIN_FILES:
            scope.input = Input(piped=values[0] == PIPE_FILE, downloaded=self.downloads > downloads)

    def _note_effects(self, program: str, words: tuple[str, ...], scope: Scope) -> None:
        if contacted := targets(program, words):
            self._add_targets(contacted + self.proxies)
            self.proxies = []
        self.downloads += program in DOWNLOADERS
        if program in ("cd", "pushd", "popd"):
            folder = next((word for word in words if not word.startswith("-")), "" if words else "~")
            scope.enter("" if program == "popd" else folder)
        elif program in ("env", "sudo"):
            self.proxies += proxies(words)
        elif program == "alias":
            self.aliases.update(word.partition("=")[::2] for word in words if "=" in word)
        elif program in ("apply_patch", "applypatch"):
            self._add_files(patched_files(words[0] if words else scope.input.text or ""), scope, "w")

    def _launch(self, program: str, launched: Launch, scope: Scope, *, downloaded: bool) -> None:
        self._descend()
        inner = scope if program in ("eval", "command", "builtin") else scope.copy()
        if not launched.passes_input:
            downloaded, inner.input = downloaded or scope.input.downloaded, Input()
        code = list(launched.code)
        if launched.script == PIPE_FILE or (launched.script in STDIN_FILES and scope.input.piped):
            self.script.piped_shells.append(program)
        if launched.script in STDIN_FILES and scope.input.text is not None:
            code.append(scope.input.text)
            inner.input = Input()
        for text in code:
            if (downloaded or scope.input.downloaded) and text.strip() == UNKNOWN:
                self.script.piped_shells.append(program)
            else:
                # Which variables another shell inherits is not followed.
                self.text(text, inner if program == "eval" else replace(inner, variables={"HOME": "~"}))
        for argv in launched.argvs:
            self.run(argv, inner, downloaded=downloaded)
        self.depth -= 1

    def _add_files(
        self, paths: Iterable[str], scope: Scope, mode: str = "", *, upcoming: bool = False
    ) -> None:
        """They belong to the last command or, for a redirection, to the `upcoming` one."""
        user = max(len(self.script.commands) - (not upcoming), 0)
        for path in paths:
            if is_file(path):
                self.script.files.append(file := scope.resolved(path))
                self.script.users.setdefault(file, []).append(user)
                if mode:
                    self.script.opened.append((file, mode, user))

    def _add_targets(self, found: list[str]) -> None:
        for target in found:
            if known := known_target(target):
                self.script.targets.append(known)
            else:
                self.script.unknown_targets.append(target)

    def _admit(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise UndecidableError(_TOO_LONG)
        self._count_work([text])
        if "\0" in text:
            self.script.unknown.append("the command holds a NUL character")
            return text.replace("\0", "")
        return text

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UndecidableError(TOO_DEEP)

    def _count_work(self, words: Sequence[str]) -> None:
        """Bounds all work. A word is counted when it is read, expanded and run, hence the factor."""
        self.words += len(words)
        self.characters += len("".join(words))
        if self.words > 4 * MAX_WORDS:
            raise UndecidableError(TOO_MANY_WORDS)
        if self.characters > 4 * MAX_CHARACTERS:
            raise UndecidableError(_TOO_LONG)
