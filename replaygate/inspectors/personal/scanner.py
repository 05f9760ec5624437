"""The scanner of a policy with `personal_data`: whatever masks a secret then masks personal data too."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from replaygate.inspectors.personal.finder import PersonalData, names_a_phone
from replaygate.inspectors.secrets import Secret, SecretScanner
from replaygate.inspectors.secrets.known import KnownSecrets
from replaygate.inspectors.secrets.spans import replaced
from replaygate.inspectors.secrets.trees import rewritten
from replaygate.inspectors.tree import walk
from replaygate.model.trace import Json


class PersonalScanner(SecretScanner):
    def __init__(self, personal: PersonalData, **options: Any) -> None:
        super().__init__(**options)
        self._personal = personal

    def suspects(self, keys: Collection[str], texts: list[str]) -> bool:
        return any(map(names_a_phone, keys)) or super().suspects(keys, texts)

    def secrets_in(self, value: Json) -> list[Secret]:
        return [*super().secrets_in(value), *self._known_by_key(value)]

    def without_personal_data(self, value: Json) -> Json:
        return self.personal_replacer(value, None)(value)

    def personal_replacer(self, whole: Json, mark: Callable[[Secret], str] | None) -> Callable[[Json], Json]:
        known = KnownSecrets(self._known_by_key(whole))

        def in_text(text: str) -> str:
            return replaced(text, self._personal.to_hide(text) + known.find(text), mark)

        return lambda part: rewritten(part, in_text)

    def _to_mask(self, text: str) -> list[Secret]:
        return super()._to_mask(text) + self._personal.to_hide(text)

    def _known_by_key(self, value: Json) -> Iterator[Secret]:
        for node in walk({"": value}):
            if type(node.value) in (str, int):
                yield from self._personal.under_key(str(node.value), node.owner)
