"""`max_tokens`: a cap on the tokens that a conversation took."""

from collections.abc import Iterator

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule
from replaygate.model.trace import Trace
from replaygate.model.verdict import Evidence, Finding

_REMEDY = "Record the model's usage, or give `usage` with `input_tokens` and `output_tokens`."


class MaxTokens(Rule[int]):
    """With `tools`, it judges only a conversation that calls one of them."""

    needs_history = False
    is_about_calls = False

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        tools, usage = self.options.tools, trace.usage
        if tools is not None and "*" not in tools and not any(map(covers, trace.calls)):
            return
        if usage is None:
            reason = f"the rule `{self.id}` counts tokens, and the trace records no usage"
            yield self.undecidable(None, reason, remedy=_REMEDY)
        elif (total := usage.input_tokens + usage.output_tokens) > self.condition:
            parts = f"It records {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens."
            message = f"The conversation took {total:,} tokens; the limit is {self.condition:,}."
            yield self.broken(None, message, [Evidence(parts, quotes_trace=False)])
