"""The settings of a snapshot that come from its environment: the server, and the variables with its keys."""

import os
from collections.abc import Callable, Mapping
from urllib.parse import urlencode

from replaygate.model.trace import JsonObject
from replaygate.providers.client import APIS
from replaygate.record.capture.gemini import compatible_path
from replaygate.record.capture.request import SECRET_NAME, CapturedApi, Request
from replaygate.record.capture.routes import SERVICES, dotenv_urls

_KEY_HEADERS: dict[CapturedApi, tuple[str, ...]] = {
    "chat": ("authorization",),
    "responses": ("authorization",),
    "messages": ("x-api-key",),
    "gemini": ("x-goog-api-key", "key", "authorization"),
}
"""Where a request may carry what `api_key_env` stands for."""
_TRANSPORT_QUERY = ("alt", "beta")


def dummy_keys(environment: Mapping[str, str]) -> dict[str, str]:
    """An SDK needs a key to start. With no real one, a request that slips past the proxy gets no turn."""
    names: list[str] = []
    for service in SERVICES:
        names += [name for name in service.key_variables if environment.get(name)] or service.key_variables[
            :1
        ]
    if environment.get("AZURE_OPENAI_ENDPOINT") and not environment.get("AZURE_OPENAI_AD_TOKEN"):
        names.append("AZURE_OPENAI_API_KEY")
    return {name: f"no-key-in-{name}" for name in names}


def connection_of(
    request: Request, api: CapturedApi, environment: Mapping[str, str], notify: Callable[[str], None]
) -> JsonObject:
    """`environment` is the one that the command ran in."""
    route = request.route
    settings: JsonObject = {"base_url": _base_url(request, api)}
    if route.is_default and (hidden := next(dotenv_urls(route.service), None)):
        notify(f"note: {hidden[0]} sets {hidden[1]}, which was not used. Export it to have it as base_url.")
    headers = {}
    for name, value in request.credentials().items():
        variable = next((each for each in sorted(environment) if environment[each].strip() == value), None)
        if route.origin.startswith("http:") and not (variable and os.environ.get(variable)):
            continue  # A local server, which was given some word in place of a key.
        if variable is None and name in _KEY_HEADERS[api]:
            variable = route.service.key_variables[0]
            notify(f"note: the key came from no variable. replay will read it from {variable}.")
        if name in _KEY_HEADERS[api]:
            settings["api_key_env"] = variable
        elif variable and request.header(name):
            headers[name] = {"env": variable}
        else:
            notify(f"note: the request's `{name}` is left out. If replay needs it, add it to `headers`.")
    return settings | ({"headers": headers} if headers else {})


def _base_url(request: Request, api: CapturedApi) -> str:
    path = (
        compatible_path(request.path)
        if api == "gemini"
        else request.path.rstrip("/").removesuffix(APIS[api].PATH)
    )
    kept = [
        pair for pair in request.query if not (pair[0] in _TRANSPORT_QUERY or SECRET_NAME.search(pair[0]))
    ]
    return request.route.origin + path + (f"?{urlencode(kept)}" if kept else "")
