"""Everything that a command says on stderr."""

import sys
from functools import cache

from replaygate.inspectors.secrets import SecretScanner
from replaygate.report.render.escaping import inert

MAX_LINE = 2000

_scanner = cache(SecretScanner)


def tell(text: str) -> None:
    """One line, masked and inert, whatever it quotes."""
    line = inert(_scanner().mask(text))
    print(line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…", file=sys.stderr)
