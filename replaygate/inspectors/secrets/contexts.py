"""Values that are credentials because of where they stand: under a name, in a URL, after an option."""

import binascii
import re
from collections.abc import Iterator

from replaygate.inspectors.patterns import encodable, lazy, spans
from replaygate.inspectors.secrets.known import SHORTEST
from replaygate.inspectors.secrets.names import NAME_ENDING, credential_kind, is_ambiguous
from replaygate.inspectors.secrets.spans import Secret, matches
from replaygate.inspectors.secrets.values import is_caption, is_code, is_opaque, is_password

_URL_PASSWORD = r"""://[^\s/:?#"<>\[\\]*:([^\s/@"<>\\]+(?:@[^\s/@?#,"'<>\\]+)*)@"""
_URL_TOKEN = r"https?://([\w-]{24,})(?::(?:[xX]|x-oauth-basic)?)?@"
_SAME_COMMAND = r"(?:[^\n|;&]|\\\r?\n|&\w)*?"
_ARGUMENT = r"""'[^'\n]+|"[^"\n]+|[^\s'"`;|\\-][^\s'"`;|\\]*"""
_OPTION_PASSWORDS = (
    rf"""\bcurl\b{_SAME_COMMAND}[\s"'](?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[\s=,"']*[^\s:'"]*:([^\s'"`;|\\]+)""",
    rf"""\bcurl\b{_SAME_COMMAND}\s(?:-u|--user)[\s=]*["']?([\w-]{{20,}}):(?:["'\s]|$)""",
    rf"\b(?:mysql|mysqldump|mysqladmin|mariadb)\b{_SAME_COMMAND} -p({_ARGUMENT})",
    rf"\b(?:sshpass|(?:docker|podman|az|oc|helm registry) login{_SAME_COMMAND}) -p ?({_ARGUMENT})",
    r"\w:([^\s:@]+)@tcp\(",
    rf"\bredis-cli\b{_SAME_COMMAND} -a ({_ARGUMENT})",
    rf"(?i:\b(?:user|grant) {_SAME_COMMAND}identified by|(?:with|encrypted|login) password) '([^'\n]+)",
)
_OPTION_HINT = (
    r"\b(?:curl|mysql|mariadb|sshpass|redis-cli)|(?:docker|podman|az|oc|registry) login"
    r"|(?i:identified by|password ')|@tcp\("
)
_NAME_END = rf"""({NAME_ENDING})["'`*\]]{{0,2}}(?:[\s:=>,+]|$)"""
_BASIC = r"(?i:basic) ([A-Za-z0-9+/]{12,}=*)"

