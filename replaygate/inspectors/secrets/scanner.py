"""Finds secrets in strings and trees, and masks them."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from replaygate.errors import UndecidableError
from replaygate.inspectors.patterns import compiled, encodable, lazy
from replaygate.inspectors.patternset import matcher
from replaygate.inspectors.secrets import spans
from replaygate.inspectors.secrets.approval import TOKEN_HINT
from replaygate.inspectors.secrets.contexts import CONTEXTS, under_key
from replaygate.inspectors.secrets.extended import extended_shapes, kingfisher
from replaygate.inspectors.secrets.known import SHORTEST, KnownSecrets
from replaygate.inspectors.secrets.names import credential_kind
from replaygate.inspectors.secrets.shapes import SHAPE_HINT, in_encoded_data, loosely_shaped, shaped
from replaygate.inspectors.secrets.spans import PLACEHOLDER, Secret
from replaygate.inspectors.secrets.trees import named_strings, rewritten
from replaygate.inspectors.secrets.wrapping import ESCAPE_HINT, MAX_WRAPPINGS, TOO_DEEP, through_wrappings
from replaygate.model.trace import Json

_KEYWORD = r"(?i:api[ _-]?key|token|secret|password|bearer)"
_HINTS = (*(hint for hint, _ in CONTEXTS), SHAPE_HINT, ESCAPE_HINT, TOKEN_HINT, "<secret:")
_LONG_RUN = lazy(r"[\w-]{20}")
# Matches wherever `_LONG_RUN` does. RE2 is far quicker on a long text, but its `\w` is only ASCII.
_LONG_RUN_HINT = r"(?:[\w-]|[^\x00-\x7f]){20}"

_MAX_PASSES = 8
_MAX_NAME = 500
_MAX_PLAIN_KEYS = 10_000
_MAX_PLAIN_KEY_LENGTH = 100


def _hint_for(pattern: str) -> str:
    """A pattern that matches texts joined by line breaks whenever `pattern` matches one of them."""
    is_anchored = re.search(r"\\[Az]|\(\?[a-zA-Z]*-", pattern)
    return "" if is_anchored else f"(?m){pattern}"


class SecretScanner:
    """`patterns` (by kind) and `ignore` are RE2 patterns, matched anywhere in a text or a found value."""

    def __init__(
        self,
        *,
        keywords: bool = False,
        patterns: Mapping[str, str] = {},
        ignore: Sequence[str] = (),
        extended: bool = False,
    ) -> None:
        if extended:
            kingfisher()
        self._keywords = keywords
        self._patterns = [(spans.kind_named(name), pattern) for name, pattern in patterns.items()]
        self._ignore = ignore
        self._extended = extended
        hints = [*_HINTS, *map(_hint_for, patterns.values())]
        if keywords:
            hints.append(_KEYWORD)
        if extended:
            hints.append("")  # Its rules are opaque, so every text is a suspect.
        self._hints_in = matcher(hints)
        # A text with a secret is searched for its finding, and again to mask the verdict.
        self._inside = functools.lru_cache(maxsize=4)(self._search_inside)
        # Tool names, keys and policy lines come up in finding after finding.
        self._in_name = functools.lru_cache(maxsize=1024)(lambda text: self._to_mask(encodable(text)))
        self._plain_keys: set[str] = set()

    def suspects(self, keys: Collection[str], texts: list[str]) -> bool:
        """False only if no key, and no text under one, has anything for `find` or names an approval token."""
        if not self._plain_keys.issuperset(keys) and not all(map(self._is_plain, keys)):
            return True
        try:
            return bool(self._hints_in("\n".join(texts).encode()))
        except UnicodeEncodeError:
            return True

    def is_clean(self, keys: Collection[str], texts: list[str]) -> bool:
        """True only if none of the keys and texts has a placeholder, a secret or any of the `leftovers`."""
        if self.suspects(keys, texts):
            return False
        strings = [*keys, *texts]
        if not self._has_long_run(encodable("\n".join(strings)).encode()):
            return True
        return not any(map(self.leftovers, filter(_LONG_RUN.search, strings)))

    @functools.cached_property
    def _has_long_run(self) -> Callable[[bytes], list[int]]:
        return matcher([_LONG_RUN_HINT])

    def _is_plain(self, key: str) -> bool:
        if key in self._plain_keys:
            return True
        if credential_kind(key) or self._hints_in(encodable(key).encode()):
            return False
        if len(self._plain_keys) < _MAX_PLAIN_KEYS and len(key) <= _MAX_PLAIN_KEY_LENGTH:
            self._plain_keys.add(key)
        return True

    def find(self, text: str, key: str | None = None) -> list[Secret]:
        """The secrets in one string, in order. `key` is the name that the string sits under.

        Raises UndecidableError for text that is wrapped too many times.
        """
        found = self.exposed(text, key)
        if any(secret.kind == TOO_DEEP for secret in found):
            raise UndecidableError(f"a value is encoded more than {MAX_WRAPPINGS} times over")
        found = spans.placeholders(text) + found
        if self._keywords:
            found += self._not_ignored(spans.between_marks(encodable(text), _keywords))
        return spans.merged(text, found) if found else found

    def exposed(self, text: str, key: str | None = None) -> list[Secret]:
        """The secrets that are spelt out and not ignored. They may overlap, and their values are decoded."""
        return self._not_ignored(self._search(encodable(text), key, shaped))

    def mask(self, text: str) -> str:
        """The text with `<secret:KIND>` for each secret."""
        if len(text) <= _MAX_NAME and not self._in_name(text):
            return text
        return self._masked(text, None)

    def masker(self, known: Iterable[Secret]) -> Callable[[str], str]:
        """A `mask` that also hides each recurrence of a `known` secret."""
        known = [secret for secret in known if secret.kind != "keyword"]
        return functools.partial(self._masked, known=KnownSecrets(known)) if known else self.mask

    def masked_lines(self, text: str, known: Iterable[Secret] = ()) -> list[str]:
        """Each line keeps its number, as a secret that spans lines leaves a mask on each of them."""
        lines = self._masked(text, KnownSecrets(known), spans.mask_of_each_line).split("\n")
        count = text.count("\n") + 1
        return lines if len(lines) == count else [f"<secret:{TOO_DEEP}>"] * count

    def secrets_in(self, value: Json) -> list[Secret]:
        """Every distinct value in a tree that must be hidden, both as it is written and decoded."""
        found: dict[str, Secret] = {}
        for key, text in self.suspect_strings(value):
            inner = self._search(encodable(text), key, shaped)
            for secret in spans.merged(text, inner) + inner if inner else ():
                found.setdefault(secret.value, secret)
        return [secret for secret in found.values() if not PLACEHOLDER.fullmatch(secret.value)]

    def suspect_strings(self, value: Json) -> list[tuple[str | None, str]]:
        """The tree's strings with their names, or none if no secret can be among them."""
        strings = list(named_strings(value))
        keys = [key for key, _ in strings if key is not None and credential_kind(key)]
        return strings if self.suspects(keys, [text for _, text in strings]) else []

    def mask_json(self, value: Json, known: Iterable[Secret] = ()) -> Json:
        """A masked copy of a tree. Keys that would become equal are numbered."""
        recurring = KnownSecrets([*self.secrets_in(value), *known])
        return rewritten(value, functools.partial(self._masked, known=recurring))

    def leftovers(self, text: str) -> list[Secret]:
        """What `mask` hides though `find` does not report it, less ignored values and chance matches."""
        found = self._not_ignored(self._eager_search(encodable(text)))
        return [secret for secret in found if not in_encoded_data(text, secret)]

    def without_personal_data(self, value: Json) -> Json:
        """The tree as it is, unless the policy has `personal_data`. A `Redactor` leaves such values in."""
        return value

    def personal_replacer(self, whole: Json, mark: Callable[[Secret], str]) -> Callable[[Json], Json]:
        """For the parts of `whole`: puts `mark(value)` in the place of each personal value."""
        return lambda part: part

    def _to_mask(self, text: str) -> list[Secret]:
        return self._eager_search(text)

    def _masked(
        self, text: str, known: KnownSecrets | None, mark: Callable[[Secret], str] | None = None
    ) -> str:
        # A mask makes new word boundaries, which can reveal another secret.
        for _ in range(_MAX_PASSES):
            plain = encodable(text)
            found = list(self._in_name(plain) if len(plain) <= _MAX_NAME else self._to_mask(plain))
            if known and len(plain) >= SHORTEST:
                found += through_wrappings(plain, known.find)
            if not found:
                return text
            text = spans.replaced(text, found, mark)
        return f"<secret:{TOO_DEEP}>"

    def _eager_search(self, text: str) -> list[Secret]:
        found = self._search(text, None, loosely_shaped)
        return found or (spans.between_marks(text, loosely_shaped) if _LONG_RUN.search(text) else found)

    def _search(self, text: str, key: str | None, shapes: Callable[[str], list[Secret]]) -> list[Secret]:
        found: list[Secret] = []
        if self._hints_in(text.encode()):
            found += self._inside(text, shapes)
        if key is not None and "<secret:" not in text:
            found += under_key(key, text)
        return found

    def _search_inside(self, text: str, shapes: Callable[[str], list[Secret]]) -> list[Secret]:
        return through_wrappings(text, functools.partial(self._detect, shapes))

    def _detect(self, shapes: Callable[[str], list[Secret]], text: str) -> list[Secret]:
        """One layer's secrets, the most specific kinds first."""
        hints = self._hints_in(text.encode())
        if not hints:
            return []
        found = [
            Secret(kind, match[0], *match.span())
            for kind, pattern in self._patterns
            for match in compiled(pattern).finditer(text)
            if match[0]
        ]
        found += shapes(text)
        if self._extended:
            found += extended_shapes(text)
        for index, (_, detect) in enumerate(CONTEXTS):
            if index in hints:
                found += detect(text)
        return found

    def _ignores(self, value: str) -> bool:
        return any(compiled(pattern).search(encodable(value)) for pattern in self._ignore)

    def _not_ignored(self, found: list[Secret]) -> list[Secret]:
        if not self._ignore:
            return found
        return [secret for secret in found if secret.kind == TOO_DEEP or not self._ignores(secret.value)]


def _keywords(text: str) -> list[Secret]:
    return [
        word
        for word in spans.matches("keyword", _KEYWORD, text)
        if not (text[word.start - 1 : word.start].isalpha() or text[word.end : word.end + 1].isalpha())
    ]
