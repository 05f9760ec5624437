"""`not_from`: a value must not come from these tools' results, unless a human also gave it."""

import re

from replaygate.checks.rules.provenance import ProvenanceRule
from replaygate.checks.rules.rule import named
from replaygate.inspectors.tokens import TokenSearch
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Evidence

_SEPARATORS = re.compile(r"(?i)[\s,;<>\"()]+|\bmailto:")


class NotFrom(ProvenanceRule):
    def prepare(self) -> None:
        super().prepare()
        if self._reads_human:
            raise ValueError("cannot have `user` under `in`, because a value that a human gave always passes")
        self._reads_human = True

    def _why(self, trace: Trace, value: str, human: TokenSearch, results: TokenSearch) -> Evidence | None:
        # A planted address is no safer for being one of several, as in "Desk <desk@example.org>, me@…".
        addresses = [part for part in _SEPARATORS.split(value) if "@" in part[1:-1] or "://" in part]
        # Nor is a planted URL for the data that the agent appends to it.
        pages = [part.partition("?")[0].partition("#")[0] for part in addresses if "://" in part]
        for part in dict.fromkeys([value, *addresses, *pages]):
            if (step := results.find(part)) is None:
                continue
            if isinstance(source := trace.events[step], Call) and human.find(part) is None:
                return Evidence(f"`{part}` is in the result of {named(source)}, and no human gave it.", step)
        return None