COMMAND_START = lazy(r"(?:\S*/)?(?:curl|mysql\w*|mariadb|sshpass|redis-cli|(?:docker|podman|az|oc) login) ")
_NAME_BACKWARDS = lazy(r"[\w-]*(?: (?i:ipa|ssecca|terces|etavirp|egap|txen|cilbup)\b)?", re.ASCII)
_SEPARATOR = lazy(
    r"""(?x)
      (?P<pair>["']?,?\s{0,40}["']?[Vv]alue["']?[ ]?[:=][ ]?)
    | (?P<close>["'`*\]]{0,2})
      (?: (?P<below>:(?:[ ][|>]-?)?\r?\n[ ]{1,40})
        | (?P<assign>(?::[ ]?(?:str|string|String)[ ]?=|[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:)))\*{0,2}[ \t]{0,20})
        | (?P<tag>>) | (?P<comma>,\s{0,20}(?=["'])) | (?P<prose>[ ](?:is|was)(?:[ ]now)?:?[ ])
        | (?P<space>[ ](?:(?:for|of)[ ][^\n,;:=]{1,40}?(?:[ ]is:?|:)[ ]|(?:set[ ]|changed[ ])?to[ ]|->?[ ])?
                  |(?<=(?i:bearer))\+) )
    """
)
_SCHEME_NAME = "bearer|basic|token|bot|api-?key|key|oauth|dpop|ssws|splunk|negotiate|ntlm"
_SCHEME = rf"(?i:(?P<scheme>{_SCHEME_NAME})[ +]{{1,4}})"
_VALUE = lazy(
    rf"""(?x)
      [bfru]?(?P<quote>["'`]){_SCHEME}?(?P<quoted>(?:(?!(?P=quote))[^\n\\]|\\.)*+)
    | {_SCHEME.replace("scheme", "bare_scheme")}?
      (?P<bare>(?:[^\s"'`<&,;\\]|[&,;](?![\w.\[\]-]{{1,40}}[=:]|[\s&"']|$)|\\(?![nrt"'\\\s])|<(?!/))*+)
    """
)
_MIXED = lazy(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[^\s_./-]{8,64}")
_HEX_KEY = lazy("[0-9a-f]{32,}")
_SESSION_COOKIE = lazy(r"(?i)(?:session(?:_?id)?|sess(?:id)?|sid|auth|token|jwt)=([^\s;\"']+)")
# Names inside a longer value are not read again, so that the time stays linear.
_LONG_VALUE = 256


def _is_login(value: str) -> bool:
    """True for HTTP Basic's base64 of `user:password`."""
    try:
        login = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    user, colon, password = login.partition(":")
    is_pair = bool(colon) and login.isprintable()
    return is_pair and (is_password(password, words_count=True) or is_opaque(user))


def _secret_kind(kind: str, value: str, scheme: str | None, *, literal: bool) -> str | None:
    """The kind of secret that `value` is, if any. A `literal` value cannot be source code or prose."""
    if scheme and scheme.lower() == "basic":
        return "basic_auth" if _is_login(value) else None
    if scheme:
        return "token" if is_opaque(value) else None
    if not literal and is_code(value):
        return None
    if kind == "password":
        words_count = literal and not is_caption(value)
        return kind if len(value) >= SHORTEST and is_password(value, words_count=words_count) else None
    if is_opaque(value):
        return kind
    chosen_by_a_person = kind != "token" and _MIXED.fullmatch(value[:65]) and (literal or not value.isalnum())
    return kind if chosen_by_a_person and is_password(value, words_count=False) else None


def _cookies(text: str, start: int, end: int) -> Iterator[Secret]:
    for cookie in _SESSION_COOKIE.finditer(text, start, end):
        if is_opaque(cookie[1]):
            yield Secret("cookie", cookie[1], *cookie.span(1))


def _after_words(words: str, text: str) -> list[Secret]:
    return [
        secret.moved(secret.start - len(words), secret.end - len(words))
        for secret in _in_commands(words + text)
        if secret.start >= len(words) and len(secret.value) >= SHORTEST
    ]


def under_key(key: str, text: str) -> list[Secret]:
    """The secret that `text` is, given the name that it sits under."""
    if COMMAND_START.match(key):
        return _after_words(encodable(key), text)
    kind = credential_kind(key)
    if kind is None:
        return []
    if kind == "cookie":
        return list(_cookies(text, 0, len(text)))
    scheme = r"(?:(?P<scheme>[A-Za-z-]+) +)" if key.lower().endswith("authorization") else _SCHEME
    lead = re.match(rf"\s*{scheme}?", text)
    assert lead
    value = text[lead.end() :].rstrip()
    kind = _secret_kind(kind, value, lead["scheme"], literal=not is_ambiguous(key))
    return [Secret(kind, value, lead.end(), lead.end() + len(value))] if kind else []


def _name_before(text: str, end: int) -> str:
    backwards = _NAME_BACKWARDS.match(text[max(end - 64, 0) : end][::-1])
    assert backwards
    return backwards[0][::-1]


def _is_assignment(name: str, separator: re.Match[str], found: re.Match[str], value: str) -> bool:
    """False where the text after a name is not that name's value."""
    if found["quote"] and value[:1] in "+,)" and not is_opaque(value):
        return False  # The quote closes a string in source code.
    if (separator["space"] or separator["comma"] or separator["below"]) and not name.startswith("-"):
        if is_ambiguous(name):
            return False
        # Only a clearly generated value can be distinguished from the next word of a sentence or list.
        mixed_case = value not in (value.lower(), value.upper())
        generated = is_opaque(value) and (mixed_case or (separator["space"] and _HEX_KEY.fullmatch(value)))
        return bool(generated or found["scheme"] or found["bare_scheme"] or name.lower() == "bearer")
    if separator["prose"]:
        return is_opaque(value) or bool(re.search(r"[A-Za-z]\d|\d[A-Za-z]", value))
    if separator["tag"]:
        return found.string.startswith("</", found.end())
    json_member = separator["close"] in ('"', "'") and not found["quote"]
    return not (json_member and (value.isdigit() or value[:1] in "[{"))


def _assigned(name: str, kind: str, separator: re.Match[str], found: re.Match[str]) -> Secret | None:
    """Judges the value after a credential's name, by how the two are joined."""
    group = "quoted" if found["quote"] else "bare"
    value = found["quoted"] if found["quote"] else found["bare"].rstrip(".:)]}>")
    if not value or not _is_assignment(name, separator, found, value):
        return None
    setting = separator["assign"] == "=" and (name.startswith("-") or name.isupper()) and value.isalnum()
    literal = bool(found["quote"] in ('"', "'") or setting or separator["tag"]) and not is_ambiguous(name)
    secret_kind = _secret_kind(kind, value, found["scheme"] or found["bare_scheme"], literal=literal)
    start = found.start(group)
    return Secret(secret_kind, value, start, start + len(value)) if secret_kind else None


def _named(text: str) -> Iterator[Secret]:
    """`NAME=value`, `"name": "value"`, `--name value`, headers and query strings."""
    resume = cookies_end = 0
    for _, end in spans(_NAME_END, text):
        name = _name_before(text, end)
        kind = credential_kind(name) if end >= resume else None
        separator = kind and _SEPARATOR.match(text, end)
        if not kind or not separator:
            continue
        if kind == "cookie":
            if end >= cookies_end:
                cookies_end = text.find("\n", end) % (len(text) + 1)  # The text's end, if no line break.
                yield from _cookies(text, end, cookies_end)
            continue
        found = _VALUE.match(text, separator.end())
        assert found
        if secret := _assigned(name, kind, separator, found):
            yield secret
        if len(found["bare"] or "") > _LONG_VALUE:
            resume = found.end() - _LONG_VALUE // 2


def _in_urls(text: str) -> Iterator[Secret]:
    for secret in matches("password", _URL_PASSWORD, text):
        port = re.match(r"\d{1,5}[?#,;&|)']", secret.value)
        image_tag = text.startswith("@sha256:", secret.end)
        if not port and not image_tag and is_password(secret.value, words_count=True):
            yield secret


def _url_tokens(text: str) -> Iterator[Secret]:
    """A token given as a URL's user name. Sentry puts a public key there."""
    for secret in matches("token", _URL_TOKEN, text):
        if is_opaque(secret.value) and "sentry" not in text[secret.end : secret.end + 64].partition("/")[0]:
            yield secret


def _in_commands(text: str) -> Iterator[Secret]:
    for pattern in _OPTION_PASSWORDS:
        for start, end in spans(pattern, text):
            start += text[start] in "'\""
            if is_password(text[start:end], words_count=True):
                yield Secret("password", text[start:end], start, end)


def _basic_logins(text: str) -> Iterator[Secret]:
    return (secret for secret in matches("basic_auth", _BASIC, text) if _is_login(secret.value))


# Each detector runs only on a text in which its pattern is found.
CONTEXTS = (
    (_BASIC, _basic_logins),
    (_URL_PASSWORD, _in_urls),
    (_URL_TOKEN, _url_tokens),
    (_OPTION_HINT, _in_commands),
    (_NAME_END, _named),
)
