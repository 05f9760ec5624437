"""Distinguishes a real credential from look-alikes: words, filler, references and source code."""

import re
from itertools import pairwise
from urllib.parse import unquote

from replaygate.inspectors.patterns import lazy
from replaygate.inspectors.secrets.defaults import is_well_known
from replaygate.inspectors.secrets.names import WORD

# The start of a value is enough to judge it, and keeps the cost of a judgement constant.
_PREFIX_LENGTH = 200

_SHORT_WORD = lazy("a[ist]|aws|by|db|gcp|gh|i[dns]|jwt|my|no|o[fnr]|pg|pwd?|sdk|sql|ss[hl]|tls|to")
_UNPRONOUNCEABLE = lazy(r"[^aeiouy]{5}|^[^aeiouy]{4}|q[^ul]|[jvx][^aeiouyptc]|[^aeioundb]j")
_DUMMY_WORDS = lazy(
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|api|key|auth|access|bearer|user(?:name)?|my|the|some"
    r"|new|old|db|test(?:ing)?|demo|mock|foo|bar|baz|wrong|bad|(?:in)?valid|(?:in)?correct|default|value"
    r"|str(?:ing|ong)?|text|none|null|nil|undefined|true|false|empty|blank|unknown|missing|optional|hidden|not"
    r"|set|un(?:set|changed)|(?:requir|chang|updat|expir|remov|omitt|filter|mask|provid|enabl|disabl|hash"
    r"|encrypt|generat|rotat|scrubb|stor|protect|configur)ed|reset|prompt|postgres|root|admin|guest|todo|tbd"
    r"|weak|present|absent|(?:mis)?match|[\W\d_])++"
)
# With a number after them, those words are what people really choose.
_WEAK = lazy(r"(?i)(?!test|demo|mock|wrong|bad|invalid)[a-z]+\d{3,}[!@#$]?")
_FILLER = lazy(
    r"(?i)example|redacted|placeholder|x{6}|change[_-]?(?:me|this|it)|replace[_-]?(?:me|this|with)"
    r"|your[_-]?(?:api|token|key|secret|pass|access|own)|(?:token|key|secret|password)[_-]?(?:goes[_-]?)?here"
)
_MADE_UP = lazy(r"(?i)(?:^|[_-])(?:your|dummy|fake|sample|insert)[_-]|^(?:dummy|fake|sample)")
_REFERENCE = lazy(
    r"""(?x)
      \$\{ | \$\( | \{\{ | \#\{ | <% | %\(\w+\)s | ^%\w+%$ | ^\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d*|\d)\b
    | \{[\w.\[\]'"()]*(?:![rs])?\} | ^\{[a-z_.]+(?:![rs])?$ | ^<.*> | ^\[.*\]$ | ^\(.*\)$ | ^`.*`$
    | <[A-Za-z_:-]+> | \*{3} | \.{3} | [\u2026\u2022\u25cf]
    | ^[a-z][a-z0-9+]*:// | ^(?:arn|vault|env|file|ref|ssm|secret|keychain|sha\d+|md5|pbkdf2|scrypt): | ^ENC\[
    | ^\$(?:2[abxy]?|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*|apr1)\$ | ^pbkdf2_ | ^sha\d+-
    | ^(?:~|\.\.?)/ | ^[A-Za-z]:\\ | ^/[a-z_.][a-z0-9_.-]*(?:/[\w.-]+)+/?$ | ^/[a-z]+$
    | ^[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|p12|py|js|ts)(?::\d+)*$
    | ^\d{4}-\d\d-\d\d(?:$|T) | ^(?:null|undefined|true|false), | \)=>
    | ^[\w.]+(?:PrivateKey|PublicKey|Auth)(?:Types?)?\(?$
    | ^[a-z]+\(\d+\)$ | ^required\| | ^[a-z]+(?:-[a-z]+)+-[a-z0-9]{5}$
    """
)
_PUBLIC = lazy(r"pk[_-](?:live|test|lf)[_-]|pk\.ey|phc_|sb_publishable_|0x[0-9a-fA-F]{40}$")
_VARIABLE = lazy(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_CODE = lazy(r"[!*&@$:]{0,2}([A-Za-z_]\w*+(?:(?:\??\.|::|->)\w++)*+)(?:$|[(\[<])")
_TERM = lazy(
    r"(?i)(?:(?:sha|aes|rsa?|hs|es|ed|md|base|utf|argon|pbkdf|oauth|saml|pkcs|x)[-.]?\d+(?:id?|d)?"
    r"|\d+(?:-\d+)?\+?-?(?:bit|byte|char|character|digit|day|hour|minute)s?)(?:-[a-z]+)*"
)
_LABEL_OR_STATE = lazy(r"[A-Z][^\W\dA-Z_]+|[a-z]{3,}ed|[a-z]+(?:[_-][a-z]+|[A-Z][a-z]{2,}){1,2}")
_PHRASE = lazy(r"[a-z]{3,12}(?: [a-z]{3,12}){3,23}")
_SENTENCE_WORD = lazy(
    r"\b(?:the|and|for|from|with|not|was|are|has|have|must|should|can|cannot|does|will|too|you|your|this|that"
    r"|see|ask|use|enter|sent|same|least|please|here|password|passphrase|\w+ed)\b"
)
_OPAQUE = lazy(r"[\w+/=.~:|%!@#$^&*-]{12,}|[\w+=%!@#$^&*()-]{40,}", re.ASCII)


def _is_word(piece: str) -> bool:
    if _SHORT_WORD.fullmatch(piece):
        return True
    vowels = sum(map(piece.count, "aeiouy"))
    return 3 <= len(piece) <= 20 and vowels * 5 >= len(piece) - 1 and not _UNPRONOUNCEABLE.search(piece)


def reads_as_words(value: str) -> bool:
    """True for `getAccessToken` and `prod-db-2`; false for what a random generator writes."""
    value = value[:_PREFIX_LENGTH]
    if len(re.findall(r"\d+[A-Za-z]", value)) > 1:
        return False
    pieces = [piece.lower() for piece in WORD.findall(value)]
    letters = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    # Random letters make short syllables by chance, so those count only beside separators.
    if not re.search(r"[_. -]", value) and letters < 3.5 * len(pieces):
        return False
    return in_words >= 0.8 * letters and 2 * letters >= len(value)


def is_filler(value: str) -> bool:
    """True for what documentation writes after a real prefix."""
    value = value[:_PREFIX_LENGTH]
    if _FILLER.search(value):
        return True
    if 2 * sum(0 <= after - before <= 1 for before, after in pairwise(value.encode())) > max(len(value), 8):
        return True
    return value.count("-") + value.count("_") >= 3 and reads_as_words(value)


def _is_dummy(value: str) -> bool:
    value = unquote(value[:_PREFIX_LENGTH])
    return bool(
        _REFERENCE.search(value)
        or _FILLER.search(value)
        or _MADE_UP.search(value)
        or _PUBLIC.match(value)
        or _TERM.fullmatch(value)
        or len(set(value)) < 3
        or is_well_known(value)
        or (_DUMMY_WORDS.fullmatch(value.lower()) and not (value.isdigit() or _WEAK.fullmatch(value)))
        or ((_VARIABLE.fullmatch(value) or value[0] == "$") and reads_as_words(value))
    )


def is_code(value: str) -> bool:
    """True for an unquoted value that is a variable, an attribute, a call or a type."""
    code = _CODE.match(value[:_PREFIX_LENGTH])
    if not code:
        return False
    name = code[1]
    if name == value and name.isalnum() and not name.isalpha():
        return False  # As likely a weak password as a numbered variable.
    if re.fullmatch(r"[a-z_]+(?:[._][A-Z]?[a-z_]+)+", name):
        return True
    return reads_as_words(name) or (name != value and len(name) < 24 and name.islower())


def is_opaque(value: str) -> bool:
    """True for a value that looks generated, as keys and tokens do."""
    return bool(
        _OPAQUE.fullmatch(value)
        and re.search("[A-Za-z]", value)
        and not (reads_as_words(value) or is_filler(value) or _is_dummy(value))
    )


def is_caption(value: str) -> bool:
    """True for what labels a form's field or gives its state: `Passwort`, `requested`, `too_short`."""
    return bool(_LABEL_OR_STATE.fullmatch(value))


def is_password(value: str, *, words_count: bool) -> bool:
    """`words_count` is for places where only a password can stand, so that even a plain word is one."""
    if _PHRASE.fullmatch(value):
        return words_count and not _SENTENCE_WORD.search(value)
    if len(value) < (4 if words_count else 6) or re.search(r"\s", value) or _is_dummy(value):
        return False
    if value.isdigit():
        return len(value) >= 6
    return words_count or bool(re.search(r"\d|[!@#$%^&*+=?~].", value)) or is_opaque(value)
