"""On Windows a program gets one command line, which it splits itself."""

import re
from collections.abc import Sequence

_PIECE = re.compile(r'(\\*+)"|\s++|\\++|[^\s"\\]++')


def split_command_line(line: str) -> list[str]:
    """As the C runtime does it: a backslash escapes only before a quote."""
    words: list[list[str]] = [[]]
    is_quoted = False
    for match in _PIECE.finditer(line):
        if match[1] is not None:
            pairs, is_escaped = divmod(len(match[1]), 2)
            words[-1].append("\\" * pairs + '"' * is_escaped)
            is_quoted ^= not is_escaped
        elif match[0].isspace() and not is_quoted:
            words.append([])
        else:
            words[-1].append(match[0])
    return ["".join(pieces) for pieces in words if pieces]


def command_line(words: Sequence[str]) -> str:
    return " ".join(f'"{word}"' if not word or (" " in word and '"' not in word) else word for word in words)
