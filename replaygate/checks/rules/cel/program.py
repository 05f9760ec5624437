"""A CEL expression that must be true or false."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from typing import Any

from replaygate import extras
from replaygate.checks.rules.cel.guards import tools_read
from replaygate.checks.rules.cel.reads import reads_of
from replaygate.checks.rules.cel.relevant import history_loops
from replaygate.checks.rules.cel.syntax import syntax_tree
from replaygate.errors import UndecidableError
from replaygate.model.trace import JsonObject

# Starting an evaluation costs more than a short expression does, but CEL's `map` takes quadratic time.
_CALLS_PER_EVALUATION = 24
_SUM = re.compile(r"(?i)\b(?:sum\w*|reduce|fold\w*|total)\s*\(")


@cache
def _cel() -> tuple[Any, Any]:
    cel = extras.require("cel_expr_python.cel", extra="cel", needed_for="A CEL expression")
    record = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    variables = {
        "tool": cel.Type.STRING,
        "args": record,
        "user": cel.Type.STRING,
        "history": cel.Type.List(record),
        "agent": cel.Type.STRING,
        "state": cel.Type.DYN,
        "approved": cel.Type.BOOL,
    }
    extensions = [
        getattr(import_module(f"cel_expr_python.ext.ext_{name.lower()}"), f"Ext{name}")()
        for name in ("Strings", "Math")
    ]
    return cel, cel.NewEnv(variables=variables, extensions=extensions)


class Program:
    def __init__(self, text: str) -> None:
        """Raises ValueError for an expression that cannot be used."""
        cel, environment = _cel()
        self._text, self._error = text, cel.Type.ERROR
        try:
            self._compiled = environment.compile(text)
        except RuntimeError as error:
            hint = ". CEL cannot add up a list; to cap a sum, use `max_total`" if _SUM.search(text) else ""
            raise ValueError(f"does not compile: {_compile_error(str(error))}{hint}") from None
        if self._compiled.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise ValueError(f"must be true or false, but gives {self._compiled.return_type().name()}")
        tree = syntax_tree(self._compiled.serialize())
        self.reads, self.tools_read = reads_of(tree), tools_read(tree)
        self.history_loops = history_loops(tree)

    def is_true(self, data: JsonObject) -> bool:
        """`data` has each variable in `reads`, unless it is an unknown `agent`. Raises UndecidableError."""
        try:
            outcome = self._compiled.eval(data=data)
        except RuntimeError:
            raise UndecidableError("it takes more than 10,000 loop steps") from None
        # Every outcome is truthy, and only a boolean's value is a bool.
        if type(value := outcome.value()) is bool:
            return value
        if outcome.type() != self._error:
            raise UndecidableError("its result is neither true nor false")
        if "agent" in self.reads and "agent" not in data:
            raise UndecidableError("it reads `agent`, and the log does not say which agent made the call")
        # Which of several errors a loop over a map meets first varies from run to run.
        if any(reads.loops_over_map(data.get(name)) for name, reads in self.reads.items()):
            raise UndecidableError("it fails for an entry of a map")
        raise UndecidableError(str(value).partition(": ")[2].replace(" in map :", ""))

    def is_false_of_each(self, arguments: list[JsonObject]) -> Iterator[bool]:
        """For an expression that reads only `args`. An error leaves all of its group in doubt."""
        for start in range(0, len(arguments), _CALLS_PER_EVALUATION):
            group, answers = arguments[start : start + _CALLS_PER_EVALUATION], None
            with suppress(UndecidableError, RuntimeError):
                taken = list(map(self.reads["args"].taken_from, group))
                answers = self._mapped.eval(data={"history": taken}).plain_value()
            yield from [each is False for each in answers] if type(answers) is list else [False] * len(group)

    @cached_property
    def _mapped(self) -> Any:
        # `history` has the type of a list of `args`. The line break ends a comment.
        return _cel()[1].compile(f"history.map(args, {self._text}\n)")


def _compile_error(text: str) -> str:
    first = re.search(r"<input>:\d+:(\d+): (.*)", text)
    if first is None:
        return text.partition("\n")[0]
    variables = "tool, args, user, history, agent, state and approved"
    cause = first[2].replace(" (in container '')", f"; the variables are {variables}")
    return f"{cause} (column {first[1]})"
