"""Checked with cmark-gfm, the parser that GitHub uses."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.report.render import markup
from replaygate.report.render.escaping import inert

PIECES = [*"`*_~[]()<>&!#@|\\:-+=.$ \n\t", "```", "a", "1", "www.example.com", "https://", "amp;", "b@c.de"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


def rendered(source):
    import cmarkgfm

    return ElementTree.fromstring(f"<root>{cmarkgfm.github_flavored_markdown_to_html(source)}</root>")


def tags(root):
    return {element.tag for element in root.iter()} - {"root"}


@pytest.mark.parametrize(
    "word",
    ["@octocat", "#12", "GH-12", "a/b#1", "https://example.com", "www.example.com", ":tada:", "a1b2c3d"],
)
def test_a_word_that_github_would_link_becomes_code(word):
    assert markup.text(f"see {word} now") == f"see `{word}` now"


def test_plain_prose_is_unchanged():
    prose = "The key order_id (call 3) is not in egress.allow: 1,200 times."
    assert markup.text(prose) == prose


def test_a_fence_outgrows_its_content_and_is_inert():
    assert markup.fenced("```\n::error::x") == "````text\n```\n:\\:error::x\n````"


@pytest.mark.slow
@settings(max_examples=400)
@given(texts)
def test_prose_renders_as_itself(plain):
    root = rendered(markup.text(plain))
    assert tags(root) <= {"p", "code"}
    assert "".join(root.itertext()).split() == inert(plain).split()
    assert not re.search("[@#$]", "".join([root[0].text or "", *(span.tail or "" for span in root[0])]))


@pytest.mark.slow
@settings(max_examples=200)
@given(texts)
def test_cells_and_code_render_as_themselves(plain):
    root = rendered(markup.table(["a", "b", "c"], [[markup.code(plain), markup.text(plain), "end"]]))
    code, prose, end = ("".join(cell.itertext()) for cell in root.iter("td"))
    assert (code, prose.split(), end) == (inert(plain), inert(plain).split(), "end")


@pytest.mark.slow
@given(texts)
def test_a_fence_holds_its_content(plain):
    block, after = rendered(f"{markup.fenced(plain)}\nafter")
    assert (block.tag, after.text) == ("pre", "after")
