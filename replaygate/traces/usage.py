"""Token counts, however a log spells them."""

from replaygate.model.trace import Json, JsonObject, Usage

USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata")

_INPUT = (
    "input_tokens prompt_tokens inputTokens promptTokens promptTokenCount prompt_token_count"
    " prompt_eval_count"
).split()
_OUTPUT = (
    "output_tokens completion_tokens outputTokens completionTokens"
    " candidatesTokenCount candidates_token_count eval_count"
).split()
# Anthropic, Bedrock and Gemini count these apart, where other APIs include them.
_MORE_INPUT = (
    "cache_read_input_tokens cache_creation_input_tokens cacheReadInputTokens cacheWriteInputTokens"
    " toolUsePromptTokenCount tool_use_prompt_token_count"
).split()
_MORE_OUTPUT = ("thoughtsTokenCount", "thoughts_token_count")


def read_usage(value: Json) -> Usage | None:
    """None unless the value is an object with a count of input or output tokens."""
    if type(value) is not dict:
        return None
    given, made = _counts(value, _INPUT)[:1], _counts(value, _OUTPUT)[:1]
    if not (given or made):
        return None
    return Usage(sum(given + _counts(value, _MORE_INPUT)), sum(made + _counts(value, _MORE_OUTPUT)))


def _counts(node: JsonObject, keys: list[str] | tuple[str, ...]) -> list[int]:
    return [int(node[key]) for key in keys if is_count(node.get(key))]


def is_count(value: Json) -> bool:
    """Protobuf's JSON and some databases write a number as text."""
    if type(value) is str:
        return value.isdecimal() and len(value) < 19
    return (type(value) is int or (type(value) is float and value.is_integer())) and value >= 0
