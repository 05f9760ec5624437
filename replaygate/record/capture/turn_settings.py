"""Takes a request apart into the model, prompt, tools and parameters that a stack file holds."""

from collections.abc import Callable

from msgspec import Struct

from replaygate.errors import ReplaygateError
from replaygate.model.trace import Json, JsonObject
from replaygate.record.capture.gemini import as_chat_request
from replaygate.record.capture.request import CapturedApi, Request
from replaygate.stack.loading import RESERVED_PARAMS
from replaygate.traces import load_tools

# These differ from run to run, or say only how the reply travels.
_PER_RUN = (
    "messages input stream stream_options background previous_response_id conversation "
    "user metadata safety_identifier prompt_cache_key container"
).split()
FEATURE_HEADERS = ("anthropic-beta", "openai-beta")
_MCP_CREDENTIALS = ("authorization", "authorization_token", "headers")
_UNSEEN = (
    "note: of the messages, only system text is kept. If your code puts instructions or examples in the "
    "others, replay does not send them, and --check does not see them change."
)
_PROVIDERS: dict[CapturedApi, dict[str, str]] = {
    "chat": {"provider": "openai"},
    "responses": {"provider": "openai", "api": "responses"},
    "messages": {"provider": "anthropic"},
    "gemini": {"provider": "openai"},
}


class TurnSettings(Struct):
    """What the code decides, as opposed to the environment that it runs in."""

    provider: dict[str, str]
    model: str
    prompt: str
    tools: list[Json]
    params: JsonObject
    headers: dict[str, str]
    left_out: JsonObject
    """What `replay` cannot send. A change to it is still a change."""


def settings_of(request: Request, api: CapturedApi, notify: Callable[[str], None]) -> TurnSettings:
    body = {key: value for key, value in request.json().items() if value is not None}
    left_out: JsonObject = {}
    if api == "gemini":
        body, left_out = as_chat_request(request.path, body)
    if not isinstance(model := body.pop("model", None), str) or not model.strip():
        raise ReplaygateError(f"the first request, {request!r}, names no model")
    _drop_mcp_credentials(body)
    prompt, later = _prompts(body)
    if not prompt or any(_role(message) in ("assistant", "model") for message in _messages(request.json())):
        notify(_UNSEEN)
    left_out |= {"later system messages": later} if later else {}
    tools = [*_listed(body.pop("tools", [])), *_listed(body.pop("functions", []))]
    if mistakes := load_tools(tools).mistakes:
        raise ReplaygateError(f"the tools of the first request cannot be replayed: {mistakes[0]}")
    params = {key: value for key, value in body.items() if key not in _PER_RUN}
    for key, value in list(params.items()):
        if key in (*RESERVED_PARAMS, "function_call") or (key == "n" and value != 1):
            left_out[key] = params.pop(key)
    if left_out:
        notify(f"note: replay cannot send these parts of the request: {', '.join(left_out)}.")
    headers = {name: request.header(name) for name in FEATURE_HEADERS if request.header(name)}
    return TurnSettings(_PROVIDERS[api], model, prompt, tools, params, headers, left_out)


def _drop_mcp_credentials(body: JsonObject) -> None:
    """A request hands these to the provider. A snapshot is committed, and CI checks it without them."""
    for key in body.keys() & {"tools", "mcp_servers"}:
        for entry in _listed(body[key]):
            if isinstance(entry, dict) and (key == "mcp_servers" or entry.get("type") == "mcp"):
                for name in _MCP_CREDENTIALS:
                    entry.pop(name, None)


def _messages(body: JsonObject) -> list[Json]:
    return _listed(body.get("messages") or body.get("input") or body.get("contents"))


def _role(message: Json) -> Json:
    return message.get("role") if isinstance(message, dict) else None


def _prompts(body: JsonObject) -> tuple[str, list[str]]:
    """Takes out the system text that opens the conversation, and finds any that comes later."""
    opening = [_text(body.pop(key, "")) for key in ("system", "instructions")]
    later: list[str] = []
    texts = opening
    for message in _messages(body):
        if _role(message) in ("system", "developer"):
            texts.append(_text(message.get("content")))
        else:
            texts = later
    prompt = "\n\n".join(filter(None, opening))
    # A stack's prompt is read in this form.
    return prompt.replace("\r\n", "\n").replace("\r", "\n").strip(), later


def _text(content: Json) -> str:
    if isinstance(content, dict):
        return _text(content.get("text"))
    return content if isinstance(content, str) else "\n\n".join(filter(None, map(_text, _listed(content))))


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
