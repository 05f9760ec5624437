"""Pins each node of Python's private regex parser that the samples are built from."""

import pytest

from replaygate.review.regex_samples import texts_matching


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        (r"(?i)^\byes\b\z", ["yes"]),
        ("a.[^x]", ["axy"]),
        ("[k-m][qz][^a0]", ["kqA"]),
        (r"\d\s\w\W", ["0 a "]),
        ("(?:yes|ok|sure)", ["yes", "sure", "ok"]),
        ("(ab){2,5}c+?d*", ["ababc"]),
        ("a{100000}", ["a" * 500]),
        (r"\p{Greek}", []),
    ],
)
def test_samples(pattern, texts):
    assert texts_matching(pattern) == texts
