"""Which names say that their value is a credential."""

import functools
import re

from replaygate.inspectors.patterns import lazy

# Every credential's name ends like this, which lets one search find the names in a text.
NAME_ENDING = (
    r"(?i:(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|auth(?:orization)?|credentials?|bearer|cookie"
    r"|[_-]pat)"
    r"(?:[_-]?(?:value|string|base(?:64)?|b64|prod|production|live|staging|dev|new|old|confirmation))?[_-]?\d{0,2})"
)

_STEMS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "bearer", "cookie", "pat")
_LABEL = lazy(rf"{NAME_ENDING}\Z", re.ASCII)
WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIX = lazy(r"_(?:value|string|base|b|prod|production|live|staging|dev|new|old|confirmation)$")
_PLURAL = lazy(r"(password|secret|(?:^|(?:api|access|auth|refresh)_)token|(?:api|secret|private)_?key)s$")
_NOT_A_CREDENTIAL = lazy(
    r"(?:^|_)(?:public|publishable|hashed|masked|redacted|has|is)_"
    r"|(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|resume"
    r"|scroll|starting|start|end|forward|backward|marker|offset|idempotency|client|request|cancel|cancellation"
    r"|after|before|change|lock|progress|approval|device|csrf|xsrf|stop|pad|eos|bos)_?token$"
)
_KINDS = lazy(
    r"(?:(?P<password>pass_?(?:word|phrase|code)|passwd|(?:^|_)pwd|sshpass"
    r"|(?:^|(?:^|_)(?:db|database|user|admin|root|smtp|mail|email|ftp|ssh|redis|mysql|pg|proxy|auth|key|store)_?)"
    r"(?:pass|pw))"
    r"|(?P<secret>secret|(?:^|_)credentials?)"
    r"|(?P<token>token|(?:^|_)(?:auth|authorization|bearer)|_pat)"
    r"|(?P<cookie>(?:^|_)cookie)"
    r"|(?P<api_key>(?:api|access|secret|private|auth|signing|encryption|license|master|account|subscription"
    r"|(?:^|_)(?:app|application|client|consumer|service|role|admin|shared|session|hmac|jwt|deploy|developer"
    r"|functions|write|openai|ai|anthropic|claude|gemini|mistral|cohere|groq|deepseek|openrouter|together"
    r"|elevenlabs|pinecone|azure|aws|gcp|google|cloudflare|supabase|datadog|stripe|twilio|sendgrid|mailgun"
    r"))_?key))$"
)
# Names that just as often hold a folder, a test's outcome or the state of a form.
_AMBIGUOUS = lazy(
    r"(?i)^(?:pass|pwd?)$|^(?:reset|forgot|show|hide|change|remember|require|use|ask|allow|enable|needs)[_-]?pass"
)


@functools.lru_cache(maxsize=4096)
def _kind(name: str) -> str | None:
    name = name.rpartition(">")[2]  # A key that was masked, as `<secret:token>`, names nothing.
    if not any(map(name.lower().__contains__, _STEMS)):
        return None
    words = _SUFFIX.sub("", "_".join(WORD.findall(name)).lower())
    words = _PLURAL.sub(r"\1", words)
    found = _KINDS.search(words)
    return found.lastgroup if found and not _NOT_A_CREDENTIAL.search(words) else None


def credential_kind(name: str) -> str | None:
    """`password`, `secret`, `token`, `api_key` or `cookie`, in any casing style; None for other names."""
    return _kind(name[-64:])


def is_ambiguous(name: str) -> bool:
    """True for a credential's name under which a plain word is no password."""
    return bool(_AMBIGUOUS.match(name))


def is_label(text: str) -> bool:
    """True for a string that names the credential beside it. The scanner's prefilter finds them all."""
    return len(text) <= 64 and bool(credential_kind(text) and _LABEL.search(text))
