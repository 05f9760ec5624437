import pytest

from replaygate import memo


def test_an_answer_is_worked_out_once_until_the_cache_is_full(monkeypatch):
    monkeypatch.setattr(memo, "MAX_CACHED", 2)
    asked = []
    upper = memo.memoized(lambda key: asked.append(key) or key.upper())
    assert "".join(map(upper, "ababca")) == "ABABCA"
    assert asked == list("abca")


def test_an_error_is_passed_on_and_not_kept():
    answers = {}
    look_up = memo.memoized(answers.__getitem__)
    with pytest.raises(KeyError):
        look_up("a")
    answers["a"] = 1
    assert look_up("a") == 1
