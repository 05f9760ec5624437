"""Reads a policy file and everything that it names."""

import os
import re
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from replaygate.errors import InputError, PolicyError
from replaygate.inspectors.jsonfaults import json_fault
from replaygate.inspectors.jsontext import parse_json
from replaygate.locations import Location
from replaygate.model.trace import Json, JsonObject
from replaygate.policy import gatekeeper
from replaygate.policy.document import MAX_BYTES, Node, Pointer, parse_document
from replaygate.policy.merging import extend
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.validation import schema_mistakes, suggestion
from replaygate.text import decode

SCHEMA_FILE = os.path.join(os.path.dirname(__file__), "schema.json")
MAX_FILES = 100
MAX_SCHEMAS_BYTES = 16 << 20

_PRESETS = os.path.join(os.path.dirname(__file__), "presets")
_BUILTIN = "builtin:"
# Text from a web page has no-break and typographic spaces, and invisible hints for line breaks.
_ODD_SPACE = re.compile("|".join(["\u00a0", "\u202f", *map(chr, range(0x2000, 0x200B))]).encode())
_INVISIBLE = "(?:\u200b|\u2060|\u00ad){1,8}"
# Away from any word, as in a pattern's character class, an invisible character is meant.
_BREAK_HINT = re.compile(rf"(?<=\w){_INVISIBLE}|{_INVISIBLE}(?=\w)".encode())


def read_policy(where: str | os.PathLike[str]) -> ResolvedPolicy:
    """`where` is a path, `git:REF:PATH` or `builtin:NAME`. Compile the result to have its mistakes raised."""
    loader, location = _Loader({}), Location.parse(os.fspath(where))
    try:
        root = loader.load(location)
    except InputError as error:
        raise PolicyError([*loader.mistakes, error]) from None
    if "tools" not in root.value and not loader.mistakes:
        cause = "the key `tools` is missing; `tools: {default: allow}` allows all"
        loader.mistakes.append(root.mistake(cause))
    policy = ResolvedPolicy(root, loader.mistakes, is_gatekeeper=loader.saw_gatekeeper_root)
    if any(_as_it_looks(data) != data for data in loader.contents.values()):
        # The digest is that of the text as it is written, if that is a policy too.
        literal = _Loader(loader.contents, keeps_spaces=True)
        with suppress(InputError):
            written = literal.load(location)
            if not literal.mistakes:
                policy.stamp = replace(policy.stamp, digest=ResolvedPolicy(written, []).stamp.digest)
    return policy


def _as_it_looks(data: bytes) -> bytes:
    return data if data.isascii() else _BREAK_HINT.sub(b"", _ODD_SPACE.sub(b" ", data))


def read_json_file(location: Location) -> Json:
    text = decode(location.read_bytes(MAX_SCHEMAS_BYTES), str(location))
    try:
        return parse_json(text.encode())
    except ValueError as error:
        fault = json_fault(error)
        raise InputError(str(location), fault.line, f"is not valid JSON: {fault.cause}") from None


def preset_names() -> list[str]:
    return sorted(_BUILTIN + name.removesuffix(".yaml") for name in os.listdir(_PRESETS))


@cache
def _schema() -> Json:
    return read_json_file(Location(SCHEMA_FILE))


