"""Finds email addresses, and tells them from the logins, packages and files that are spelt like one."""

import re
from collections.abc import Iterator

from replaygate.inspectors.secrets import Secret

_ADDRESS = re.compile(r"(?<![\w.+-])([\w.+-]++)@(?:[^\W_][\w-]{0,62}+\.){1,10}([^\W\d_]{2,24})(?![A-Za-z\d])")
# None of these is a top-level domain: `logo@2x.png`, `getty@tty1.service`.
_FILE_TYPES = frozenset(
    "avif css gif html jpeg jpg js json patch png service socket svg tgz timer ts txt webp yaml yml".split()
)
_BEFORE_A_LOGIN = re.compile(r"(?:://[^\s/@,\"']*|\b(?:ssh|sftp|mosh)(?: +-\w+(?: +[^\s-]\S*)?)* +)\Z")
_LOOK_BACK = 200


def emails(text: str) -> Iterator[Secret]:
    for match in _ADDRESS.finditer(text) if "@" in text else ():
        if match[2].lower() not in _FILE_TYPES and match[1].strip(".+-"):
            yield Secret("email", match[0], *match.span())


def is_login(text: str, address: Secret) -> bool:
    """As in `git@host:repo`, `https://user@host`, `ssh user@host` and `scp file user@host:/srv`."""
    return (
        address.value.startswith("git@")
        or text.startswith((":/", ":~"), address.end)
        or _BEFORE_A_LOGIN.search(text, max(address.start - _LOOK_BACK, 0), address.start) is not None
    )
