"""Rewrites a Gemini request for Gemini's OpenAI-compatible route."""

import re
from urllib.parse import unquote

from replaygate.errors import ReplaygateError
from replaygate.model.trace import Json, JsonObject
from replaygate.providers.openai_chat import tool_entries
from replaygate.record.capture.request import ENDINGS
from replaygate.traces import ShapeError, read_definitions

_PARAMS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "presence_penalty": "presence_penalty",
    "frequency_penalty": "frequency_penalty",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
    "candidate_count": "n",
}
_TOOL_CHOICES = {"AUTO": "auto", "ANY": "required", "NONE": "none"}


def as_chat_request(path: str, body: JsonObject) -> tuple[JsonObject, JsonObject]:
    """The request without its conversation, and the parts that the other route has no word for."""
    rest = _snake_case(body)
    rest.pop("contents", None)
    ending = ENDINGS["gemini"].search(path)
    chat: JsonObject = {"model": ending and unquote(ending["model"])}
    system = rest.pop("system_instruction", "")
    chat["system"] = system.get("parts") if isinstance(system, dict) else system
    config = _snake_case(rest.pop("generation_config", None))
    chat |= {name: config.pop(key) for key, name in _PARAMS.items() if key in config}
    if thinking := _snake_case(config.pop("thinking_config", None)):
        chat["extra_body"] = {"google": {"thinking_config": thinking}}
    try:
        chat["tools"] = _tools(rest.pop("tools", []))
        if config.get("response_mime_type") == "application/json":
            chat["response_format"] = _response_format(config)
    except ShapeError as error:
        raise ReplaygateError(f"the first request cannot be read: {error}") from None
    if choice := _tool_choice(_snake_case(rest.get("tool_config"))):
        chat["tool_choice"] = choice
        del rest["tool_config"]
    return chat, {key: value for key, value in (rest | config).items() if value not in ({}, [])}


def compatible_path(path: str) -> str:
    """The base path of the OpenAI-compatible route on the same server."""
    if "/publishers/" in path:
        return f"{path.partition('/publishers/')[0]}/endpoints/openapi"
    return re.sub(r"(/v1\w*)?/(models|tunedModels)/[^/]+$", "", path) + "/v1beta/openai"


def _tools(given: Json) -> list[Json]:
    tools: list[Json] = []
    for entry in given if isinstance(given, list) else [given]:
        kinds = _snake_case(entry)
        tools += tool_entries(read_definitions(kinds.pop("function_declarations", [])))
        tools += [{kind: settings} for kind, settings in kinds.items()]
    return tools


def _response_format(config: JsonObject) -> JsonObject:
    del config["response_mime_type"]
    if not (schema := config.pop("response_json_schema", None) or config.pop("response_schema", None)):
        return {"type": "json_object"}
    # The reader of definitions turns Gemini's kind of schema into JSON Schema.
    (read,) = read_definitions([{"name": "response", "parameters": schema}])
    return {"type": "json_schema", "json_schema": {"name": read.name, "schema": read.parameters}}


def _tool_choice(config: JsonObject) -> Json:
    calling = _snake_case(config.get("function_calling_config"))
    match str(calling.get("mode")).upper(), calling.get("allowed_function_names") or [], len(config):
        case "ANY", [name], 1:
            return {"type": "function", "function": {"name": name}}
        case mode, [], 1:
            return _TOOL_CHOICES.get(mode)
    return None


def _snake_case(value: Json) -> JsonObject:
    """The API takes each key in two spellings."""
    items = value.items() if isinstance(value, dict) else ()
    return {re.sub("(?=[A-Z])", "_", key).lower(): each for key, each in items if each is not None}