class _Loader:
    def __init__(self, contents: dict[Location, bytes], *, keeps_spaces: bool = False) -> None:
        self.contents, self._keeps_spaces = contents, keeps_spaces
        self.mistakes: list[InputError] = []
        self.loaded: dict[Location, Node | None] = {}
        """None while a file's own bases are being loaded."""
        self.saw_gatekeeper_root = False

    def load(self, location: Location) -> Node:
        root = self._document(location)
        if not isinstance(root.value, dict):
            raise root.mistake("a policy is a mapping, with the keys format, name, version and tools")
        _keep_spelling(root)
        if gatekeeper.is_gatekeeper(root):
            self.saw_gatekeeper_root |= not self.loaded
            return gatekeeper.as_format_1(self._valid_part(root, gatekeeper.SCHEMA))
        root = self._valid_part(root, _schema())
        root.value.pop("$schema", None)
        self._check_waivers(root)
        self._read_schemas(root, location)
        self.loaded[location] = None
        names = root.value.pop("extends", root.holding([]))
        bases = [self._base(name, location) for name in ([names] if names.spelling else names.value)]
        self.loaded[location] = resolved = extend([base for base in bases if base], root)
        return resolved

    def _document(self, location: Location) -> Node:
        name = location.path
        if not name.startswith(_BUILTIN):
            if location not in self.contents:
                self.contents[location] = location.read_bytes(MAX_BYTES)
            data = self.contents[location]
            data = data if self._keeps_spaces else _as_it_looks(data)
            return parse_document(data, str(location), self.mistakes)
        if name not in preset_names():
            raise InputError(name, None, f"there is no such preset. {suggestion(name, preset_names())}")
        preset = Location(os.path.join(_PRESETS, f"{name.removeprefix(_BUILTIN)}.yaml"))
        return parse_document(preset.read_bytes(MAX_BYTES), name, self.mistakes)

    def _base(self, name: Node, child: Location) -> Node | None:
        location = Location(name.value) if name.value.startswith(_BUILTIN) else child.sibling(name.value)
        if location in self.loaded:
            if self.loaded[location] is None:
                self.mistakes.append(name.mistake(f"extends goes in a circle through {location}"))
            return self.loaded[location]
        if len(self.loaded) >= MAX_FILES:
            raise name.mistake(f"extends passes the limit of {MAX_FILES} files")
        try:
            return self.load(location)
        except InputError as error:
            self.mistakes.append(error if error.line else name.mistake(f"extends {error}"))
            return None

    def _read_schemas(self, root: Node, location: Location) -> None:
        arguments = root.child("arguments")
        if arguments and (path := arguments.value.pop("schemas", None)):
            try:
                content = read_json_file(location.sibling(path.value))
            except InputError as error:
                self.mistakes.append(error if error.line else path.mistake(f"arguments.schemas: {error}"))
            else:
                # A tuple is opaque to merging, so a later file replaces it as it would a scalar.
                arguments.value["schemas"] = path.holding((content,))

    def _valid_part(self, root: Node, schema: JsonObject) -> Node:
        found = schema_mistakes(root, schema)
        self.mistakes += [mistake for _, mistake in found]
        return _without(root, {_setting(root, pointer) for pointer, _ in found}) if found else root

    def _check_waivers(self, root: Node) -> None:
        for waiver in root.value["waivers"].value if "waivers" in root.value else ():
            if ("trace" in waiver.value) == ("traces" in waiver.value):
                cause = "a waiver needs either `trace`, an id, or `traces`, a glob of ids"
                self.mistakes.append(waiver.mistake(cause))


def _setting(root: Node, pointer: Pointer) -> Pointer:
    """The setting to drop for a mistake: a rule, a waiver, or one key of a section."""
    section = root.child(pointer[0])
    return pointer[:2] if section and isinstance(section.value, dict | list) else pointer[:1]


def _without(node: Node, invalid: set[Pointer], here: Pointer = ()) -> Node:
    if isinstance(node.value, dict):
        kept = {key: child for key, child in node.value.items() if (*here, key) not in invalid}
        return node.holding({key: _without(child, invalid, (*here, key)) for key, child in kept.items()})
    if isinstance(node.value, list):
        return node.holding([item for index, item in enumerate(node.value) if (*here, index) not in invalid])
    return node


def _keep_spelling(root: Node) -> None:
    """Versions and ids are text even when they look like numbers: 1.10 is not 1.1."""
    names = [root.child("version"), root.child("name")]
    for section, key in (("waivers", "trace"), ("waivers", "traces"), ("rules", "id")):
        items = root.child(section)
        if items and isinstance(items.value, list):
            names += [item.child(key) for item in items.value]
    for node in names:
        if node and type(node.value) in (int, float):
            node.value = node.spelling
