"""Compares the shell reader's quoting and word splitting with bash's own.

Each generated command sets two variables and runs the builtin `printf`. Operators occur only inside quotes.
Globs and `~` are left out, since the reader keeps them as they are written.
"""

import random
import shutil
import subprocess

import pytest

from replaygate.inspectors.shell import parse_command

pytestmark = pytest.mark.slow

BARE = ["a", "b7", "-x", "=", "/", ".", ",", ":", "%", "+", "@", "é", "a#"]
SPECIAL = [*" \t;&|<>()#*?[]{}~!,"]
SINGLE_QUOTED = [*BARE, *SPECIAL, "\n", '"', "\\", "$u", "`", "\\\n"]
DOUBLE_QUOTED = [
    *BARE,
    *SPECIAL,
    "\n",
    "'",
    '\\"',
    "\\\\",
    "\\$",
    "\\`",
    "\\a",
    "\\'",
    "a\\\n",
    "${u}",
    "$v/",
]
ANSI_QUOTED = [*BARE, *SPECIAL, '"', "$u", *r"\n \t \e \E \? \\ \' \" \101 \x41 \u0041 \q \000".split()]
VALUES = ["", " ", "p", "p q", " p", "p ", " p \t q\n", "{p,q}", '"p q"', "p\\ q", "$u", "#p"]
RANGES = [
    "{1..3}",
    "{2..-1}",
    "{c..a}",
    "{01..03}",
    "{8..010}",
    "{-01..1}",
    "{1..6..2}",
    "{e..a..-3}",
    "{1..2..0}",
    "{}",
    "{a}",
]


def several(rng, pieces):
    return "".join(rng.choices(pieces, k=rng.randint(0, 3)))


def quoting(rng):
    return rng.choice(
        [
            rng.choice(BARE),
            "\\" + rng.choice([*SPECIAL, *"a'\"\\$`"]),
            "a\\\n",
            f"'{several(rng, SINGLE_QUOTED)}'",
            f'"{several(rng, DOUBLE_QUOTED)}"',
            f'$"{several(rng, DOUBLE_QUOTED)}"',
            f"$'{several(rng, ANSI_QUOTED)}'",
        ]
    )


def splitting(rng):
    return rng.choice(["${u}", "${v}", "$u/", '"$v"', "''", quoting(rng)])


def braces(rng):
    choices = ",".join(rng.choice(["", splitting(rng)]) for _ in range(2))
    return rng.choice([f"{{{choices}}}", rng.choice(RANGES), splitting(rng)])


def command(rng, part):
    words = ("".join(part(rng) for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 3)))
    arguments = "".join(rng.choice([" ", "  ", "\t", " \\\n "]) + word for word in words)
    comment = rng.choice(["", " # a 'comment"])
    return f"u='{rng.choice(VALUES)}'; v='{rng.choice(VALUES)}'; printf '%s\\0' first{arguments}{comment}"


def arguments_in_bash(commands, folder):
    """One restricted bash with no programs on its path runs them all."""
    script = "".join(f"{each}\nprintf '\\1'\n" for each in commands)
    done = subprocess.run(
        [shutil.which("bash"), "--noprofile", "--norc", "--restricted", "-f"],
        input=script.encode(),
        cwd=folder,
        env={"PATH": str(folder)},
        capture_output=True,
        timeout=60,
        check=True,
    )
    assert not done.stderr
    return [tuple(output.split("\0")[:-1]) for output in done.stdout.decode().split("\1")[:-1]]


@pytest.mark.parametrize("part", [quoting, splitting, braces])
def test_printf_gets_the_arguments_that_bash_gives_it(part, tmp_path):
    rng = random.Random(1)
    commands = [command(rng, part) for _ in range(2000)]
    differences = []
    for text, expected in zip(commands, arguments_in_bash(commands, tmp_path), strict=True):
        script = parse_command(text)
        found = [each.words[1:] for each in script.commands]
        if script.unknown or found != [expected]:
            differences.append((text, expected, found))
    assert not sorted(differences, key=lambda each: len(each[0]))[:5]


def test_nested_braces_give_the_same_words_though_some_repeat(tmp_path):
    text = "printf '%s\\0' {a,{b,c}}{,d{1..2}}"
    (expected,), (found,) = arguments_in_bash([text], tmp_path), parse_command(text).commands
    assert set(found.words[1:]) == set(expected)
