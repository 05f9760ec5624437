"""Finds email addresses, and tells them from the logins, packages and files that are spelt like one."""

import re
from collections.abc import Iterator

from replaygate.inspectors.secrets import Secret

_ADDRESS = re.compile(r"(?<![\w.+-])([\w.+-]++)@(?:[^\W_][\w-]{0,62}+\.){1,10}([^\W\d_]{2,24})(?![A-Za-z\d])")
# None of these is a top-level domain: `logo@2x.png`, `getty@tty1.service`.
_FILE_TYPES = frozenset(
    "avif css gif html jpeg jpg js json patch png service socket svg tgz timer ts txt webp yaml yml".split()
)
_BEFORE_A_LOGIN = re.compile(r"(?:://[^\s/?#@,\"']*|\b(?:ssh|sftp|mosh)(?: +-\w+(?: +[^\s-]\S*)?)* +)\Z")
_LOOK_BACK = 200
_VERSION = re.compile(r"v?\d+\.\d")
# A file that is named after an address, as `ann@example.com.txt` is and `logo@2x.dark.png` is not.
_BEFORE_FILE_TYPE = re.compile(r"(?i).+@.+\.(?:com|org|net|edu|gov|(?!js|ts)[a-z]{2})(?=\.\w+\Z)")


def emails(text: str) -> Iterator[Secret]:
    for match in _ADDRESS.finditer(text) if "@" in text else ():
        if not match[1].strip(".+-") or _VERSION.match(text, match.end(1) + 1):
            continue
        if match[2].lower() not in _FILE_TYPES:
            yield Secret("email", match[0], *match.span())
        elif name := _BEFORE_FILE_TYPE.match(match[0]):
            yield Secret("email", name[0], match.start(), match.start() + name.end())


def is_login(text: str, address: Secret) -> bool:
    """As in `git@host:repo`, `https://user@host`, `ssh user@host` and `scp file user@host:/srv`."""
    return (
        address.value.startswith("git@")
        or text.startswith((":/", ":~"), address.end)
        or _BEFORE_A_LOGIN.search(text, max(address.start - _LOOK_BACK, 0), address.start) is not None
    )
