from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replaygate.errors import UndecidableError
from replaygate.inspectors.globs import first_match
from replaygate.inspectors.paths import PathGlob
from replaygate.review.globsets import find_name, find_path

GLOBS = st.lists(
    st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "["]), min_size=1, max_size=3).map(
        "".join
    ),
    max_size=3,
)
NAMES = ["".join(letters) for size in range(1, 5) for letters in product("abcx[", repeat=size)]
PATH_GLOBS = st.lists(st.sampled_from(["a", "b", "*", "a*", "**"]), min_size=1, max_size=3).map(
    lambda names: PathGlob("/" + "/".join(names))
)
PATHS = [("/", *names) for size in range(5) for names in product(["a", "b", "ax", "x"], repeat=size)]


@given(GLOBS, GLOBS, GLOBS)
def test_a_name_is_found_exactly_when_one_exists(first, second, outside):
    def fits(name):
        return first_match(first, name) and first_match(second, name) and not first_match(outside, name)

    name = find_name([first, second], outside)
    assert fits(name) if name is not None else not any(map(fits, NAMES))


@given(PATH_GLOBS, st.lists(PATH_GLOBS, max_size=3))
def test_a_path_is_found_exactly_when_one_exists(glob, others):
    def fits(path):
        return glob.matches(path) and not any(other.matches(path) for other in others)

    path = find_path([glob.spellings], [each for other in others for each in other.spellings])
    assert fits(path) if path is not None else not any(map(fits, PATHS))


def test_several_globs_can_cover_one_together():
    assert find_name([["get_*"]], ["get_", "get_[a-m]*", "get_[!a-m]*"]) is None
    assert find_name([["get_*"]], ["get_[a-m]*", "get_[!a-m]*"]) == "get_"


def test_globs_that_would_take_too_long_are_refused():
    with pytest.raises(UndecidableError):
        find_name([["*a" + "?" * 30]], ["*[a]" + "?" * 30])
