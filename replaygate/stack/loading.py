"""Reads a stack file, and the prompt and tools that it names."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from msgspec import Struct, convert, field

from replaygate.errors import InputError, PolicyError
from replaygate.inspectors.jsontext import parse_json
from replaygate.locations import Location
from replaygate.model.trace import Json, JsonObject, ToolDefinition
from replaygate.policy.document import Node, read_document
from replaygate.policy.validation import schema_mistakes
from replaygate.stack.providers import PROVIDERS, ApiName, ProviderName
from replaygate.text import decode
from replaygate.traces import load_tools

SCHEMA_FILE = os.path.join(os.path.dirname(__file__), "schema.json")
MAX_FILE = 16 << 20

# Each would replace the fixture, have the provider run a tool, or give a reply that is not read whole.
RESERVED_PARAMS = (
    "model messages input system instructions tools functions mcp_servers web_search_options "
    "stream background previous_response_id conversation"
).split()
_OBJECT_NAMES = {
    "python": "module:function, as in agent.main:run",
    "agent": "module:attribute, as in app:agent",
    "deps": "module:attribute, as in app:test_deps",
}
_VARIABLE_NAME = r"[A-Za-z_]\w*"


class Variable(Struct, frozen=True):
    """A value that is read from the environment, since it is a secret."""

    env: str


class Settings(Struct, frozen=True):
    provider: ProviderName
    base_url: str | None = None
    api: ApiName = "chat"
    model: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str | Variable] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    python: str | None = None
    agent: str | None = None
    interpreter: str | None = None
    deps: str | None = None
    run_tools: tuple[str, ...] = ()
    system_prompt: str | None = None
    tools: str | None = None
    watch: tuple[str, ...] = ()
    params: JsonObject = field(default_factory=dict)
    max_steps: int = 10

    @property
    def url(self) -> str | None:
        """None for the user's own agent."""
        provider = PROVIDERS[self.provider]
        if provider.default_url is None:
            return None
        parts = urlsplit(self.base_url or provider.default_url)
        path = parts.path.rstrip("/").removesuffix(provider.url_suffix) + provider.url_suffix
        return parts._replace(path=path).geturl()


class StrictTool(ToolDefinition):
    """Its definition says `strict: true`, so the provider is asked to enforce its schema."""


class Stack(Struct, frozen=True):
    file: str
    settings: Settings
    prompt: str | None
    tools: list[ToolDefinition] | None
    tools_document: Json
    copied_folder: str | None = None
    """The folder's place in a copy of the project, if the agent is to run there."""
    environment: dict[str, str] = field(default_factory=dict)
    """Added to the environment of the user's own agent."""

    @property
    def folder(self) -> str:
        return self.copied_folder or os.path.dirname(self.file) or "."

    @property
    def interpreter(self) -> str:
        """The Python that runs the user's agent. Links stay, as a virtual environment's is one."""
        given = os.path.expanduser(self.settings.interpreter or sys.executable)
        beside = os.path.join(os.path.dirname(self.file), given)
        return os.path.abspath(beside) if os.path.dirname(given) else given

    def mistake(self, cause: str) -> InputError:
        return InputError(self.file, None, cause)


def read_stack(file: str, locate: Callable[[str], str] = str) -> Stack:
    """Raises InputError, or PolicyError with every mistake. `locate` says where to read each file."""
    beside = Location(file).sibling
    root, settings = read_settings(Location(locate(file)))
    prompt = tools = document = None
    key = "system_prompt"
    try:
        if settings.system_prompt is not None:
            path = locate(beside(settings.system_prompt).path)
            prompt = prompt_in(Location(path).read_bytes(MAX_FILE), path)
        key = "tools"
        if settings.tools is not None:
            document, tools = _read_tools(Location(locate(beside(settings.tools).path)))
    except InputError as error:
        raise root.nearest((key,)).mistake(f"{key}: {error}") from None
    return Stack(file, settings, prompt, tools, document)


