"""OpenAI Responses, and the realtime and agent-session APIs, which use the same items."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.dialects.openai_responses import events, items


def is_item(node: JsonObject) -> bool:
    return events.is_event(node) or items.is_item(node)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    (events.read_event if events.is_event(item) else items.read_item)(item, conversation)


def _is_response(node: JsonObject) -> bool:
    return node.get("object") == "response"


def _approval_links(output: list[Json]) -> tuple[list[Json], Json]:
    """A response that runs an approved MCP call continues the response that asked for the approval."""
    found = [item for item in output if type(item) is dict]
    asked = [item.get("id") for item in found if item.get("type") == "mcp_approval_request"]
    quoted = (item.get("approval_request_id") for item in found if item.get("type") == "mcp_call")
    return asked, next(filter(None, quoted), None)


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    is_reply=_is_response,
    is_empty_reply=_is_response,
    reply_links=_approval_links,
)
