"""Replaces e-mail addresses and the user's own patterns, each value always by the same substitute."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import re2

from replaygate.errors import ReplaygateError, UndecidableError
from replaygate.inspectors.jsontext import as_json, embedded_json
from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.secrets.spans import PLACEHOLDER, Secret
from replaygate.model.trace import Json

_EMAIL = r"(?i)(%[0-9a-f]{2})?([\pL\pN_.+'-]*[\pL\pN_])(@|%40)((?:[\pL\pN-]+\.)+\pL{2,})"
_DOMAIN = r"(?:[a-z0-9-]+\.)+[a-z]{2,}"


class Anonymizer:
    def __init__(self, patterns: Sequence[str] = (), policy_text: str = "") -> None:
        """A domain that the policy names is kept, so that its rules mean what they did."""
        for pattern in patterns:
            try:
                Pattern(pattern)
            except ValueError as error:
                raise ReplaygateError(f"{pattern} {error}") from None
        self._email = re2.compile(_EMAIL)
        self._custom = re2.compile("|".join(f"(?:{pattern})" for pattern in patterns)) if patterns else None
        self._kept_domains = set(re2.findall(_DOMAIN, policy_text.replace("\\", "").lower()))
        self._numbers: dict[str, dict[str, int]] = {}

    def replace(self, value: Json) -> Json:
        if isinstance(value, str):
            return self._replace_in_string(value)
        if isinstance(value, list):
            return list(map(self.replace, value))
        if isinstance(value, dict):
            return {self._in_text(key): self.replace(child) for key, child in value.items()}
        if type(value) is int and (text := self._in_text(str(value))) != str(value):
            return int(text) if text.isdecimal() else text
        return value

    def personal(self, found: Secret) -> str:
        """For a value of a kind in the policy's `personal_data`, whose extra is then installed."""
        from replaygate.inspectors.personal.standins import stand_in

        return stand_in(found, self._number(found.kind, found.value.lower()))

    def _replace_in_string(self, text: str) -> str:
        with suppress(UndecidableError):
            if (inner := embedded_json(text)) is not None:
                changed = self.replace(inner)
                return text if changed == inner else as_json(changed)
        return self._in_text(text)

    def _in_text(self, text: str) -> str:
        return _rewritten(PLACEHOLDER, text, lambda mark: mark[0], self._in_plain_text)

    def _in_plain_text(self, text: str) -> str:
        if "@" in text or "%40" in text:
            return _rewritten(self._email, text, self._address, self._replace_custom)
        return self._replace_custom(text)

    def _replace_custom(self, text: str) -> str:
        return text if self._custom is None else _rewritten(self._custom, text, self._substitute, str)

    def _address(self, found: Any) -> str:
        escape, person, at, domain = found[1] or "", found[2].lower(), found[3], found[4].lower()
        # An SSH remote, not a person.
        if person == "git":
            return self._replace_custom(found[0])
        quotes = person[: len(person) - len(person.lstrip("'.-"))]
        number = self._number("person", f"{person.removeprefix(quotes)}@{domain}")
        if domain not in self._kept_domains:
            domain = f"domain{self._number('domain', domain)}.example"
        return f"{escape}{quotes}person{number}{at}{domain}"

    def _substitute(self, found: Any) -> str:
        if not found[0]:
            return ""
        number = self._number("own", found[0])
        # Digits stay digits, as the same value may be text in a message and a number in a call.
        return f"9{number:0{len(found[0]) - 1}}" if found[0].isdecimal() else f"anon{number}"

    def _number(self, kind: str, value: str) -> int:
        numbers = self._numbers.setdefault(kind, {})
        return numbers.setdefault(value, len(numbers) + 1)


def _rewritten(
    pattern: Any, text: str, for_match: Callable[[Any], str], for_rest: Callable[[str], str]
) -> str:
    """Rewrites a pattern's matches in one way, and the text between them in another."""
    pieces: list[str] = []
    end = 0
    for found in pattern.finditer(text):
        pieces += for_rest(text[end : found.start()]), for_match(found)
        end = found.end()
    return "".join([*pieces, for_rest(text[end:])])
