"""Turns a word's parts into the arguments that a program would get."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from replaygate.inspectors.shell.quoting import Computed, Part, Substitution, Text, Variable, Word
from replaygate.inspectors.shell.script import UNKNOWN

MAX_BRACE_WORDS = 64
_MAX_BRACE_LENGTH = 1024
_RANGE_END = r"(-?\d{1,9}|[A-Za-z])"
_BRACES = re.compile(rf"\{{(?:([^{{}},]*+,[^{{}}]*+)|{_RANGE_END}\.\.{_RANGE_END}(?:\.\.-?(\d{{1,9}}))?)\}}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\[.*\])?(\+?)=", re.ASCII)
_ASSIGNED = re.compile(r"\b(?:for\s++(\w++)|(\w++)(?:\+|:|\[[^\[\]]*+\])?=)")
_SET_OTHERWISE = re.compile(
    r"\b(?:(?:select|printf +-v) +\w+|(?:read|readarray|mapfile|getopts|unset|let|\w+ +-n +\w+=)[^\n;|&]*)"
)


def reassigned_names(text: str) -> set[str]:
    """The variables that `text` may set more than once, whose value at any one place is not followed."""
    ordered = sorted(looped or assigned for looped, assigned in _ASSIGNED.findall(text))
    repeated = {name for name, following in pairwise(ordered) if name == following}
    return repeated.union(re.findall(r"\w+", " ".join(_SET_OTHERWISE.findall(text))))


def assigned_name(word: Word) -> str | None:
    """NAME for the word `NAME=value`; empty for an assignment that appends or sets an element."""
    if not word or not isinstance(word[0], Text) or word[0].quoted:
        return None
    match = _ASSIGNMENT.match("".join(_bare(part) or "?" for part in word))
    return match and ("" if match[2] or match[3] else match[1])


def literals(words: list[Word]) -> list[str] | None:
    """The arguments that `expand` would give, if the words hold no expansion and start with no assignment."""
    values = []
    for word in words:
        value = ""
        for part in word:
            if type(part) is not Text or ("{" in part.value and not part.quoted):
                return None
            value += part.value
        if not word:
            return None
        values.append(value)
    return None if values and "=" in values[0] else values


def with_set_variables(word: Word, variables: Mapping[str, str]) -> Word:
    """Takes `${x:?}` and `${x:-…}` for `$x` where `x` has a value, since the rest is then unused."""

    def settled(part: Part) -> Part:
        if type(part) is not Computed or part.if_set is None:
            return part
        has_value = variables.get(part.if_set.name, "").replace(UNKNOWN, "")
        return part.if_set if has_value else part

    return list(map(settled, word))


def expand(
    word: Word, variables: Mapping[str, str], substitute: Callable[[Substitution], str], *, split: bool = True
) -> list[str]:
    """Without `split` there is exactly one result, as in an assignment or a here-document."""
    values = [_value(part, variables, substitute) for part in word]
    if not split or (len(word) == 1 and isinstance(word[0], Text) and "{" not in values[0]):
        return ["".join(values)]
    if word and all(isinstance(part, (Text, Variable)) and part.quoted for part in word):
        return ["".join(values)]
    # Between NULs stands the index of a part that braces and splitting must leave alone.
    template = "".join(_bare(part) or f"\0{index}\0" for index, part in enumerate(word))
    return [field for each in _expand_braces(template) for field in _fields(each, word, values)]


def _bare(part: Part) -> str:
    return part.value if isinstance(part, Text) and not part.quoted else ""


def _value(part: Part, variables: Mapping[str, str], substitute: Callable[[Substitution], str]) -> str:
    if isinstance(part, Text):
        return part.value
    if isinstance(part, Variable):
        return variables.get(part.name, UNKNOWN)
    if isinstance(part, Substitution):
        return substitute(part)
    for inner in part.parts:
        _value(inner, variables, substitute)
    return UNKNOWN


def _fields(template: str, word: Word, values: list[str]) -> list[str]:
    fields: list[list[str]] = [[]]
    for position, piece in enumerate(template.split("\0")):
        part = word[int(piece)] if position % 2 else None
        text = piece if part is None else values[int(piece)]
        if isinstance(part, Variable) and not part.quoted:
            first, *others = re.split(r"[ \t\n]+", text)
            fields[-1] += [first] if first else []
            fields += [[other] if other else [] for other in others]
        elif text or part is not None:
            fields[-1].append(text)
    return ["".join(field) for field in fields if field]


def _expand_braces(template: str) -> list[str]:
    """Inner braces go first, so `{a,{b,c}}` gives the words that bash gives, but `a` twice."""
    done: list[str] = []
    pending = [template]
    while pending:
        text = pending.pop()
        match = _BRACES.search(text)
        if not match:
            done.append(text)
            continue
        choices = _choices(match)
        if len(text) > _MAX_BRACE_LENGTH or len(done) + len(pending) + len(choices) > MAX_BRACE_WORDS:
            return [_BRACES.sub(UNKNOWN, template)]
        pending += [text[: match.start()] + choice + text[match.end() :] for choice in reversed(choices)]
    return done


def _choices(match: re.Match[str]) -> list[str]:
    if match[1] is not None:
        return match[1].split(",")
    ends, letters = (match[2], match[3]), match[2].isalpha()
    if letters != match[3].isalpha():
        return [UNKNOWN]
    first, last = map(ord if letters else int, ends)
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(match[4] or 1) or 1))[: MAX_BRACE_WORDS + 1]
    width = max(map(len, ends)) if any(re.match(r"-?0\d", end) for end in ends) else 0
    return [chr(number) if letters else str(number).zfill(width) for number in numbers]
