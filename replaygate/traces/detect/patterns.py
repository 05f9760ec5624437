"""Regular expressions that most runs never need, and that would slow the start of each."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
