"""An `approval_token` is hidden in every output, though to pass one to a tool is no finding."""

from functools import partial

from replaygate.inspectors.patterns import encodable, lazy
from replaygate.inspectors.secrets.known import KnownSecrets
from replaygate.inspectors.secrets.spans import Secret, between_marks, replaced
from replaygate.inspectors.secrets.trees import named_strings, rewritten
from replaygate.inspectors.secrets.wrapping import through_wrappings
from replaygate.model.trace import Json

MASK = "<secret:token>"
TOKEN_HINT = r"(?i:approval[_-]?token)"

_NAME = lazy(TOKEN_HINT + r"\Z")
_ASSIGNED = lazy(TOKEN_HINT + r"""[\\"']{0,8} ?[:=] ?[\\"']{0,8}([\w.~+/=-]{6,})""")
_LONGEST_WORD = 12
_ALIAS = "approval-"


def mentions_approval(text: str) -> bool:
    return b"pproval" in text.encode(errors="replace").lower()  # Far quicker than `str.lower`.


def tokens_in(value: Json) -> list[Secret]:
    """Less plain words such as `approved`, which recur by chance."""
    found: list[Secret] = []
    for key, text in named_strings(value):
        if key and _NAME.search(key) and "<secret:" not in text:
            found.append(Secret("token", text, 0, len(text)))
        elif mentions_approval(text):
            found += between_marks(text, _assigned)
    return [token for token in found if len(token.value) > _LONGEST_WORD or not token.value.isalpha()]


def without_tokens(value: Json) -> Json:
    """The masks get no number, so that a stored row has no finding that the original lacked."""
    known = KnownSecrets(tokens_in(value))
    return rewritten(value, partial(_masked, known)) if known else value


def may_hold_token(text: str, token: str | None) -> bool:
    """False only if the text names no approval token, and does not repeat this one in any wrapping."""
    if mentions_approval(text):
        return True
    known = KnownSecrets([Secret("token", token, 0, len(token))]) if token else None
    return bool(known and through_wrappings(encodable(text), known.find))


class TokenAliases:
    """Gives each token of a row a harmless name, `approval-N`. Unlike a mask, that keeps them apart."""

    def __init__(self, row: Json) -> None:
        values = dict.fromkeys(token.value for token in tokens_in(row))
        self._known = KnownSecrets(
            Secret(f"{_ALIAS}{number}", value, 0, len(value)) for number, value in enumerate(values, 1)
        )

    def replace(self, value: Json) -> Json:
        return rewritten(value, self._replaced) if self._known else value

    def _replaced(self, text: str) -> str:
        found = through_wrappings(encodable(text), self._known.find)
        tokens = [each for each in found if each.kind.startswith(_ALIAS)]
        return replaced(text, tokens, lambda token: token.kind)


def _assigned(text: str) -> list[Secret]:
    return [Secret("token", match[1], *match.span(1)) for match in _ASSIGNED.finditer(text)]


def _masked(known: KnownSecrets, text: str) -> str:
    return replaced(text, through_wrappings(encodable(text), known.find))
