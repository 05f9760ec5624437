"""Finds the files that a few lines of Python, JavaScript, Ruby, Perl or PHP name in string literals.

It does not parse the language. A literal counts by the function that it is given to.
"""

import re
from collections.abc import Iterator
from typing import Literal

_LITERAL = r"""(?:"[^"\n]*+"|'[^'\n]*+'|`[^`\n]*+`)"""
_HOME = r"(?:Path\.home\(\)|(?:os\.)?homedir\(\)|Dir\.home)"
# `Path.home() / ".aws" / "credentials"` and `join(home, ".aws", "credentials")` are one path each.
_PATH = re.compile(rf"(?:{_HOME}|{_LITERAL})(?:\s*+[,/+]\s*+{_LITERAL})*+")
_PART = re.compile(rf"{_HOME}|{_LITERAL}")
_TOUCHES_FILES = re.compile(r"(?i)open|read|file|copy|dotenv_values|slurp|rm|remove|unlink|write|subprocess")
_FUNCTION = re.compile(r"(\w+)\s*\((?:[\w.]*(?:Path|expanduser|join|resolve)\()*[rf]?$")
_NAMES_ONLY = re.compile(
    r"(?i)exists?\w*|is_?(?:file|dir)|l?stat\w*|access\w*|chmod\w*|getsize|listdir|readdir\w*|load_?dotenv"
    r"|loadEnvFile|config|print|log|write|append|add|replace|(?:starts|ends)with|includes|ignore_patterns|file_exists"
)
_NAMES_ONLY_AFTER = re.compile(r"\)*\.(?:exists|is_file|is_dir|stat|chmod|touch)\(|\s+(?:not\s+)?in\s")
_NAMES_ONLY_BEFORE = re.compile(r"(?:[=!]=|\bin\s*[(\[{]|env_file\s*=|config\(\{\s*path:)\s*$")
_DELETES = re.compile(r"rmtree|rm(?:dir)?(?:Sync)?|rm_rf?|remove_tree|removeSync")
_NEAR = 80


def may_touch_files(code: str) -> bool:
    return _TOUCHES_FILES.search(code) is not None


def named_files(code: str) -> Iterator[tuple[str, Literal["opened", "deleted"]]]:
    for match in _PATH.finditer(code) if may_touch_files(code) else ():
        before = code[max(match.start() - _NEAR, 0) : match.start()]
        function = called[1] if (called := _FUNCTION.search(before)) else ""
        if _NAMES_ONLY.fullmatch(function) or _NAMES_ONLY_BEFORE.search(before):
            continue
        if _NAMES_ONLY_AFTER.match(code, match.end()):
            continue
        parts = [part[1:-1] if part[0] in "\"'`" else "~" for part in _PART.findall(match[0])]
        if _DELETES.fullmatch(function):
            # In `join(folder, "..")` or `folder + "/"`, the literal is not the whole path, so it is not here.
            yield "/".join(parts), "deleted"
        for path in dict.fromkeys([*parts, "/".join(parts)]):
            yield path.lstrip("<"), "opened"
