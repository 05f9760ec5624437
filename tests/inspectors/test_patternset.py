"""This fails when a release of google-re2 changes the private method that `matcher` returns."""

import pytest

from replaygate.inspectors.patternset import matcher


@pytest.mark.parametrize(("text", "found"), [("", []), ("none", []), ("a café", [1]), ("éb12", [0, 1, 2])])
def test_it_gives_a_list_of_the_patterns_found_anywhere(text, found):
    assert sorted(matcher(["b", "é", r"\d{2}$"])(text.encode())) == found
