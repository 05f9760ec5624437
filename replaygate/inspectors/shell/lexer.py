"""Splits shell text into operators, keywords and words.

tree-sitter-bash misreads much quoting without reporting an error: backticks in here-documents, a line
that starts with a backslash, a pipe after `<<END 2>&1`. So it only sees the outline that is made here.
"""

import re

from msgspec import Struct

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.options import names
from replaygate.inspectors.shell.quoting import ARITHMETIC, SYNTAX_ERROR, Code, Text, Word, WordScanner
from replaygate.inspectors.shell.script import MAX_WORDS

TOO_MANY_WORDS = f"the command has more than {MAX_WORDS:,} words"
# The outline's redirections are operators that the grammar knows, with meanings of their own.
FROM_FILE, FROM_TEXT, FROM_AND_TO_FILE = "<", "<&", ">|"  # These three feed standard input.
_TO_FILE, _OTHER_FROM, _OTHER_FROM_AND_TO = ">", ">>", "&>"
FILE_MODES = {
    FROM_FILE: "r",
    _OTHER_FROM: "r",
    _TO_FILE: "w",
    FROM_AND_TO_FILE: "rw",
    _OTHER_FROM_AND_TO: "rw",
}

_BLANK = re.compile(r"(?:[ \t\r]+|\\\n)*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r";;&|;;|;&|&&|\|\||\|&|[;&|()]")
REDIRECT = re.compile(r"(\d*+|\{\w++\})(<<<|<<-|<<|<&|<>|>&|>>|>\||&>>|&>|[<>](?!\())")
_TIMED = re.compile(
    r"(?:time(?: +-p)?|coproc(?: +\w+(?= +[{(]))?) +(?=[({!]|\[\[|(?:if|for|while|until|case)\s|\w+=)"
)
_TEST_OPERATOR = re.compile(r"[\n&|()]|[<>](?!\()")
_LINE = re.compile(r"([^\n]*+)\n?")
_CONTINUED_LINE = re.compile(r"(?s)((?:[^\\\n]++|\\.)*+)\\?\n?")
_THEN = re.compile(r"[ \t]*+(?:then|do)\s")
_CLOSERS = names("fi done esac } )")
_CONTINUATIONS = names("then elif else do")
KEYWORDS = _CONTINUATIONS | names("if fi while until for select done case esac function { }")
_PATTERN_END = " )"  # Unlike the `)` of a subshell, it ends no command.


class Heredoc(Struct):
    delimiter: str
    strips_tabs: bool
    expands: bool
    body: Word


class _State(Struct):
    code: Code
    nested: bool
    """Whether a closing parenthesis ends this code."""
    heredocs: list[Heredoc] = []
    at_command: bool = True
    in_pattern: bool = False
    open_parentheses: int = 0
    open_cases: int = 0

    def add(self, word: Word) -> None:
        if len(self.code.words) > MAX_WORDS:
            raise UndecidableError(TOO_MANY_WORDS)
        self.code.tokens.append(f"w{len(self.code.words)}")
        self.code.words.append(word)
        self.at_command = False

    def token(self, back: int) -> str:
        return self.code.tokens[-back] if len(self.code.tokens) >= back else ""

    def ends_group(self) -> bool:
        return self.token(1) in _CLOSERS and self.token(2) != "("


def lex(text: str, depth: int) -> tuple[Code, str | None]:
    """The code and, if it stops short of the end of the text, the reason."""
    state = _State(Code(), nested=False)
    try:
        Lexer(text, depth).fill(state)
    except UndecidableError as error:
        return state.code, str(error)
    return state.code, None


def bare_text(word: Word) -> str:
    """The word's text if nothing in it is quoted or expanded, else nothing."""
    texts = [part.value for part in word if isinstance(part, Text) and not part.quoted]
    return "".join(texts) if len(texts) == len(word) else ""


class Lexer(WordScanner):
    def code(self, *, nested: bool) -> Code:
        self.descend()
        state = _State(Code(), nested)
        self.fill(state)
        self.depth -= 1
        return state.code

    def fill(self, state: _State) -> None:
        while self.take(_BLANK) and self.peek():
            if len(state.code.tokens) > 3 * MAX_WORDS:
                raise UndecidableError(TOO_MANY_WORDS)
            if state.nested and not state.open_parentheses and not state.in_pattern and self.skip(")"):
                if state.heredocs:
                    raise UndecidableError(SYNTAX_ERROR)
                return
            self._token(state)
        if state.nested:
            raise UndecidableError(SYNTAX_ERROR)

    def _token(self, state: _State) -> None:
        if self.skip("\n"):
            self._end_line(state)
        elif (state.at_command or state.token(1) == "for") and ARITHMETIC.match(self.text, self.at):
            self._arithmetic(state)
        elif match := self.take(REDIRECT):
            operator, word = self.redirection(match[1], match[2], state.heredocs)
            state.code.tokens.append(operator)
            state.add(word)
        elif match := self.take(_OPERATOR):
            self._operator(state, match[0])
        elif not (state.at_command and not state.in_pattern and (self.take(_TIMED) or self.skip("!"))):
            self._word_or_keyword(state)

    def _end_line(self, state: _State) -> None:
        # The outline has no newlines, because the grammar loses some of them after a pipeline.
        if state.ends_group() or not (state.at_command or state.in_pattern or state.token(2) == "case"):
            self._operator(state, ";")
        self.read_heredocs(state.heredocs, nested=state.nested)

    def read_heredocs(self, heredocs: list[Heredoc], *, nested: bool) -> None:
        """Gives their bodies to the here-documents of the line that has just ended."""
        for heredoc in heredocs:
            text = self._heredoc_text(heredoc, nested=nested)
            heredoc.body += (
                Lexer(text, self.depth).double_quoted("") if heredoc.expands else [Text(text, True)]
            )
        heredocs.clear()

    def _heredoc_text(self, heredoc: Heredoc, *, nested: bool) -> str:
        lines = []
        while self.peek() and (match := self.take(_CONTINUED_LINE if heredoc.expands else _LINE)):
            line = match[1].replace("\\\n", "")
            line = line.lstrip("\t") if heredoc.strips_tabs else line
            if line.removesuffix("\r") == heredoc.delimiter:
                break
            if nested and line.startswith(heredoc.delimiter + ")"):
                self.at = self.text.index(")", match.start() + len(heredoc.delimiter))
                break
            lines.append(line + "\n")
        return "".join(lines)

    def _arithmetic(self, state: _State) -> None:
        in_loop = state.token(1) == "for"
        if in_loop:
            state.add([])
            state.code.tokens.append("in")
        else:
            state.add([Text(":", quoted=False)])
        state.add([self.bracketed(quoted=True)])
        if in_loop:
            self.take(_BLANK)
            self.skip(";")
            self._operator(state, ";")
        else:
            self._end_test(state)

    def _end_test(self, state: _State) -> None:
        """`then` and `do` may follow `]]` or `))` with no semicolon."""
        if _THEN.match(self.text, self.at):
            self._operator(state, ";")

    def redirection(self, descriptor: str, operator: str, heredocs: list[Heredoc]) -> tuple[str, Word]:
        """Reads the word after the operator, and gives it with the outline's operator."""
        self.take(_BLANK)
        start = self.at
        word = self.word()
        if not word:
            raise UndecidableError(SYNTAX_ERROR)
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at].replace("\\\n", "")
            if not all(isinstance(part, Text) for part in word):
                raise UndecidableError("a here-document's delimiter holds an expansion")
            delimiter = "".join(part.value for part in word if isinstance(part, Text))
            word = []
            heredocs.append(Heredoc(delimiter, operator == "<<-", written == delimiter, word))
        elif operator.endswith("&") and re.fullmatch(r"[\d-]+", bare_text(word)):
            word = [Text("/dev/fd/", quoted=True), *word]
        return _redirection(operator, is_input=descriptor in ("", "0")), word

    def _operator(self, state: _State, operator: str) -> None:
        if state.in_pattern:
            if operator == ")":
                state.code.tokens.append(_PATTERN_END)
                state.in_pattern, state.at_command = False, True
            elif operator != "(":
                state.code.tokens.append(operator)
            return
        state.open_parentheses += (operator == "(") - (operator == ")")
        state.in_pattern = operator in (";;", ";&", ";;&")
        if state.in_pattern and state.open_cases < 1:
            raise UndecidableError(SYNTAX_ERROR)
        state.code.tokens.append(";;" if state.in_pattern else operator)
        state.at_command = True

    def _word_or_keyword(self, state: _State) -> None:
        word = self.word()
        text = bare_text(word)
        if text == "in" and state.token(2) in ("for", "select", "case"):
            state.in_pattern = state.token(2) == "case"
            state.code.tokens.append(text)
        elif text == "esac" if state.in_pattern else state.at_command and text in KEYWORDS:
            if state.ends_group() and text in _CLOSERS | _CONTINUATIONS:  # The grammar rejects `done }`.
                state.code.tokens.append(";")
            state.code.tokens.append(text)
            state.at_command = text not in ("for", "select", "case", "function")
            state.in_pattern = False
            state.open_cases += (text == "case") - (text == "esac")
        elif text == "do" and state.token(2) in ("for", "select"):
            state.code.tokens += [";", text]
            state.at_command = True
        elif text == "[[" and state.at_command and not state.in_pattern:
            state.add(word)
            self._test(state)
        else:
            state.add(word)
            state.at_command = state.token(2) == "function"

    def _test(self, state: _State) -> None:
        """Inside `[[ … ]]`, operators compare and group; they neither chain nor redirect."""
        while self.take(_BLANK):
            if self.take(_TEST_OPERATOR):
                continue
            if not (word := self.word()):
                raise UndecidableError(SYNTAX_ERROR)
            if bare_text(word) == "]]":
                self._end_test(state)
                return
            state.add(word)


def _redirection(operator: str, *, is_input: bool) -> str:
    if "<<" in operator:
        return FROM_TEXT
    if operator == "<>":
        return FROM_AND_TO_FILE if is_input else _OTHER_FROM_AND_TO
    return _TO_FILE if operator[0] != "<" else FROM_FILE if is_input else _OTHER_FROM
