"""Compares two JSON Schemas of a tool's arguments. A difference that it cannot read is unclassified."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from msgspec import Struct

from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Json, JsonObject
from replaygate.review.schemas import trees, values
from replaygate.review.schemas.trees import Path, path_text
from replaygate.review.schemas.values import alternatives_of, choices_of, constraints_of, types_of
from replaygate.review.wording import listed

Kind = Literal["added", "removed", "required", "optional", "narrowed", "widened", "reworded", "unclassified"]

# What these admit depends on their neighbours, so no change beside one can be read alone.
_CONTEXT_DEPENDENT = frozenset(
    {"patternProperties", "prefixItems", "unevaluatedItems", "unevaluatedProperties"}
)
_UNFOLLOWED = frozenset({trees.UNRESOLVED, "$dynamicRef", "$recursiveRef"})

_scanner = cache(SecretScanner)


class SchemaChange(Struct):
    path: Path
    kind: Kind
    text: str
    admits: str | None = None
    """What only the new schema admits, to follow "a call with". None if nothing."""
    values: Sequence[Json] = ()
    """Values for `path` that may be examples of that."""
    wording: tuple[str, str] | None = None
    """The old and the new description."""

    @property
    def argument(self) -> str:
        return path_text(self.path) or "the arguments"


def schema_changes(old: JsonObject, new: JsonObject) -> list[SchemaChange]:
    if canonical(old) == canonical(new):
        return []
    # Arguments are always an object, whether or not the schema says so.
    before, after = ({"type": "object"} | trees.inlined(schema) for schema in (old, new))
    changes = list(_compare(before, after, ()))
    parts = (*trees.subschemas(before), *trees.subschemas(after))
    if (path := next((path for path, part in parts if _UNFOLLOWED & part.keys()), None)) is not None:
        changes.append(SchemaChange(path, "unclassified", "schema has a $ref that cannot be followed"))
    if old.get("$schema") != new.get("$schema") and "draft-04" in f"{old.get('$schema')}{new.get('$schema')}":
        changes.append(SchemaChange((), "unclassified", "$schema changed"))
    return changes


def _compare(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    if not _differs(old, new) and not _has_opaque_loop(old):
        return
    yield from _rewordings(old, new, path)
    old, new = constraints_of(old), constraints_of(new)
    if "anyOf" in old or "anyOf" in new:
        yield from _alternatives(old, new, path)
        return
    yield from _values(old, new, path)
    # The other keywords matter only for a type that both take.
    shared = set(types_of(old)).intersection(types_of(new))
    if shared:
        yield from _bounds(old, new, path)
        yield from _unknown_keywords(old, new, path)
    if "object" in shared:
        yield from _members(old, new, path)
    items = old.get("items", {}), new.get("items", {})
    if "array" in shared and all(isinstance(each, dict) for each in items):
        yield from _compare(*items, (*path, None))


def _unknown_keywords(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    keywords = {key for key, value in (*old.items(), *new.items()) if not values.is_understood(key, value)}
    changed = [key for key in sorted(keywords) if _differs(old.get(key), new.get(key))]
    if changed or (_CONTEXT_DEPENDENT & keywords and _differs(old, new)) or _has_opaque_loop(old):
        yield SchemaChange(path, "unclassified", f"{listed(changed) or 'schema'} changed")


def _has_opaque_loop(schema: JsonObject) -> bool:
    """Under these keywords, a wider enclosing schema can admit less."""
    schema = constraints_of(schema)
    opaque: JsonObject = {keyword: schema[keyword] for keyword in ("not", "if", "oneOf") if keyword in schema}
    return any(trees.LOOP in part for _, part in trees.subschemas(opaque))


def _differs(old: Json, new: Json) -> bool:
    return bool(old != new) or canonical(old) != canonical(new)


def _shown(path: Path, *given: Json) -> str:
    """The argument's name can be all that marks a default or a choice as a secret."""
    key = str(path[-1]) if path else ""
    masked = (_scanner().mask_json({key: value}).popitem()[1] for value in given)
    return listed(json.dumps(value, ensure_ascii=False, sort_keys=True) for value in masked)


def _edit(keyword: str, old: Json, new: Json, path: Path = ()) -> str:
    if old is None:
        return f"{keyword} {_shown(path, new)} added"
    if new is None:
        return f"{keyword} {_shown(path, old)} removed"
    return f"{keyword} changed from {_shown(path, old)} to {_shown(path, new)}"


