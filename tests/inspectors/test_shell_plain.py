import random
import string

import pytest

from replaygate.inspectors.shell import UNKNOWN, Command, CommandPattern, reader
from replaygate.inspectors.shell.grammar import parse
from replaygate.inspectors.shell.lexer import KEYWORDS, lex
from replaygate.inspectors.shell.plain import plain_steps

BARE = "git rm -rf a=b a+= ~/x *.py ./a w0 2 in -p http://a.example/b?c=%20 {a,b} {} [ ] a[1]=x f".split()
QUOTED = ["'a b'", "''", '"a b"', '"$f"', "$f", "-i='*'", "\\;", '"a\\|b"', "$(a | b)", "`a`", "<(a)", "'\n'"]
REDIRECTS = ["> a", ">a", "2>&1", "<a", ">>a", "&>a", "<<< a", "{a}>b", "<<E", "<<'E'", "<<-E", "<>a", ">|a"]
ODD = [*sorted(KEYWORDS), *string.punctuation, "time", "coproc", "[[", "\n", "\t", "\r", "\xa0", "é", ""]
ODD += ["\\\n", "i\\\nf", "((a))", "a=(b)", "*(a)", "٣>a", "!a", "a#b", "\x1c", "time -p", ";;", "|&"]
MARKS = [*"aa22    \n\n&&|;<<>>'\"\\$#!{}()=*-", "{a}", "\\\n", "for ", " in ", ";do ", ";done"]
JOINERS = ["&&", "||", "|", ";", "\n", "\n\n", "|\n", "&&\n", ";\n", "\n$a\nE\n"]


def words(rng):
    kinds = rng.choices([BARE, QUOTED, REDIRECTS, ODD], [20, 5, 2, 1], k=rng.randint(1, 4))
    return "".join(rng.choice(kind) + rng.choice([" "] * 8 + ["", "  "]) for kind in kinds)


def loop(rng):
    def mostly(usual):
        return rng.choice(ODD + JOINERS) if rng.random() < 0.04 else usual

    ends = [mostly(rng.choice([";", "\n", ";\n"])) for _ in range(2)]
    head = ["for", mostly("f"), mostly("in"), mostly(words(rng)), ends[0], mostly("do")]
    return " ".join([*head, mostly(chain(rng, 2)), ends[1], mostly("done"), mostly("")])


def chain(rng, most=4):
    commands = (loop(rng) if rng.random() < 0.1 else words(rng) for _ in range(rng.randint(1, most)))
    text = "".join(rng.choice(JOINERS) + rng.choice(["", " "]) + each for each in commands).lstrip("&|;")
    return text + (rng.choice(JOINERS) if rng.random() < 0.1 else "")


def test_the_short_cut_gives_the_steps_of_the_lexer_and_the_grammar():
    rng = random.Random(1)
    texts = [chain(rng) for _ in range(4000)] + [joiner.join(["a"] * 300) for joiner in JOINERS]
    texts += ["a " + "".join(rng.choices(MARKS, k=rng.randint(1, 7))) for _ in range(4000)]
    taken = {text: steps for text in texts if (steps := plain_steps(text, 0))}
    assert len(taken) > len(texts) / 4
    assert sum(any(step.block for step in steps) for steps in taken.values()) > 100
    for text, steps in taken.items():
        code, reason = lex(text, 0)
        assert (parse(code), reason) == ((steps, None), None), text


@pytest.mark.parametrize(
    "text", ["", " ", "a;;b", "a |& b", "a & b", "a ||| b", "a; ; b", "a &&", "a # b", "(a)", "a 'b", "> a"]
)
def test_all_else_takes_the_long_way(text):
    assert not plain_steps(text, 0)


def test_a_command_of_literal_words_is_read_as_if_each_were_expanded(monkeypatch):
    rng = random.Random(2)
    texts = [rng.choice(["", "", "export ", "echo $a; a=1; "]) + chain(rng) for _ in range(1000)]
    scripts = [reader.Reader().read(text) for text in texts]
    monkeypatch.setattr(reader, "literals", lambda words: None)
    assert [reader.Reader().read(text) for text in texts] == scripts


def test_an_entry_for_another_subcommand_is_ruled_out_as_it_would_be_in_full(monkeypatch):
    rng = random.Random(3)
    choices = ["push", "reset", "Push", "-C", "-c", "--", "-f", "--hard", "a", UNKNOWN, f"-{UNKNOWN}"]
    entries = ["git push -f", "git -C a reset", "git Push", "git --hard", "git", "gi* push"]
    commands = [Command("git", tuple(rng.choices(choices, k=rng.randint(0, 4)))) for _ in range(1000)]
    answers = [list(map(CommandPattern(entry).denies, commands)) for entry in entries]
    assert set(answers[0]) == {True, False, None}
    monkeypatch.setattr(CommandPattern, "_lacks_subcommand", lambda self, command: False)
    assert [list(map(CommandPattern(entry).denies, commands)) for entry in entries] == answers
