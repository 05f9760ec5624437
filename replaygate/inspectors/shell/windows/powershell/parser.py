"""Parses PowerShell, which reads a statement as an expression or as a command by how it starts.

tree-sitter's grammar refuses everyday lines such as `git checkout -- .` and `rm $HOME\\a`, so it is not used.
Operators need no precedence here: only a sum and a list have a value that is followed.
"""

import re

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.windows.powershell.strings import StringScanner, joined
from replaygate.inspectors.shell.windows.powershell.tree import (
    Assignment,
    Block,
    Computed,
    Control,
    Function,
    Invocation,
    Items,
    Joined,
    Loop,
    Member,
    Node,
    Parameter,
    Pipeline,
    Redirected,
    Table,
    Text,
    TypeName,
    Variable,
)

_SPACE = r"[^\S\n]++|`\n|(?s:<#.*?#>)|#[^\n]*+"
_BLANK = re.compile(rf"(?:{_SPACE})*+")
_LINES = re.compile(rf"(?:{_SPACE}|\n)*+")
_PIPE = re.compile(rf"(?:{_SPACE}|\n)*+\|(?!\|)")
_SEPARATOR = re.compile(r"[;\n]|&&|\|\||&(?=[^\S\n]*+(?:[;\n)}]|$))")
_END = re.compile(r"[;\n|&)}]|$")
_CONTROL = re.compile(
    r"(?i)(?::\w++\s++)?(?:(?:if|elseif|while|until|for|switch(?:\s++-\w++)*+)(?=\s*+\()|param(?=\s*+\()"
    r"|(?:else|do|try|finally|begin|process|end|clean|dynamicparam|default|data)(?=\s*+\{)"
    r"|(?:catch|trap)(?:[\s,]*+\[[\w.]++\])*+(?=\s*+\{)|enum\s++\w++(?=\s*+\{))"
)
_BODY = re.compile(rf"{_LINES.pattern}\{{")
_BEFORE_BRANCH = re.compile(rf"{_LINES.pattern}(?=(?i:else|elseif|catch|finally)\b)")
_NEEDS_CONDITION = re.compile(r"(?i)(?:if|for|while)\s")
_FOREACH = re.compile(r"(?i)(?::\w++\s++)?foreach\s*+\(\s*+\$(\w++)\s++in\b")
_FUNCTION = re.compile(r"(?i)(?:function|filter)\s++(?:\w++:)?([^\s({]++)")
_FLOW = re.compile(r"(?i)(?:return|throw|exit)(?![\w.-])|(?:break|continue|using)(?![\w.-])[^;\n}]*+")
_NUMBER = r"(?i:0x[\da-f]++|(?:\d++(?:\.\d++)?|\.\d++)(?:e[+-]?\d++)?)(?i:[kmgtp]b|u?[lsy]|[dun])?(?!\w)"
_LITERAL = re.compile(_NUMBER)
_EXPRESSION = re.compile(rf"""[$("'\[{{,!+]|-\S|@[({{'"]|{_NUMBER}(?![\\:]|[./-][A-Za-z])""")
_CALL = re.compile(r"""&(?!&)|\.(?=[\s$("'{])""")
_PREFIX = re.compile(r"(?i)-(?:b?not|[ci]?split|join)\b|\+\+|--|[!+,-]")
_OPERATOR = re.compile(r"-[A-Za-z]++|\.\.|\?\?|[+*/%,?-]|:(?!:)")
_ASSIGNS = re.compile(r"(?:[+*/%-]|\?\?)?=")
_STEP = re.compile(r"[ \t]*+(?:\+\+|--)")
_TYPE = re.compile(r"\[\s*+([A-Za-z_][\w.+`]*+)")
_TYPE_END = re.compile(r"(?:[\w\s.,`]|\[(?:[\w\s.,`]|\[(?:[\w\s.,`]|\[[\w\s.,`]*+\])*+\])*+\])*+\]")
_OPERAND = re.compile(r"""[$("'\[{@!\d]|-\d""")
_MEMBER = re.compile(r"""(?:\??\.(?!\.)|::)(?:\s*+([^\W\d]\w*+)|(?=[$("']))""")
_KEY = re.compile(r"[\w.-]++")
_NAMED = re.compile(r"\w++\s*+(?:=|(?=[,)]))")
_PARAMETER = re.compile(r"-([A-Za-z_?][\w?-]*+)(?:(:)|(?![^\s;|&(){},]))")
_SPLAT = re.compile(r"@(\w++)(?![^\s;|&)}])")
_VALUE = re.compile(r"""[({"']|@[({"']|\$[\w({?]""")
_REDIRECT = re.compile(r"[1-6*]?>(?:(&[12])|>)?")
_VERBATIM = re.compile(r"--%(?!\S)([^\n|]*+)")


