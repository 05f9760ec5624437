"""Made-up credentials that take the place of placeholders while a model is asked."""

import re
from binascii import b2a_base64

from replaygate.inspectors.patterns import encodable
from replaygate.inspectors.secrets.known import KnownSecrets
from replaygate.inspectors.secrets.shapes import SHAPES, STAND_IN_MARK, shaped
from replaygate.inspectors.secrets.spans import PLACEHOLDER, Secret, replaced
from replaygate.inspectors.secrets.trees import rewritten
from replaygate.inspectors.secrets.wrapping import TOO_DEEP, through_wrappings
from replaygate.model.trace import Json

KINDS = (*SHAPES, "api_key", "basic_auth", "cookie", "password", "secret", "token")

_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_OPAQUE = "[A-Za-z0-9]{32}"
_PASSWORD = "[A-Za-z0-9]{20}"
_SECRET_PART = r"\((?!\?)(.*)\)"
_FIRST_CHOICE = r"\(\?:([^|)]*)[^)]*\)"
_REPEATED_ATOM = r"(?s)(\[[^\]]+\]|\\?.)(?:\{(\d+)[,\d]*\})?"


def _example(pattern: str, seed: str) -> str:
    """The shortest text for a pattern of literals, classes, counts and flat choices."""
    import hashlib  # Loads OpenSSL, which a check never needs.

    if part := re.search(_SECRET_PART, pattern):
        pattern = part[1]
    pattern = re.sub(_FIRST_CHOICE, r"\1", pattern).replace(r"\b", "")
    randomness = iter(hashlib.shake_128(seed.encode()).digest(512))
    letters = []
    for atom, count in re.findall(_REPEATED_ATOM, pattern):
        # Without punctuation, the value can stand in a URL or a command as it is.
        choices = re.findall(atom, _ALPHANUMERIC) if atom[0] == "[" else [atom[-1]]
        letters += [choices[next(randomness) % len(choices)] for _ in range(int(count or 1))]
    return "".join(letters)


def made_up(kind: str, number: int) -> str:
    """A secret of the kind's shape that no provider issued. The same arguments give the same value."""
    seed = f"{kind}:{number}"
    if kind == "basic_auth":
        return _base64(f"app:{_marked(_example(_PASSWORD, seed))}")
    if kind == "jwt":
        parts = '{"alg":"HS256","typ":"JWT"}', f'{{"sub":"{_example(_PASSWORD, seed)}"}}'
        signature = _example("[A-Za-z0-9]{42}A", seed + ":signature")
        return ".".join([*(_base64(part).rstrip("=") for part in parts), signature])
    shapeless = _PASSWORD if kind == "password" else _OPAQUE
    value = _example(SHAPES[kind][0] if kind in SHAPES else shapeless, seed)
    return value if shaped(value) else _marked(value)


def _marked(value: str) -> str:
    return re.sub("[A-Za-z0-9]{6}(?=[A-Za-z0-9]{14})", STAND_IN_MARK, value, count=1)


def _base64(text: str) -> str:
    return b2a_base64(text.encode(), newline=False).decode()


class StandIns:
    """Use one for each fixture: `restore` undoes what `fill` did."""

    def __init__(self) -> None:
        self._filled = KnownSecrets()

    def fill(self, value: Json) -> Json:
        return rewritten(value, lambda text: PLACEHOLDER.sub(self._stand_in, text))

    def restore(self, value: Json) -> Json:
        """Puts the placeholders back, also where a made-up value was encoded or changed case."""
        return rewritten(value, self._restored) if self._filled else value

    def _stand_in(self, placeholder: re.Match[str]) -> str:
        value = made_up(placeholder[1], int(placeholder[2]))
        self._filled.add([Secret(f"{placeholder[1]}:{placeholder[2]}", value, 0, len(value))])
        return value

    def _restored(self, text: str) -> str:
        found = through_wrappings(encodable(text), self._filled.find)
        filled = [each for each in found if each.kind != TOO_DEEP and not PLACEHOLDER.fullmatch(each.value)]
        return replaced(text, filled)
