import random
import string

import pytest

from replaygate.inspectors.shell.grammar import parse
from replaygate.inspectors.shell.lexer import KEYWORDS, lex
from replaygate.inspectors.shell.plain import plain_steps

WORDS = [
    "git",
    "rm",
    "-rf",
    "a=b",
    "a+=",
    "~/x",
    "*.py",
    "./a",
    "w0",
    "2",
    "in",
    "-p",
    "http://a.example/b?c=%20",
]
ODD = [*sorted(KEYWORDS), *string.punctuation, "time", "coproc", "[[", "\n", "\t", "\r", "\xa0", "é", ""]
JOINERS = ["&&", "||", "|", ";"]


def chain(rng):
    def word():
        return rng.choice(ODD if rng.random() < 0.1 else WORDS) + rng.choice([" "] * 6 + ["", "  "])

    commands = ("".join(word() for _ in range(rng.randint(1, 4))) for _ in range(rng.randint(1, 4)))
    return "".join(rng.choice(JOINERS) + rng.choice(["", " "]) + each for each in commands).lstrip("&|;")


def test_the_short_cut_gives_the_steps_of_the_lexer_and_the_grammar():
    rng = random.Random(1)
    texts = [chain(rng) for _ in range(4000)] + [joiner.join(["a"] * 300) for joiner in JOINERS]
    taken = {text: steps for text in texts if (steps := plain_steps(text))}
    assert len(taken) > len(texts) / 3
    for text, steps in taken.items():
        code, reason = lex(text, 0)
        assert (parse(code), reason) == ((steps, None), None), text


@pytest.mark.parametrize(
    "text", ["", " ", "a;", "a;;b", "a |& b", "a & b", "a ||| b", "a; ; b", "a\n", "a # b"]
)
def test_all_else_takes_the_long_way(text):
    assert plain_steps(text) is None
