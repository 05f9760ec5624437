"""CEL, for review. Expressions cannot be compared, so only an example shows that one is looser."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, product

from msgspec.structs import replace

from replaygate.model.trace import Json, JsonObject
from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import Example, ExampleCall, calling

MAX_EXAMPLES = 100

_CEL_TOKEN = re.compile(r"""[rR]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|[\w.]+|\S""")


class DenyWhen(Condition[str]):
    def losses(self, theirs: str, tool: str, other: Section) -> Iterator[Loss]:
        if not is_same_expression(self.value, theirs):
            what = f"a call for which `{self.value}` holds and `{theirs}` does not"
            yield Loss(what, _boundary_calls(tool, f"{self.value} {theirs}"), "unknown")

    def violations(self, tool: str, other: Section) -> list[Example]:
        return _boundary_calls(tool, self.value)


def is_same_expression(first: str, second: str) -> bool:
    return _tokens(first) == _tokens(second)


def with_arguments_for(expression: str, examples: list[Example], tool: str) -> list[Example]:
    """The examples, with arguments for the tool's calls on either side of what a `when` tests."""

    def merged(example: Example, given: JsonObject) -> Example:
        calls = example.calls or [ExampleCall(tool, {})]
        return example.with_calls(
            replace(call, arguments=given | call.arguments) if call.name == tool else call for call in calls
        )

    choices = [each.calls[0].arguments for each in _boundary_calls(tool, expression)]
    return list(islice((merged(example, given) for given in choices for example in examples), MAX_EXAMPLES))


def _tokens(expression: str) -> list[str]:
    """Equal only for expressions that differ in nothing but spaces between their tokens."""
    is_plain = not re.search(r"//|'''|\"\"\"|\\", expression)
    return _CEL_TOKEN.findall(expression) if is_plain else [expression.strip()]


def _boundary_calls(tool: str, expression: str) -> list[Example]:
    """Calls made of the fields that an expression reads and the constants that it names."""
    tokens = _CEL_TOKEN.findall(expression)
    read = (pair for pair in pairwise([*tokens, ""]) if pair[0].startswith("args."))
    fields = (token.split(".")[1 : -1 if following == "(" else None] for token, following in read)
    paths = list(dict.fromkeys(tuple(field) for field in fields if field))
    values = {json.dumps(value): value for token in (*tokens, "true") for value in _values_near(token)}
    combinations = product([*values.values(), "x"], repeat=len(paths))
    return [calling(tool, _nested(paths, each)) for each in islice(combinations, MAX_EXAMPLES)]


def _values_near(token: str) -> list[Json]:
    if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", token):
        number = float(token) if "." in token else int(token)
        return [number + 1, number, number - 1]
    if token[0] in "'\"":
        return [token[1:-1]]
    return [True, False] if token in ("true", "false") else []


def _nested(paths: list[tuple[str, ...]], values: Sequence[Json]) -> JsonObject:
    arguments: JsonObject = {}
    for path, value in zip(paths, values, strict=True):
        parent = arguments
        for key in path[:-1]:
            if not isinstance(parent.get(key), dict):
                parent[key] = {}
            parent = parent[key]
        parent.setdefault(path[-1], value)
    return arguments
