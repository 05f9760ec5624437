"""`secrets`: calls must carry no credential."""

from collections.abc import Iterator, Sequence

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.errors import UndecidableError
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.secrets import SecretScanner, kind_named, name_of_item, name_of_member
from replaygate.inspectors.tree import Leaves, Place, walk, without_indexes
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.sections import SecretsOptions

_KEYWORD_MESSAGE = "The call uses one of the words api key, token, secret, password and bearer."


class SecretsCheck(Check):
    def prepare(self) -> None:
        self.options = options = self.policy.secrets or SecretsOptions()
        self.scanner = SecretScanner(
            keywords=options.keywords,
            extended=options.extended,
            patterns={
                name: text
                for name, text in options.patterns.items()
                if self._is_valid(text, "patterns", name)
            },
            ignore=[text for text in options.ignore if self._is_valid(text, "ignore", text)],
        )

    def _is_valid(self, pattern: str, key: str, entry: str) -> bool:
        try:
            if Pattern(pattern).is_in(""):
                raise ValueError("matches empty text, and so matches everything")
        except ValueError as error:
            self.note_mistake(f"an entry of secrets.{key} {error}", "secrets", key, entry)
            return False
        return True

    def for_tool(self, tool: str) -> CallCheck | None:
        return self._judge if in_scope(self.options.tools, tool) else None

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        return not self.scanner.suspects(leaves.keys, [leaves.joined])

    def _judge(self, call: Call, leaves: Leaves) -> list[Finding] | None:
        if not self.scanner.suspects(leaves.keys, leaves.texts):
            return None
        found: dict[tuple[str, str], Finding] = {}
        for place in walk(call.arguments):
            try:
                for kind in self._kinds(place):
                    # JSON in a string is met twice, as text and opened. The inner path says more.
                    for outer in _enclosing_strings(place):
                        found.pop((outer.path, kind), None)
                    found[place.path, kind] = self._finding(call, place.path, kind)
            except UndecidableError as error:
                found[place.path, ""] = undecidable(call, str(error), self._line(""), argument=place.path)
        return list(found.values())

    def _kinds(self, place: Place) -> Iterator[str]:
        if type(place.step) is str:
            yield from (secret.kind for secret in self.scanner.find(place.step))
        if type(place.value) is str:
            for name in _names(place):
                yield from (secret.kind for secret in self.scanner.find(place.value, name))

    def _line(self, kind: str) -> PolicyLine:
        for name in self.options.patterns:
            if kind_named(name) == kind:
                return self.policy.line("secrets", "patterns", name)
        return self.policy.line("secrets", "keywords" if kind == "keyword" else None)

    def _finding(self, call: Call, path: str, kind: str) -> Finding:
        return finding(
            "secretish_value_in_risky_tool",
            call.name,
            _KEYWORD_MESSAGE if kind == "keyword" else f"The call carries a secret ({kind}).",
            call,
            self._line(kind),
            argument=path,
            thing=f"{kind} in {without_indexes(path)}",
        )


def _names(place: Place) -> list[str | None]:
    assert place.parent is not None
    if isinstance(place.step, int):
        return list(dict.fromkeys([place.owner, name_of_item(place.parent.value, place.step, place.owner)]))
    return [name_of_member(place.parent.value, place.owner, place.parent.owner)]


def _enclosing_strings(place: Place) -> Iterator[Place]:
    outer = place.parent
    while place.in_string and outer is not None:
        if type(outer.value) is str:
            yield outer
        outer = outer.parent
