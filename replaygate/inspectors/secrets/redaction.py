"""Replaces secrets by numbered placeholders, for rows that are stored and checked again."""

from itertools import count, filterfalse

from replaygate.inspectors.patterns import encodable
from replaygate.inspectors.secrets.known import KnownSecrets
from replaygate.inspectors.secrets.scanner import SecretScanner
from replaygate.inspectors.secrets.spans import PLACEHOLDER, Secret, replaced
from replaygate.inspectors.secrets.trees import keys_and_texts, rewritten
from replaygate.inspectors.secrets.wrapping import through_wrappings
from replaygate.model.trace import Json


class Redactor:
    """Use one for each row: it gives equal values the same `<secret:KIND:N>`."""

    def __init__(self, scanner: SecretScanner) -> None:
        self._scanner = scanner
        self._known = KnownSecrets()
        self._placeholders: dict[str, str] = {}
        self._taken: set[int] = set()
        self._free_numbers = filterfalse(self._taken.__contains__, count(1))

    def redact(self, value: Json) -> Json:
        """A value with nothing to hide may be returned as it is, and not as a copy."""
        if not self._known and self._scanner.is_clean(*keys_and_texts(value)):
            return value
        return self.redact_each_string(value)

    def redact_each_string(self, value: Json) -> Json:
        """What `redact` gives, by the plain and slower way."""
        for key, text in self._scanner.suspect_strings(value):
            self._taken.update(int(mark[2]) for mark in PLACEHOLDER.finditer(text))
            self._known.add(self._scanner.exposed(text, key))
        return rewritten(value, self._redacted)

    def _redacted(self, text: str) -> str:
        recurring = through_wrappings(encodable(text), self._known.find) if self._known else []
        if not recurring and self._scanner.is_clean((), [text]):
            return text
        found = self._scanner.exposed(text) + recurring
        decoded = {(secret.start, secret.end): secret.value for secret in found}
        text = replaced(text, found, lambda secret: self._placeholder(secret, decoded))
        # These get no number, so that a stored row has no finding that the original lacked.
        return replaced(text, self._scanner.leftovers(text))

    def _placeholder(self, secret: Secret, decoded: dict[tuple[int, int], str]) -> str:
        """A secret keeps its number however it is encoded."""
        value = decoded.get((secret.start, secret.end), secret.value)
        if PLACEHOLDER.fullmatch(value):
            return value
        if value not in self._placeholders:
            self._placeholders[value] = f"<secret:{secret.kind}:{next(self._free_numbers)}>"
        return self._placeholders[value]
