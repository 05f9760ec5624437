"""The cookbook's rule for calls that a model prints as text."""

import re

import pytest

from replaygate.engine import Gate
from replaygate.traces import read_value
from tests.policy.test_presets import PRINTED_CALLS, PROSE
from tests.support import ROOT, row

MORE_CALLS = [
    "<\uff5cDSML\uff5cfunction_calls>",
    '<\uff5c\uff5cDSML\uff5c\uff5cinvoke name="search">',
    "<\u2016DSML\u2016tool_calls>",
    "< | DSML | tool_calls>",
    '<|tool_call>call:search{q:<|"|>a<|"|>}<tool_call|>',
    "<start_function_call>call:search{}<end_function_call>",
    "call:search{q:a}",
    "<call:default_api:search{q:a}/>",
    "<|tool_calls_section_begin|>",
    "<execute_command>\n<command>ls</command>\n</execute_command>",
]
MORE_PROSE = [
    "DSML is a markup language.",
    "Your call: {name}.",
    "<ul>\n<li>one</li></ul>",
    "Use <read_file>.",
]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    page = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
    file = tmp_path_factory.mktemp("recipe") / "printed.yaml"
    file.write_text(re.search(r'(?ms)title="printed.yaml"\n(.*?)^```$', page)[1], encoding="utf-8")
    return Gate.load(file)


@pytest.mark.parametrize("reply", PRINTED_CALLS + MORE_CALLS + PROSE + MORE_PROSE, ids=ascii)
def test_it_finds_markup_and_passes_prose(recipe, reply):
    (trace,) = read_value(row(reply=reply), "rows")
    assert recipe.judge(trace).passed == (reply in PROSE + MORE_PROSE)
