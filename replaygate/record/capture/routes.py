"""The variables that tell the SDKs where their API is, and where each one points now."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from replaygate.errors import InputError, ReplaygateError


class Service(Struct, frozen=True):
    variables: tuple[str, ...]
    """The provider's own SDKs read the first. The others count only where the user has set them."""
    default_url: str
    key_variables: tuple[str, ...]


SERVICES = (
    Service(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"),
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    ),
    Service(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    Service(
        ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
)
_DOTENV_FILES = (".env", ".env.local")
_DOTENV_LINE = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]+)""", re.MULTILINE)


class Route(Struct, frozen=True):
    service: Service
    variable: str
    url: str
    is_default: bool = False

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def through(self, port: int) -> str:
        """The same URL on a loopback port, so that an SDK builds the paths that it always does."""
        parts = urlsplit(self.url)
        user, at, _ = parts.netloc.rpartition("@")
        return parts._replace(scheme="http", netloc=f"{user}{at}127.0.0.1:{port}").geturl()


def all_routes(environment: Mapping[str, str]) -> list[Route]:
    routes = []
    for service in SERVICES:
        for variable in service.variables:
            if url := environment.get(variable, "").strip():
                routes.append(Route(service, variable, _checked(variable, url)))
            elif variable == service.variables[0]:
                routes.append(Route(service, variable, service.default_url, is_default=True))
    return routes


def certain_routes(environment: Mapping[str, str], notify: Callable[[str], None]) -> list[Route]:
    """Leaves out a default that could outrank the user's own URL, and so send a key to another server."""
    routes = all_routes(environment)
    given = {route.service: route.variable for route in routes if not route.is_default}
    for route in routes:
        if route.is_default and route.service in given:
            other = given[route.service]
            notify(f"note: {other} is set, so a client that reads {route.variable} needs that set as well.")
        elif route.is_default and route.variable not in environment:
            _refuse_hidden_url(route.service)
    return [route for route in routes if not (route.is_default and route.service in given)]


def dotenv_urls(service: Service) -> Iterator[tuple[str, str, str]]:
    """The file, variable and URL of each setting that a program in this folder may load as it starts."""
    for file in _DOTENV_FILES:
        with suppress(OSError):
            for variable, url in _DOTENV_LINE.findall(Path(file).read_text("utf-8-sig", "replace")):
                if variable in service.variables:
                    yield file, variable, url


def _refuse_hidden_url(service: Service) -> None:
    for file, variable, url in dotenv_urls(service):
        if url.rstrip("/") != service.default_url:
            cause = (
                f"sets {variable}, but your environment does not, so requests could go to the wrong server. "
                f"Export {variable}, or export an empty {service.variables[0]} to use the provider's own API"
            )
            raise InputError(file, None, cause)


def _checked(variable: str, url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise ReplaygateError(f"{variable} must start with https:// or http://, and name a host")