def parse(text: str, depth: int) -> tuple[list[Node], str | None]:
    """The statements and, if they stop short of the end of the text, the reason."""
    found: list[Node] = []
    try:
        _Parser(text, depth).fill(found, "")
    except UndecidableError as error:
        return found, str(error)
    return found, None


class _Parser(StringScanner):
    def statements(self, closer: str) -> list[Node]:
        found: list[Node] = []
        with self.nested():
            self.fill(found, closer)
        return found

    def fill(self, found: list[Node], closer: str) -> None:
        while self.take(_BLANK) and self.peek() != closer:
            if not self.take(_SEPARATOR):
                found.append(self._statement())
        self.expect(closer)

    def _statement(self) -> Node:
        if match := self.take(_FOREACH):
            return Loop(match[1].lower(), Items(self.statements(")")), self._body())
        if match := self.take(_FUNCTION):
            parameters = self._condition()
            return Function(match[1].lower(), Block([*parameters, self._body()]))
        if self.sees(_CONTROL):
            return self._control()
        if self.sees(_NEEDS_CONDITION):
            raise self.invalid()
        if self.take(_FLOW) and self.take(_BLANK) and self.sees(_END):
            return Items([])
        elements = [self._element()]
        while self.take(_PIPE):
            self.take(_LINES)
            elements.append(self._element())
        return Pipeline(elements) if len(elements) > 1 else elements[0]

    def _control(self) -> Control:
        control = Control([], [])
        while self.take(_CONTROL):
            control.conditions += self._condition()
            if self.sees(_BODY):
                control.bodies.append(self._body())
            if not self.take(_BEFORE_BRANCH):
                break
        return control

    def _condition(self) -> list[Node]:
        self.take(_LINES)
        return self.statements(")") if self.skip("(") else []

    def _body(self) -> Block:
        self.take(_LINES)
        self.expect("{")
        return Block(self.statements("}"))

    def _element(self) -> Node:
        if not self.sees(_EXPRESSION):
            return self._command()
        value, files = self._expression(), list[Node]()
        if match := self.take(_ASSIGNS):
            self.take(_LINES)
            with self.nested():
                return Assignment(value, match[0], self._statement())
        while self._redirect(files):
            self.take(_BLANK)
        # A block follows the label of a `switch`, and `param` follows an attribute.
        if self.peek() == "{":
            return Control([value], [self._body()])
        if not (self.sees(_END) or self.sees(_CONTROL)):
            raise self.invalid()
        return Redirected(value, files) if files else value

    def _command(self) -> Node:
        if self.take(_CALL):
            self.take(_BLANK)
        command, files = Invocation(self._word(), []), list[Node]()
        while self.take(_BLANK) and not self.sees(_END):
            if match := self.take(_VERBATIM):
                command.arguments += (Text(word.strip('"')) for word in re.findall(r'"[^"]*"|\S+', match[1]))
            elif not self._redirect(files):
                command.arguments.append(self._argument())
        return Redirected(command, files) if files else command

    def _redirect(self, files: list[Node]) -> bool:
        if (match := self.take(_REDIRECT)) and not match[1]:
            self.take(_BLANK)
            files.append(self._word())
        return match is not None

    def _argument(self) -> Node:
        if match := self.take(_SPLAT):
            return Variable(match[1].lower(), is_splatted=True)
        if match := self.take(_PARAMETER):
            return Parameter(match[1], self._words() if match[2] else None)
        # `<` is reserved. A masked secret is the one word that may start with it.
        if self.peek() == "<" and not self.text.startswith("<secret:", self.at):
            raise self.invalid()
        return self._words()

    def _words(self) -> Node:
        self.take(_BLANK)
        words = [] if self.peek() == "," else [self._word()]
        while self.take(_BLANK) and self.skip(","):
            self.take(_LINES)
            words.append(self._word())
        return Items(words) if len(words) > 1 else words[0]

    def _word(self) -> Node:
        if self.sees(_VALUE):
            is_variable = self.peek() == "$" and not self.text.startswith("$(", self.at)
            value = self._postfix(self._primary())
            rest = self.bare_word() if is_variable and isinstance(value, Variable) else []
            # `$(pwd)\a` is strictly two arguments, but whoever writes it means one. After `\"`, which was
            # meant as an escape, the split is the accident: a program gets a lone backslash.
            if not rest and self.peek() in ("\\", "/", ":") and not self.text.endswith(' \\"', 0, self.at):
                rest = self.bare_word()
            return Joined([value, *rest]) if rest else value
        if not (parts := self.bare_word()):
            raise self.invalid()
        return joined(parts)

    def _expression(self, *, in_arguments: bool = False) -> Node:
        operands, operators = [self._operand()], set[str]()
        while self.take(_BLANK) and not (self.sees(_ASSIGNS) or self.sees(_REDIRECT)):
            if (in_arguments and self.peek() == ",") or not (match := self.take(_OPERATOR)):
                break
            operators.add(match[0].lower())
            self.take(_LINES)
            operands.append(self._operand())
        if not operators:
            return operands[0]
        if operators == {"+"}:
            return Joined(operands)
        return Items(operands) if operators == {","} else Computed(operands, frozenset(operators))

    def _operand(self) -> Node:
        is_changed = False
        while True:
            if match := self.take(_PREFIX):
                is_changed |= match[0] != ","
            elif match := self.take(_TYPE):
                value = self._type(match[1])
                self.take(_BLANK if isinstance(value, TypeName) else _LINES)
                if not self.sees(_OPERAND):
                    return self._postfix(value)
            else:
                value = self._postfix(self._primary())
                return Computed([value]) if is_changed or self.take(_STEP) else value
            self.take(_LINES)

    def _type(self, name: str) -> Node:
        if self.take(_BLANK) and self.skip("("):
            attribute = Computed(self._arguments())
            self.expect("]")
            return attribute
        if not self.take(_TYPE_END):
            raise self.invalid()
        return TypeName(name.lower().removeprefix("system."))

    def _primary(self) -> Node:
        if self.skip("(") or self.skip("@("):
            return Items(self.statements(")"))
        if self.skip("@{"):
            return self._table()
        if self.peek() == "{":
            return self._body()
        if match := self.take(_LITERAL):
            return Text(match[0])
        if value := self.string() or self.expansion():
            return value
        raise self.invalid()

    def _postfix(self, value: Node) -> Node:
        if match := self.take(_MEMBER):
            with self.nested():
                if match[1] is None:
                    value = Computed([value, self._primary()])
                arguments = self._arguments() if self.skip("(") else None
                if arguments is None and self.peek() == "{" and match[1]:
                    arguments = [self._body()]
                return self._postfix(Member(value, (match[1] or "").lower(), arguments))
        if not isinstance(value, Block) and self.skip("["):
            with self.nested():
                self.take(_LINES)
                index = self._expression()
                self.take(_LINES)
                self.expect("]")
                return self._postfix(Member(value, "item", [index]))
        return value

    def _arguments(self) -> list[Node]:
        found = []
        with self.nested():
            while self.take(_LINES) and not self.skip(")"):
                if not (self.skip(",") or self.take(_NAMED)):
                    found.append(self._expression(in_arguments=True))
        return found

    def _table(self) -> Table:
        table = Table([])
        with self.nested():
            while self.take(_LINES) and not self.skip("}"):
                if not self.skip(";"):
                    key = Text(match[0]) if (match := self.take(_KEY)) else self._operand()
                    self.take(_BLANK)
                    self.expect("=")
                    self.take(_LINES)
                    table.entries.append((key, self._statement()))
        return table