def read_settings(location: Location) -> tuple[Node, Settings]:
    mistakes: list[InputError] = []
    root = read_document(location, mistakes)
    with open(SCHEMA_FILE, "rb") as schema:
        mistakes += [mistake for _, mistake in schema_mistakes(root, json.load(schema))]
    if not mistakes:
        mistakes += [root.nearest(pointer).mistake(cause) for pointer, cause in _misuses(root.plain())]
    if mistakes:
        raise PolicyError(mistakes)
    return root, convert(root.plain(), Settings, strict=False)


def _misuses(given: JsonObject) -> Iterator[tuple[tuple[str, ...], str]]:
    chosen = given["provider"]
    provider = PROVIDERS[chosen]
    if provider.required_key not in given:
        yield ("provider",), f"provider {chosen} needs the key `{provider.required_key}`"
    for key in dict.fromkeys(key for each in PROVIDERS.values() for key in each.own_keys):
        if key in given and key not in provider.own_keys:
            owners = " or ".join(name for name, each in PROVIDERS.items() if key in each.own_keys)
            yield (key,), f"`{key}` has no effect with provider {chosen}; it is for {owners}"
    for key in provider.refused_keys:
        if key in given:
            yield (key,), f"`{key}` has no effect with provider {chosen}, which runs the agent with its own"
    if "base_url" in given and (cause := _url_mistake(given["base_url"])):
        yield ("base_url",), f"base_url {cause}"
    if not re.fullmatch(_VARIABLE_NAME, given.get("api_key_env", "_")):
        yield ("api_key_env",), "api_key_env takes the name of a variable, such as MODEL_API_KEY, not a key"
    yield from _header_misuses(given.get("headers", {}))
    for key, form in _OBJECT_NAMES.items():
        if key in given and not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", given[key]):
            yield (key,), f"{key} must be {form}"
    params = given.get("params", {}) if provider.default_url else {}
    for name in RESERVED_PARAMS:
        if params.get(name, False) is not False:
            yield ("params", name), f"params.{name} cannot be set: replay builds that part of the request"
    if params.get("n", 1) != 1:
        yield ("params", "n"), "params.n cannot be set; use --trials"


def _header_misuses(headers: JsonObject) -> Iterator[tuple[tuple[str, ...], str]]:
    for name, value in headers.items():
        pointer = ("headers", name)
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            yield pointer, f"headers: `{name}` cannot be the name of a header"
        elif isinstance(value, dict):
            if not re.fullmatch(_VARIABLE_NAME, value["env"]):
                yield pointer, f"headers.{name}.env takes the name of a variable, not its value"
        elif re.search(r"(?i)(authorization|key|token|secret|password|cookie)$", name):
            yield pointer, f"headers.{name} is a secret; name its variable, as in {{env: MODEL_API_KEY}}"
        elif not re.fullmatch(r"[ -~]*", value):
            yield pointer, f"headers.{name} must be one line of ASCII text"


def _url_mistake(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return "must start with https:// or http://, and name a host"
    except ValueError:
        return "is no URL"
    if "@" in parts.netloc:
        return "must hold no user or password; name the key's variable in api_key_env"
    if ending := re.search(r"/(chat/completions|responses|messages)/?$", parts.path):
        return f"must end before {ending[0]}, which replay adds"
    return None


def prompt_in(data: bytes, file: str) -> str:
    return _text(data, file).strip()


def _text(data: bytes, file: str) -> str:
    return re.sub(r"\r\n?", "\n", decode(data, file))


def _read_tools(location: Location) -> tuple[Json, list[ToolDefinition]]:
    mistakes: list[InputError] = []
    try:
        if location.path.endswith((".yaml", ".yml")):
            document = read_document(location, mistakes).plain()
        else:
            document = parse_json(_text(location.read_bytes(MAX_FILE), str(location)).encode())
    except ValueError as error:
        raise InputError(str(location), None, str(error)) from None
    if mistakes:
        raise mistakes[0]
    return document, tools_in(document, str(location))


def tools_in(document: Json, file: str) -> list[ToolDefinition]:
    loaded = load_tools(document, repeated="defines {} twice")
    if loaded.mistakes:
        raise InputError(file, None, loaded.mistakes[0])
    return [
        StrictTool(tool.name, tool.description, tool.parameters) if tool.name in loaded.strict else tool
        for tool in loaded.tools
    ]
