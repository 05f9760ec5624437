"""`grounded`: a value must have appeared earlier in a trusted source."""

from replaygate.checks.rules.provenance import ProvenanceRule
from replaygate.inspectors.tokens import TokenSearch
from replaygate.model.trace import Trace
from replaygate.model.verdict import Evidence


class Grounded(ProvenanceRule):
    permits = True

    def _why(self, trace: Trace, value: str, human: TokenSearch, results: TokenSearch) -> Evidence | None:
        if results.find(value) is not None or human.find(value) is not None:
            return None
        searched = ["human messages"] if self._reads_human else []
        searched += [f"results of {' or '.join(self._tools)}"] if self._tools else []
        return Evidence(f"Looked for `{value}` in earlier {' and '.join(searched)}: it is not there.")
