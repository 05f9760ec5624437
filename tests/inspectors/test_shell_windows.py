import random

import pytest

from replaygate.inspectors.shell import Windows, parse_command
from replaygate.inspectors.shell.windows.arguments import split_command_line
from replaygate.inspectors.shell.windows.paths import posix_path
from tests.inspectors import windows_cases as cases


def read(language, text):
    return parse_command(text, windows=Windows(language, {}))


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("powershell", 'tool \'it\'\'s\' "a""b" a`$b c"d e"', ["it's", 'a"b', "a$b", "cd e"]),
        ("powershell", "tool --a=b -c:d -- . a#b # c", ["--a=b", "-c:d", "--", ".", "a#b"]),
        ("powershell", "$a = 'x y'; $b = 1, 2; tool $a @b \"$a.z\" $c", ["x y", "1", "2", "x y.z", "${…}"]),
        ("powershell", "tool a `\r\n b 2>&1 *> $null", ["a", "b"]),
        ("powershell", "tool @'\r\n$a 'b'\r\n'@", ["$a 'b'"]),
        ("cmd", 'tool a^&b "c & d" 50% 2>&1', ["a&b", "c & d", "50%"]),
        ("cmd", 'set "a=x y"\r\ntool "%A%" %b% ^\r\n c', ["x y", "${…}", "c"]),
    ],
)
def test_a_program_gets_the_words_that_its_shell_would_give(language, text, words):
    script = read(language, text)
    assert (list(script.commands[-1].words), script.unknown) == (words, [])


def test_a_backslash_escapes_only_before_a_quote():
    assert split_command_line(r'a\b "c d\\" e\"f "" g') == ["a\\b", "c d\\", 'e"f', "", "g"]


@pytest.mark.parametrize("path", [r"c:\a\b\..", "/c/a", "/mnt/c/a/", r"\\?\C:\a", r"FileSystem::C:\a"])
def test_the_spellings_of_a_drive_are_one(path):
    assert posix_path(path) == "C:/a"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *(("powershell", text) for text in ("'a", '"a $(b', "if ($a) { b", "b)", "b < c", "@'\na", "$a $b")),
        *(("cmd", text) for text in ("(a", "a | | b", "a >", "if a", "for %a in (b")),
    ],
)
def test_bad_syntax_is_unknown_and_earlier_commands_still_count(language, text):
    script = read(language, f"first\n{text}")
    assert (script.commands[0].program, "not valid" in script.unknown[0]) == ("first", True)


@pytest.mark.parametrize(
    ("language", "text", "limit"),
    [
        ("powershell", "(" * 5000, "nested"),
        ("powershell", '"$(' * 5000, "nested"),
        ("powershell", "$a" + ".b" * 5000, "nested"),
        ("powershell", "$a = " * 5000, "nested"),
        ("powershell", "$a = 'iex $a'; iex $a", "nested"),
        ("powershell", "$a = '" + "(" * 38 + "iex $a" + ")" * 38 + "'; iex $a", "nested"),
        ("powershell", "$a = 'xx';" + "$a = $a + $a;" * 60, "characters"),
        ("powershell", "$a = 1, 2;" + "$a = $a, $a;" * 60, "words"),
        ("cmd", "if exist a " * 5000, "nested"),
        ("cmd", "cmd /c " * 100 + "a", "nested"),
        ("cmd", "set a=xx\n" + "set a=%a%%a%\n" * 60, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_input_past_a_limit_is_unknown(language, text, limit):
    assert limit in read(language, text).unknown[-1]


def test_damaged_commands_never_crash():
    chance = random.Random(1)
    texts = cases.POWERSHELL_HARMFUL + cases.POWERSHELL_HARMLESS + cases.CMD_HARMFUL + cases.CMD_HARMLESS
    unknown = 0
    for _ in range(1500):
        first, second = chance.sample(texts, 2)
        text = first[: chance.randrange(len(first))] + second[chance.randrange(len(second)) :]
        unknown += bool(read(chance.choice(["powershell", "cmd", "guess"]), text).unknown)
    assert 0 < unknown < 1500
