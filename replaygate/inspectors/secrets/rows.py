"""Hides the secrets and the approval tokens of a whole native row."""

from replaygate.inspectors.secrets.approval import MASK, may_hold_token, without_tokens
from replaygate.inspectors.secrets.redaction import Redactor
from replaygate.inspectors.secrets.scanner import SecretScanner
from replaygate.inspectors.secrets.trees import keys_and_texts
from replaygate.model.trace import JsonObject

_TOKEN = "approval_token"


def redacted_row(row: JsonObject, scanner: SecretScanner) -> JsonObject:
    """The row is not changed, but the result may share its parts."""
    masked = row if _is_clean(row, scanner) else Redactor(scanner).redact_each_string(without_tokens(row))
    if _TOKEN not in row["candidate"]:
        return masked
    return masked | {"candidate": masked["candidate"] | {_TOKEN: MASK}}


def _is_clean(row: JsonObject, scanner: SecretScanner) -> bool:
    """Apart from its candidate's own token."""
    candidate = row["candidate"].copy()
    token = candidate.pop(_TOKEN, None)
    keys, texts = keys_and_texts([token, row | {"candidate": candidate}])
    others = texts if token is None else texts[1:]
    # No wrapping spans a space, so the strings can be searched as one.
    return scanner.is_clean(keys, texts) and not may_hold_token(" ".join([*keys, *others]), token)
