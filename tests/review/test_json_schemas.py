import random

import jsonschema_rs
import pytest

from replaygate.review.schemas.changes import schema_changes

TEXT, NULL = {"type": "string"}, {"type": "null"}


def holding(schema, **rest):
    return {"type": "object", "properties": {"a": schema}, **rest}


def tagged(tag, **more):
    return {"type": "object", "properties": {"kind": {"const": tag}, **more}, "required": ["kind"]}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"type": "number"}, {"type": "integer"}, [("a", "narrowed")]),
        ({"type": "integer"}, {"type": "number"}, [("a", "widened")]),
        (TEXT, {"type": "array", "items": TEXT}, [("a", "narrowed"), ("a", "widened")]),
        ({"enum": ["x", "y"]}, {"enum": ["y", "z"]}, [("a", "narrowed"), ("a", "widened")]),
        ({"enum": ["x", "y"]}, {"type": "string", "enum": ["y", "x"]}, []),
        (TEXT, TEXT | {"enum": ["x"]}, [("a", "narrowed")]),
        (TEXT, {"anyOf": [TEXT, NULL]}, [("a", "widened")]),
        ({"type": ["string", "null"]}, {"anyOf": [NULL, TEXT]}, []),
        ({"anyOf": [TEXT, NULL]}, {"anyOf": [TEXT | {"maxLength": 5}, NULL]}, [("a", "narrowed")]),
        ({"minimum": 1}, {"minimum": 0}, [("a", "widened")]),
        ({"exclusiveMinimum": 0}, {"minimum": 0}, [("a", "widened")]),
        ({"maximum": 5}, {"exclusiveMaximum": 5}, [("a", "narrowed")]),
        (TEXT, TEXT | {"minLength": 0}, []),
        (*({"anyOf": [{"type": kind}, NULL]} for kind in ("integer", "number")), [("a", "widened")]),
        (*({"anyOf": [{"type": kind}, NULL]} for kind in ("number", "integer")), [("a", "narrowed")]),
        ({"anyOf": [TEXT, NULL]}, {}, [("a", "widened")]),
        ({"pattern": "^a"}, {"pattern": "^b"}, [("a", "unclassified")]),
        ({"items": holding(TEXT)}, {"items": holding(TEXT, required=["a"])}, [("a[].a", "required")]),
        (holding(TEXT), {"type": "object"}, [("a.a", "removed")]),
        (holding(TEXT), holding(TEXT, additionalProperties=False), [("a", "narrowed")]),
        (TEXT | {"default": "x"}, TEXT | {"default": "y"}, [("a", "reworded")]),
        ({"oneOf": [tagged(1), tagged(2)]}, {"oneOf": [tagged(2), tagged(1, b=TEXT)]}, [("a.b", "added")]),
        ({"oneOf": [TEXT, {}]}, {"oneOf": [NULL, {}]}, [("a", "unclassified")]),
        ({"required": False}, {"required": True}, [("a", "unclassified")]),
        ({"type": "str"}, {"type": "int"}, [("a", "unclassified")]),
    ],
)
def test_one_argument(old, new, expected):
    assert [(each.argument, each.kind) for each in schema_changes(holding(old), holding(new))] == expected


def test_references_are_followed_even_in_a_circle():
    def tree(name, value):
        node = {"properties": {"value": value, "next": {"$ref": f"#/$defs/{name}"}}}
        return holding({"$ref": f"#/$defs/{name}"}, **{"$defs": {name: node}})

    assert schema_changes(tree("Node", TEXT), tree("Item", TEXT)) == []
    (change,) = schema_changes(tree("Node", {}), tree("Node", TEXT))
    assert (change.argument, change.kind) == ("a.value", "narrowed")


def test_a_reference_that_cannot_be_followed_is_unclassified():
    old, new = (
        holding({"$ref": "#name"}, **{"$defs": {"x": {"$anchor": "name"} | each}}) for each in ({}, TEXT)
    )
    assert [each.kind for each in schema_changes(old, new)] == ["unclassified"]


def test_references_that_multiply_are_cut_off(monkeypatch):
    monkeypatch.setattr("replaygate.review.schemas.trees.MAX_NODES", 500)

    def doubling(leaf):
        levels = {
            str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "ab"}} for n in range(25)
        }
        return {"$ref": "#/$defs/0", "$defs": levels | {"25": leaf}}

    assert "unclassified" in {each.kind for each in schema_changes(doubling({}), doubling(TEXT))}


VALUES = [
    None,
    True,
    0,
    1,
    2.5,
    9,
    "",
    "x",
    "long text",
    [],
    [1],
    ["x", "x"],
    {},
    {"a": 1},
    {"a": "x", "b": None},
]
VALUES += [{"b": 9}, {"c": "x"}, [{"a": "x"}]]
BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "maxLength", "minItems")


def keyword(rng, depth):
    def inner():
        return drawn(rng, depth + 1)

    flat = [
        ("type", lambda: rng.choice(["string", "integer", "number", "object", "array", ["string", "null"]])),
        ("enum", lambda: rng.sample(VALUES, 3)),
        ("const", lambda: rng.choice(VALUES)),
        ("required", lambda: rng.sample("ab", 1)),
        *((name, lambda: rng.choice([0, 1, 2])) for name in BOUNDS),
    ]
    nested = [
        ("properties", lambda: {key: inner() for key in rng.sample("ab", rng.randint(1, 2))}),
        ("patternProperties", lambda: {"^a": inner()}),
        ("additionalProperties", lambda: rng.choice([False, inner()])),
        *((name, inner) for name in ("items", "not")),
        *((name, lambda: [inner(), inner()]) for name in ("anyOf", "oneOf", "allOf")),
    ]
    name, draw = rng.choice(flat + nested * (depth < 2))
    return {name: draw()}


def drawn(rng, depth=0):
    return {key: value for _ in range(rng.randint(0, 2)) for key, value in keyword(rng, depth).items()}


def test_every_value_that_changes_sides_is_accounted_for():
    for seed in range(800):
        rng = random.Random(seed)
        first = drawn(rng)
        second = first | keyword(rng, 0) if seed % 3 else drawn(rng)
        for old, new in ((holding(first), holding(second)), (holding(second), holding(first))):
            changes = schema_changes(old, new)
            validators = [jsonschema_rs.validator_for(each) for each in (old, new)]
            fits = [[each.is_valid({"a": value}) for each in validators] for value in VALUES]
            if [False, True] in fits:
                assert any(each.admits or each.kind == "unclassified" for each in changes), (old, new)
            if [True, False] in fits:
                assert {each.kind for each in changes} - {"widened", "optional", "reworded"}, (old, new)
