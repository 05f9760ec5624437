"""A section, a condition or a field that is declared in the policy must have a review."""

from typing import get_args, get_type_hints

import pytest
from msgspec import Struct

from replaygate.policy import sections
from replaygate.review.conditions import CONDITIONS
from replaygate.review.conditions.base import Condition
from replaygate.review.registry import CALL_SECTIONS, sections_of
from tests.review.helpers import changes, compiled


def fields_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return set(annotation.__struct_encode_fields__)
    return {name for inner in get_args(annotation) for name in fields_of(inner)}


def test_every_section_has_a_review():
    assert list(sections_of(compiled({}).policy)) == list(sections.SECTIONS), "see review/registry.py"
    assert tuple(kind.name for kind in CALL_SECTIONS) == sections.CALL_SECTIONS


@pytest.mark.parametrize("name", sections.SECTIONS)
def test_every_field_of_a_section_has_a_review(name):
    reviewed = sections_of(compiled({}).policy)[name].fields
    assert set(reviewed) == fields_of(sections.SECTIONS[name]), f"see review/sections/{name}.py"


@pytest.mark.parametrize("name", sections.CONDITIONS)
def test_every_condition_has_a_review_of_all_its_fields(name):
    assert name in CONDITIONS, "see review/conditions/__init__.py"
    if CONDITIONS[name].losses is not Condition.losses:
        assert set(CONDITIONS[name].fields) == fields_of(get_type_hints(sections.Conditions)[name])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("max_calls", 1, 2), ("only_after", {"tools": ["a"]}, {"tools": ["a"], "same": ["id"]})],
)
def test_the_base_class_is_a_safe_review_of_any_condition(monkeypatch, name, old, new):
    monkeypatch.setitem(CONDITIONS, name, Condition)
    old, new = ({"rules": [{"id": "r", name: value}]} for value in (old, new))
    assert changes(old, old) == []
    assert [change.kind for change in changes(old, new) + changes(new, old)] == ["unclassified"] * 2
    assert [change.kind for change in changes(old, {})] == ["looser"]
