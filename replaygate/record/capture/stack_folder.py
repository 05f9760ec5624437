"""Writes a snapshot as a stack file with its prompt and tools, and compares one with what is there."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from difflib import unified_diff
from pathlib import Path

import yaml
from msgspec import to_builtins

from replaygate.errors import InputError
from replaygate.files import atomic_writer
from replaygate.inspectors.jsontext import parse_json
from replaygate.locations import Location
from replaygate.model.trace import Json, JsonObject
from replaygate.record.capture.routes import SERVICES
from replaygate.record.capture.snapshot import Snapshot
from replaygate.record.capture.turn_settings import FEATURE_HEADERS, TurnSettings
from replaygate.stack.loading import Settings, Stack, read_settings
from replaygate.text import decode, without_bom

STACK, PROMPT, TOOLS, LEFT_OUT = "stack.yaml", "prompt.md", "tools.json", "left-out.json"
HEADING = "# Written by `replaygate snapshot`."


def earlier_settings(folder: Path) -> Settings | None:
    """Raises InputError if a snapshot would replace a file that is not a snapshot's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(str(folder), None, "is a file, and --out takes a folder")
    stack = folder / STACK
    if stack.is_file() and HEADING in decode(stack.read_bytes(), str(stack)):
        settings = read_settings(Location(str(stack)))[1]
        owned = {STACK, settings.system_prompt, settings.tools, *settings.watch}
    else:
        settings, owned = None, set()
    for name in (STACK, PROMPT, TOOLS, LEFT_OUT):
        if name not in owned and (folder / name).exists():
            cause = "is not part of a snapshot, and would be replaced. Give --out a folder of its own"
            raise InputError(str(folder / name), None, cause)
    return settings


def write(folder: Path, snapshot: Snapshot, earlier: Settings | None) -> None:
    files = _files(snapshot.turn)
    document = {"format": 1} | _decided(snapshot.turn) | (connection := _connection(snapshot, earlier))
    own_headers = {} if earlier is None else _own_headers(earlier)
    document["headers"] = own_headers | snapshot.turn.headers | connection.get("headers", {})
    document |= {key: name for key, name in (("system_prompt", PROMPT), ("tools", TOOLS)) if files[name]}
    watched = [each for each in (earlier.watch if earlier else ()) if each != LEFT_OUT]
    document["watch"] = watched + ([LEFT_OUT] if files[LEFT_OUT] else [])
    if earlier and earlier.max_steps != Settings("openai").max_steps:
        document["max_steps"] = earlier.max_steps
    files[STACK] = f"{HEADING}\n{_yaml(document)}"
    # No file is replaced until all are written.
    with ExitStack() as writers:
        for name in filter(files.get, files):
            writers.enter_context(atomic_writer(folder / name)).write(files[name])
    for name in files:
        if not files[name]:
            (folder / name).unlink(missing_ok=True)


def difference(stack: Stack, sent: TurnSettings) -> Iterator[str]:
    """The lines of a diff. The server and the key are not compared, since CI may have neither."""
    old, new = ({STACK: _yaml(_decided(each), sort=True)} | _files(each) for each in (_stored(stack), sent))
    for name in old:
        path = Path(stack.folder, name).as_posix()
        lines = old[name].split("\n"), new[name].split("\n")
        yield from unified_diff(*lines, path, "what the code sends now", lineterm="")


def _stored(stack: Stack) -> TurnSettings:
    settings, left_out = stack.settings, Path(stack.folder, LEFT_OUT)
    try:
        unsent = parse_json(without_bom(left_out.read_bytes())) if left_out.exists() else {}
    except ValueError as error:
        raise InputError(str(left_out), None, str(error)) from None
    return TurnSettings(
        provider={"provider": settings.provider} | ({} if settings.api == "chat" else {"api": settings.api}),
        model=settings.model or "",
        prompt=stack.prompt or "",
        tools=stack.tools_document or [],
        params=settings.params,
        headers={k.lower(): str(v) for k, v in settings.headers.items() if k.lower() in FEATURE_HEADERS},
        left_out=unsent,
    )


def _decided(turn: TurnSettings) -> JsonObject:
    return {**turn.provider, "model": turn.model, "params": turn.params, "headers": turn.headers}


def _connection(snapshot: Snapshot, earlier: Settings | None) -> JsonObject:
    """Where the environment names no server, one that the user wrote into the stack file stays."""
    provider = snapshot.turn.provider["provider"]
    if earlier and earlier.base_url and earlier.provider == provider and snapshot.route.is_default:
        is_usual = any(earlier.base_url.startswith(service.default_url) for service in SERVICES)
        if not is_usual or earlier.base_url == snapshot.connection["base_url"]:
            return {"base_url": earlier.base_url, "api_key_env": earlier.api_key_env}
    return snapshot.connection


def _own_headers(settings: Settings) -> JsonObject:
    return {k: to_builtins(v) for k, v in settings.headers.items() if k.lower() not in FEATURE_HEADERS}


def _files(turn: TurnSettings) -> dict[str, str]:
    """A file that is not needed has no text."""
    prompt = turn.prompt and f"{turn.prompt}\n"
    return {PROMPT: prompt, TOOLS: _json(turn.tools), LEFT_OUT: _json(turn.left_out)}


def _json(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n" if value else ""


def _yaml(document: JsonObject, sort: bool = False) -> str:
    given = {key: value for key, value in document.items() if value}
    return yaml.safe_dump(given, sort_keys=sort, allow_unicode=True, width=1000)
