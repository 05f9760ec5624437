"""Decides whether a stack file gets a key, and opens the client for its model."""

import os
from urllib.parse import urlsplit

from replaygate.errors import InputError, PolicyError
from replaygate.extras import require
from replaygate.git import run_git
from replaygate.locations import Location
from replaygate.providers.base import Endpoint
from replaygate.providers.client import APIS, ModelClient
from replaygate.stack.loading import Settings, Stack, Variable, read_settings
from replaygate.stack.providers import PROVIDERS, ApiName

TIMEOUT = 120.0
RETRIES = 4

# In these GitHub Actions events a job has the repository's secrets, yet a stranger can start it.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")
# No other setting may differ from the base branch's. These choose no key, program or file to send,
# and where a key goes is compared as `url`.
_FREE_SETTINGS = ("provider", "base_url", "api", "model", "watch", "params", "max_steps")
_REVIEWED_SETTINGS = {"url", *Settings.__struct_fields__}.difference(_FREE_SETTINGS)
# These parameters shape an agent's turn. With a plain question they cause an error or a non-prose reply.
_AGENT_PARAMS = ("tool_choice", "parallel_tool_calls", "max_tool_calls", "response_format", "text")


def key_for(stack: Stack) -> str | None:
    """The value of the one variable that the stack names. No other is ever read in its place."""
    settings = stack.settings
    if _sends_secret(settings) or settings.url is None:
        require_review(stack)
    return settings.api_key_env and _value_of(settings.api_key_env, "api_key_env", stack)


def require_reviewed_commit(stack: Stack, commit: str) -> None:
    """An agent inherits every secret, so its code at another commit must be reviewed as its stack must."""
    if (event := os.environ.get("GITHUB_EVENT_NAME")) not in _PRIVILEGED_EVENTS:
        return
    tip = os.environ.get("GITHUB_SHA", "")
    if not tip.isalnum() or run_git("merge-base", "--is-ancestor", commit, tip).status:
        raise stack.mistake(f"runs nothing from {commit[:12]} in a {event} job: it is not on the base branch")


def api_of(settings: Settings) -> ApiName:
    return PROVIDERS[settings.provider].api or settings.api


def open_client(
    stack: Stack, needed_for: str, *, timeout: float = TIMEOUT, retries: int = RETRIES, prose: bool = False
) -> ModelClient:
    """With `prose`, the client is for questions rather than for an agent's turns."""
    settings = stack.settings
    if settings.url is None or settings.model is None:
        raise stack.mistake(f"{needed_for} needs a model: a stack with provider openai or anthropic")
    require("httpx", extra="replay", needed_for=needed_for)
    from replaygate.providers.transport import is_loopback

    parts = urlsplit(settings.url)
    if _sends_secret(settings) and parts.scheme != "https" and not is_loopback(settings.url):
        raise stack.mistake("a key is sent only over https, or to this machine; change base_url")
    api, key = api_of(settings), key_for(stack)
    headers, secrets = _headers(stack)
    left_out = _AGENT_PARAMS if prose else ()
    endpoint = Endpoint(
        url=parts._replace(path=parts.path + APIS[api].PATH).geturl(),
        model=settings.model,
        api=api,
        key=key,
        headers=headers,
        header_secrets=secrets,
        params={name: value for name, value in settings.params.items() if name not in left_out},
        timeout=timeout,
        retries=retries,
    )
    return ModelClient(endpoint)


def _sends_secret(settings: Settings) -> bool:
    values = settings.headers.values()
    return settings.api_key_env is not None or any(isinstance(value, Variable) for value in values)


def _value_of(variable: str, setting: str, stack: Stack) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise stack.mistake(f"{setting} names {variable}, which is not set")
    return value


def _headers(stack: Stack) -> tuple[dict[str, str], tuple[str, ...]]:
    """The stack's headers, and the secrets in them."""
    headers, secrets = {}, []
    for name, given in stack.settings.headers.items():
        value = given if isinstance(given, str) else _value_of(given.env, f"headers.{name}", stack)
        if isinstance(given, Variable):
            # A server may repeat a token without its scheme.
            secrets += [value, value.rpartition(" ")[2]]
            if name.lower() == "authorization" and " " not in value:
                value = f"Bearer {value}"
        headers[name.lower()] = value.strip()
    return headers, tuple(secrets)


def require_review(stack: Stack) -> None:
    event = os.environ.get("GITHUB_EVENT_NAME")
    if event not in _PRIVILEGED_EVENTS:
        return
    refusal = f"gets no key and runs nothing in a {event} job, unless it is the one on the base branch"
    if (commit := os.environ.get("GITHUB_SHA", "")).isalnum():
        try:
            _, reviewed = read_settings(Location(f"./{os.path.relpath(stack.file)}", commit))
        except (InputError, PolicyError) as error:
            raise stack.mistake(f"{refusal}: {error}") from None
        if all(getattr(reviewed, name) == getattr(stack.settings, name) for name in _REVIEWED_SETTINGS):
            return
    raise stack.mistake(refusal)
