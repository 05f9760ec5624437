"""A policy with everything that it extends merged in."""

import copy
import hashlib
import json
from functools import cached_property
from typing import Self

import msgspec

from replaygate.errors import InputError
from replaygate.model.summary import PolicyStamp
from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import PolicyLine
from replaygate.policy.document import Node
from replaygate.policy.sections import SECTIONS, Sections


class ResolvedPolicy(Sections):
    """The typed sections, and where each setting is written. It is plain data that `engine.Gate` compiles."""

    def __init__(self, root: Node, mistakes: list[InputError], *, is_gatekeeper: bool = False) -> None:
        self.root = root
        self.settings: JsonObject = root.plain()
        """Only what is written, with no defaults. It gives the digest; read a setting from its section."""
        self.mistakes = mistakes
        """Found while loading. Invalid settings are left out, so that compiling can find the rest."""
        self.is_gatekeeper = is_gatekeeper
        self._lines: dict[tuple[str, str | None, str | None], PolicyLine] = {}
        for name in SECTIONS.keys() & self.settings.keys():
            try:
                # JSON Schema takes 2.0 for a whole number, so the conversion must too.
                setattr(self, name, msgspec.convert(self.settings[name], SECTIONS[name], strict=False))
            except msgspec.ValidationError as error:
                mistakes.append(self.mistake(f"{name} has a value that cannot be used: {error}", name))

    @property
    def file(self) -> str:
        return self.root.file

    @cached_property
    def stamp(self) -> PolicyStamp:
        text = json.dumps(_canonical(self.settings), sort_keys=True, separators=(",", ":"))
        digest = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
        return PolicyStamp(self.settings.get("name", ""), self.settings.get("version", ""), digest)

    def replacing(self, **sections: object) -> Self:
        """A copy with other typed sections, to try a check on. It keeps this policy's lines and digest."""
        policy = copy.copy(self)
        vars(policy).update(sections)
        return policy

    def line(self, section: str, key: str | None = None, item: str | None = None) -> PolicyLine:
        """Where a setting is written: `line("tools", "deny", "shell.exec")`, `line("rules", rule_id)`."""
        if (section, key, item) not in self._lines:
            node = self.root.nearest(tuple(step for step in (section, key, item) if step is not None))
            entry = section + (f".{key}" if key else "") + (f"[{item}]" if item is not None else "")
            self._lines[section, key, item] = PolicyLine(node.file, node.line, node.line_text.strip(), entry)
        return self._lines[section, key, item]

    def mistake(self, cause: str, *pointer: str | int) -> InputError:
        return self.root.nearest(pointer).mistake(cause)


def _canonical(value: Json, key: str = "") -> Json:
    """Every list in a policy is a set, so order and repeats leave the digest alone."""
    if key == "schemas":
        return value
    if isinstance(value, dict):
        return {name: _canonical(child, name) for name, child in value.items()}
    if isinstance(value, list):
        items = {json.dumps(item, sort_keys=True): item for item in map(_canonical, value)}
        return [items[text] for text in sorted(items)]
    return value
