"""Finds a value, as a whole token, in a growing list of texts. Case is ignored."""

import re
from collections import defaultdict

from replaygate.inspectors.jsontext import embedded_json_or_none
from replaygate.inspectors.patterns import lazy
from replaygate.inspectors.pyliteral import python_literal
from replaygate.model.trace import Json

# A few searches are quickest by scanning. Past this many, an index keeps the time linear.
SCANS_BEFORE_INDEXING = 24

_WORD = re.compile(r"[^\W_]+")
# Punctuation joins only inside a word: acct-771 is one token, "acct." ends a sentence, _acct_ is in italics.
_JOINED_BEFORE = re.compile(r"(?<=[^\W_])|(?<=\w[-.@+])|(?<=[^\W_]_)|(?<=[^\W_]__)|(?<=\w[-.@+]_)")
_JOINED_AFTER = re.compile(r"_*+[-.@+]?_*+[^\W_]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_TRAILING_ZEROS = re.compile(r"0*"), re.compile(r"(?:\.0+)?")
_DIGIT_GROUPS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
# Scripts that are written without spaces, where any character can end a token.
_UNSPACED = lazy("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class TokenSearch:
    def __init__(self) -> None:
        self._sources: list[tuple[int, Json]] = []
        self._texts: dict[int, str] = {}
        self._index: defaultdict[str, list[int]] = defaultdict(list)
        self._indexed = self._searches = 0

    def add(self, label: int, content: Json) -> None:
        """Nothing is read until a search needs it."""
        self._sources.append((label, content))

    def find(self, value: str) -> int | None:
        """The label of the latest source that holds the value."""
        value = _folded(value).strip()
        as_number = _NUMBER.fullmatch(value)
        zeros = as_number and _TRAILING_ZEROS[as_number[1] is None]
        for number in reversed(self._candidates(value)):
            if _holds(self._text(number), value, zeros):
                return self._sources[number][0]
        return None

    def _candidates(self, value: str) -> range | list[int]:
        self._searches += 1
        if self._searches <= SCANS_BEFORE_INDEXING or not _WORD.search(value):
            return range(len(self._sources))
        words = _WORD.findall(value.partition(".")[0] if _NUMBER.fullmatch(value) else value)
        for number in range(self._indexed, len(self._sources)):
            text = self._text(number)
            for word in {*_WORD.findall(text), *_WORD.findall(_DIGIT_GROUPS.sub("", text))}:
                self._index[word].append(number)
        self._indexed = len(self._sources)
        return min((self._index.get(word, []) for word in words), key=len)

    def _text(self, number: int) -> str:
        if number not in self._texts:
            self._texts[number] = _folded(_plain_text(self._sources[number][1]))
        return self._texts[number]


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _UNSPACED.sub(r" \g<0> ", text.casefold())


def _plain_text(content: Json, depth: int = 0) -> str:
    """Every key and value, with the escapes of JSON or Python text undone."""
    if isinstance(content, dict):
        return "\n".join([*content, *(_plain_text(value, depth + 1) for value in content.values())])
    if isinstance(content, list):
        return "\n".join([_plain_text(item, depth + 1) for item in content])
    if not isinstance(content, str):
        return "" if content is None else str(content)
    if "\\" not in content:
        return content
    inner = (embedded_json_or_none(content) or python_literal(content)) if depth < 100 else None
    if inner is not None:
        return _plain_text(inner, depth + 1)
    return f"{content}\n{_ESCAPED_SPACE.sub(' ', content)}"


def _holds(text: str, value: str, zeros: re.Pattern[str] | None) -> bool:
    """`zeros` is given for a number, and matches what may pad it."""
    return _has_token(text, value, zeros) or (
        zeros is not None and len(value) > 3 and _has_token(_DIGIT_GROUPS.sub("", text), value, zeros)
    )


def _has_token(text: str, value: str, ending: re.Pattern[str] | None) -> bool:
    if (start := text.find(value)) < 0:
        return False
    opens_with_word, ends_with_word = value[:1].isalnum(), value[-1:].isalnum()
    while start >= 0:
        end = start + len(value)
        if ending and (zeros := ending.match(text, end)):
            end = zeros.end()
        joined_before = opens_with_word and _JOINED_BEFORE.match(text, start)
        if not (joined_before or (ends_with_word and _JOINED_AFTER.match(text, end))):
            return True
        start = text.find(value, start + 1)
    return False
