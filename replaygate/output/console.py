"""Lines for stderr or a job's log, and the words for an error that ends a command."""

import os
import sys
from functools import cache

from replaygate.errors import PolicyError, ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.report.render.escaping import inert
from replaygate.text import shorten

MAX_LINE = 2000

_default_scanner = cache(SecretScanner)


def safe_line(text: str, scanner: SecretScanner | None = None) -> str:
    """One line, masked and inert, whatever it quotes. A policy's `scanner` also hides its own patterns."""
    return shorten(inert(_default_scanner().mask(scanner.mask(text) if scanner else text)), MAX_LINE)


def tell(text: str, scanner: SecretScanner | None = None) -> None:
    print(safe_line(text, scanner), file=sys.stderr)


def error_lines(error: BaseException) -> list[str]:
    match error:
        case PolicyError():
            return [f"error: {mistake}" for mistake in error.mistakes]
        case ReplaygateError():
            return [f"error: {error}"]
        case KeyboardInterrupt():
            return ["error: interrupted"]
        case OSError(strerror=str(cause)):
            return [f"error: {error.filename}: {cause}" if error.filename else f"error: {cause}"]
        case MemoryError():
            return ["error: out of memory"]
    return [f"error: replaygate crashed, which is a bug: {_crash_site(error)}"]


def _crash_site(error: BaseException) -> str:
    """Leaves out the error's own text, which could quote a secret."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    sites = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames[-4:]]
    return f"{type(error).__name__} at {' > '.join(sites)}"