def _rewordings(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    """A model reads every annotation, so any of them can change what it does."""
    for keyword in filter(trees.is_annotation, sorted({*old, *new} - {"$schema"})):
        before, after = old.get(keyword), new.get(keyword)
        if keyword == "description" and (before or "") != (after or ""):
            wording = str(before or ""), str(after or "")
            yield SchemaChange(path, "reworded", "description rewritten", wording=wording)
        elif keyword != "description" and _differs(before, after):
            yield SchemaChange(path, "reworded", _edit(keyword, before, after, path))


def _widened(path: Path, text: str, what: str, samples: Sequence[Json]) -> SchemaChange:
    return SchemaChange(path, "widened", text, f"{path_text(path) or 'arguments'} {what}", samples)


def _values(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    had, has = choices_of(old), choices_of(new)
    if had is not None and has is not None:
        if lost := [value for key, value in had.items() if key not in has]:
            yield SchemaChange(path, "narrowed", f"enum no longer has {_shown(path, *lost)}")
        if gained := [value for key, value in has.items() if key not in had]:
            words = _shown(path, *gained)
            yield _widened(path, f"enum now has {words}", f"set to {words}", gained)
        return
    yield from _types(old, new, path)
    if has is not None:
        yield SchemaChange(path, "narrowed", f"now takes only {_shown(path, *has.values())}")
    if had is not None:
        yield _widened(path, "enum removed", f"other than {_shown(path, *had.values())}", ["other", -1])


def _types(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    before, after = types_of(old), types_of(new)
    if lost := [kind for kind in before if kind not in after]:
        yield SchemaChange(path, "narrowed", f"type no longer takes {_type_words(lost)}")
    if gained := [kind for kind in after if kind not in before]:
        samples = [1.5 if kind == "number" else trees.sample_of(new | {"type": kind}) for kind in gained]
        words = _type_words(gained)
        yield _widened(path, f"type now takes {words}", f"of type {words}", samples)


def _type_words(kinds: list[str]) -> str:
    return listed(kind for kind in kinds if kind != "integer" or "number" not in kinds)


def _bounds(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    for keyword in (*values.LOWER_BOUNDS, *values.UPPER_BOUNDS, *values.CONSTRAINTS):
        before, after = (None if each.get(keyword) is False else each.get(keyword) for each in (old, new))
        if not _differs(before, after):
            continue
        if values.implies(old, keyword, after) and values.implies(new, keyword, before):
            continue
        are_bounds = keyword not in values.CONSTRAINTS and {type(before), type(after)} <= {int, float}
        text = _edit(keyword, before, after)
        if after is None or (are_bounds and (after > before) == (keyword in values.UPPER_BOUNDS)):
            what = f"that breaks {keyword} {_shown((), before)}"
            yield _widened(path, text, what, _values_beyond(keyword, before))
        elif before is None or are_bounds:
            yield SchemaChange(path, "narrowed", text)
        else:
            yield SchemaChange(path, "unclassified", text, values=[trees.sample_of(new)])


def _values_beyond(keyword: str, bound: Json) -> list[Json]:
    if type(bound) not in (int, float) or keyword in values.CONSTRAINTS:
        return ["x", "0", 1, ["x", "x"]]
    past = bound + (1 if keyword in values.UPPER_BOUNDS else -1)
    if keyword.endswith("imum"):
        return [past, bound]
    size = max(0, min(int(past), 200))
    return ["x" * size, ["x"] * size, [1] * size]


def _members(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    had, has = trees.properties_of(old), trees.properties_of(new)
    old_rest, new_rest = (schema.get("additionalProperties", {}) for schema in (old, new))
    for key in dict.fromkeys([*had, *has]):
        here = (*path, key)
        if key in had and key in has:
            yield from _compare(had[key], has[key], here)
            continue
        # A key that is not listed is ruled by additionalProperties.
        inner = _compare(had.get(key, old_rest), has.get(key, new_rest), here)
        admits_more = any(change.admits or change.kind == "unclassified" for change in inner)
        if key in has:
            admits = f"the argument {path_text(here)}" if admits_more else None
            wording = "", trees.descriptions_in(has[key])
            yield SchemaChange(here, "added", "argument added", admits, [trees.sample_of(has[key])], wording)
        else:
            admits = f"any value for {path_text(here)}" if admits_more else None
            yield SchemaChange(here, "removed", "argument removed", admits, [None, 1, "x"])
    for key in trees.required_of(new):
        if key not in trees.required_of(old):
            yield SchemaChange((*path, key), "required", "newly required")
    for key in trees.required_of(old):
        if key not in trees.required_of(new):
            here, admits = (*path, key), f"no {path_text((*path, key))}"
            yield SchemaChange(here, "optional", "no longer required", admits, [trees.ABSENT])
    yield from _other_keys(old_rest, new_rest, path)


def _other_keys(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    was_closed, is_closed = old.get("type") == [], new.get("type") == []
    if is_closed and not was_closed:
        yield SchemaChange(path, "narrowed", "takes no unlisted keys any more")
    elif was_closed and not is_closed:
        admits = f"an unlisted key in {path_text(path) or 'the arguments'}"
        samples = [trees.sample_of(new)]
        yield SchemaChange((*path, "*"), "widened", "unlisted keys are now taken", admits, samples)
    else:
        yield from _compare(old, new, (*path, "*"))


def _alternatives(old: JsonObject, new: JsonObject, path: Path) -> Iterator[SchemaChange]:
    before, after = alternatives_of(old), alternatives_of(new)
    if before is None or after is None:
        if _differs(old, new) or _has_opaque_loop(old):
            yield SchemaChange(path, "unclassified", "anyOf, or what stands beside it, changed")
        return
    # Each alternative is paired with an equal one or else with one of its type.
    had, has = ({canonical(each): each for each in choices} for choices in (before, after))
    gone = [each for key, each in had.items() if key not in has]
    added = [each for key, each in has.items() if key not in had]
    for each in gone:
        same_type = [other for other in added if types_of(other) == types_of(each)]
        closest = max(same_type, key=lambda other: _similarity(each, other), default=None)
        if closest is not None:
            added.remove(closest)
            yield from _compare(each, closest, path)
        elif not _is_covered(each, after):
            yield SchemaChange(path, "narrowed", f"no longer takes one form of {_type_words(types_of(each))}")
    for each in (each for each in added if trees.descriptions_in(each) or not _is_covered(each, before)):
        words, sample = _type_words(types_of(each)), trees.sample_of(each)
        yield _widened(path, f"now takes another form of {words}", f"as a new {words}", [sample])


def _is_covered(schema: JsonObject, alternatives: list[JsonObject]) -> bool:
    wider = (each for each in alternatives if set(types_of(schema)) <= set(types_of(each)))
    return any(all(c.kind in ("widened", "reworded") for c in _compare(schema, each, ())) for each in wider)


def _similarity(old: JsonObject, new: JsonObject) -> int:
    had, has = trees.properties_of(old), trees.properties_of(new)
    return sum(has.get(key) == schema for key, schema in had.items())
