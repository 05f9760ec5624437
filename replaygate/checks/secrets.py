"""`secrets`: calls must carry no credential and, if the policy says so, nor must results and replies."""

from collections.abc import Iterator, Sequence

from replaygate.checks.base import CallCheck, Check, finding
from replaygate.checks.sensitive import sensitive_values
from replaygate.errors import UndecidableError
from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.secrets import SecretScanner, kind_named, name_of_item, name_of_member
from replaygate.inspectors.toolnames import Tool, restricts, tool_of
from replaygate.inspectors.tree import Leaves, Node, without_indexes
from replaygate.model.trace import Call, Json, Message, Trace
from replaygate.model.verdict import Evidence, Finding, PolicyLine
from replaygate.policy.sections import SecretsOptions

_KEYWORD_MESSAGE = "The call uses one of the words api key, token, secret, password and bearer."


class SecretsCheck(Check):
    def prepare(self) -> None:
        self.options = options = self.policy.secrets or SecretsOptions()
        patterns = {
            name: text for name, text in options.patterns.items() if self._is_valid(text, "patterns", name)
        }
        ignore = [text for text in options.ignore if self._is_valid(text, "ignore", text)]
        self.scanner = SecretScanner(
            keywords=options.keywords, extended=options.extended, patterns=patterns, ignore=ignore
        )
        self.watches_all = options.replies

    def _is_valid(self, pattern: str, key: str, entry: str) -> bool:
        try:
            if Pattern(pattern).is_in(""):
                raise ValueError("matches empty text, and so matches everything")
        except ValueError as error:
            self.note_mistake(f"an entry of secrets.{key} {error}", "secrets", key, entry)
            return False
        return True

    def for_tool(self, tool: Tool) -> CallCheck | None:
        return self._judge if restricts(self.options.tools, tool) else None

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        return not self.scanner.suspects(leaves.keys, [leaves.joined])

    def _judge(self, call: Call, leaves: Leaves) -> list[Finding] | None:
        if not self.scanner.suspects(leaves.keys, leaves.texts):
            return None
        return sensitive_values(call, self._kinds, self._finding, self._line(""))

    def _kinds(self, node: Node) -> Iterator[str]:
        if type(node.step) is str:
            yield from (secret.kind for secret in self.scanner.find(node.step))
        if type(node.value) is str:
            for name in _names(node):
                yield from (secret.kind for secret in self.scanner.find(node.value, name))

    def watches(self, tool: Tool) -> bool:
        return self.options.results and restricts(self.options.tools, tool)

    def judge_trace(self, trace: Trace) -> list[Finding]:
        found: list[Finding] = []
        for step, event in enumerate(trace.events) if self.options.results or self.options.replies else ():
            if isinstance(event, Message):
                if self.options.replies and event.role == "assistant" and not event.history:
                    found += self._exposed(event.text, step, None)
            elif event.number and event.result is not None and self.watches(tool_of(event)):
                found += self._exposed(event.result, step, event)
        return found

    def _exposed(self, value: Json, step: int, call: Call | None) -> list[Finding]:
        """One finding for each kind in a result or a reply. Keywords are ordinary words there."""
        place, setting = ("The call's result", "results") if call else ("The assistant's text", "replies")
        line = self.policy.line("secrets", setting)
        evidence = [Evidence(f"it is in step {step + 1} of the conversation", step, quotes_trace=False)]
        try:
            strings = self.scanner.suspect_strings(value)
            kinds = {secret.kind for key, text in strings for secret in self.scanner.find(text, key)}
        except UndecidableError as error:
            message = f"{place} cannot be judged: {error}."
            return [finding("undecidable", call.name if call else "reply", message, call, line)]
        return [
            finding(
                "secret_exposed",
                None,
                f"{place} holds a secret ({kind}).",
                call,
                line,
                thing=f"{kind} in {setting}",
                evidence=() if call else evidence,
            )
            for kind in sorted(kinds - {"keyword"})
        ]

    def _line(self, kind: str) -> PolicyLine:
        for name in self.options.patterns:
            if kind_named(name) == kind:
                return self.policy.line("secrets", "patterns", name)
        return self.policy.line("secrets", "keywords" if kind == "keyword" else None)

    def _finding(self, call: Call, path: str, kind: str) -> Finding:
        message = _KEYWORD_MESSAGE if kind == "keyword" else f"The call carries a secret ({kind})."
        details = {"argument": path, "thing": f"{kind} in {without_indexes(path)}"}
        return finding("secretish_value_in_risky_tool", call.name, message, call, self._line(kind), **details)


def _names(node: Node) -> list[str | None]:
    assert node.parent is not None
    if isinstance(node.step, int):
        return list(dict.fromkeys([node.owner, name_of_item(node.parent.value, node.step, node.owner)]))
    return [name_of_member(node.parent.value, node.owner, node.parent.owner)]
