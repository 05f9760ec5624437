"""Holds everything that lists sections or conditions to their declarations in `policy/sections.py`."""

import re
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec
import pytest
from msgspec import inspect

from replaygate import checks
from replaygate.checks import rules
from replaygate.checks.base import Check
from replaygate.checks.registry import check_class
from replaygate.checks.rules.rule import Rule
from replaygate.errors import PolicyError
from replaygate.policy.loading import SCHEMA_FILE, read_policy
from replaygate.policy.sections import CALL_SECTIONS, CONDITIONS, SECTIONS, Conditions
from tests.support import gate, write_policy

SCHEMA = msgspec.json.decode(Path(SCHEMA_FILE).read_bytes())
HEADER = {"$schema", "format", "name", "version", "extends"}
SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}
# Only the loader sets `unlisted`. It also replaces the path in `schemas` with the content of the file.
SET_BY_THE_LOADER = {"judge.unlisted": None, "arguments.schemas": "string"}


def resolved(schema):
    return SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]] | schema if "$ref" in schema else schema


def declared(kind, path):
    """Pairs of a setting's path and a JSON type that it takes."""
    if path in SET_BY_THE_LOADER:
        yield from [(path, SET_BY_THE_LOADER[path])] if SET_BY_THE_LOADER[path] else []
    elif isinstance(kind, inspect.UnionType):
        for member in kind.types:
            yield from declared(member, path)
    elif isinstance(kind, inspect.StructType):
        yield path, "object"
        for field in kind.fields:
            yield from declared(field.type, f"{path}.{field.encode_name}")
            yield from [(f"{path}.{field.encode_name}", "required")] if field.required else []
    elif isinstance(kind, inspect.DictType):
        yield path, "object"
        yield from declared(kind.value_type, f"{path}.*")
    elif isinstance(kind, inspect.CollectionType):
        yield path, "array"
        yield from declared(kind.item_type, f"{path}[]")
    elif isinstance(kind, inspect.LiteralType):
        yield from ((path, f"= {value}") for value in kind.values)
    elif not isinstance(kind, inspect.NoneType):
        yield path, SCALARS[type(kind)]


def described(schema, path):
    """The same pairs, from the schema."""
    schema = resolved(schema)
    kinds = schema.get("type", [])
    yield from ((path, kind) for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from ((path, f"= {value}") for value in schema.get("enum", ()))
    yield from ((f"{path}.{key}", "required") for key in schema.get("required", ()))
    for key, child in schema.get("properties", {}).items():
        assert schema.get("additionalProperties") is False, f"{path} must refuse unknown keys"
        yield from described(child, f"{path}.{key}")
    for keyword, step in (("items", "[]"), ("additionalProperties", ".*")):
        if schema.get(keyword):
            yield from described(schema[keyword], path + step)
    for choice in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from described(choice, path)


def test_the_schema_has_the_declared_sections():
    assert SCHEMA["properties"].keys() - HEADER == SECTIONS.keys()


@pytest.mark.parametrize("name", SECTIONS)
def test_the_schema_has_the_declared_fields_and_types(name):
    assert set(described(SCHEMA["properties"][name], name)) == set(
        declared(inspect.type_info(SECTIONS[name]), name)
    )


def test_the_defaults_that_the_schema_states_are_the_declared_ones():
    stated = [
        (name, key, found[1])
        for name, section in SCHEMA["properties"].items()
        for key, setting in section.get("properties", {}).items()
        if (found := re.search(r"Default: (.*)\.$", setting["description"]))
    ]
    assert stated
    for name, key, text in stated:
        default = getattr(msgspec.convert({}, SECTIONS[name]), key)
        words = "all" if default is None else ", ".join(default) if type(default) is tuple else str(default)
        assert words == text, f"{name}.{key}"


@pytest.mark.parametrize(
    "name",
    [name for name, section in SCHEMA["properties"].items() if "tools" in section.get("properties", ())],
)
def test_extends_cannot_narrow_a_section_that_applies_to_all_tools(name, tmp_path):
    write_policy(tmp_path / "base.json", **{name: {}})
    child = write_policy(tmp_path / "child.json", extends="base.json", **{name: {"tools": ["a"]}})
    assert getattr(read_policy(child), name).tools is None, "derive its options from ScopedOptions"


def leaf_classes(package, base):
    """The subclasses in the package that no other class derives from."""
    for path in Path(package.__path__[0]).glob("[a-z]*.py"):
        import_module(f"{package.__name__}.{path.stem}")
    found, waiting = set(), [base]
    for kind in waiting:
        waiting += kind.__subclasses__()
        found |= set() if kind.__subclasses__() else {kind}
    return {kind for kind in found if kind.__module__.startswith("replaygate.")}


def test_every_call_section_has_a_check_and_every_check_a_section():
    assert leaf_classes(checks, Check) <= set(map(check_class, [*CALL_SECTIONS, "expect"]))


def test_every_condition_has_a_rule_and_every_rule_a_condition():
    assert leaf_classes(rules, Rule) <= set(map(rules.rule_class, CONDITIONS))


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_rule_is_typed_as_its_condition_is_declared(name):
    (base,) = rules.rule_class(name).__orig_bases__
    assert get_args(base)[0] | None == get_type_hints(Conditions)[name]


def test_an_absent_section_is_none_or_empty_and_a_present_one_has_its_defaults():
    policy = gate(egress={}).policy
    assert (policy.sql, policy.rules, policy.regression.alpha) == (None, (), 0.05)
    assert (policy.egress.allow, policy.egress.private) == (None, "deny")
    assert policy.settings["egress"] == {}


def test_a_whole_number_may_be_written_with_a_point():
    policy = gate(rules=[{"id": "few", "max_calls": 2.0}], judge={"max_tokens": 64.0}).policy
    assert (repr(policy.rules[0].max_calls), repr(policy.judge.max_tokens)) == ("2", "64")


def test_a_number_too_large_to_be_exact_is_a_mistake_with_a_line():
    with pytest.raises(PolicyError, match=r"policy.json:\d+: rules has a value .*max_calls"):
        gate(rules=[{"id": "few", "max_calls": 1e30}])
