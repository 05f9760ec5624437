"""Finds the kinds of statement that a piece of SQL would run, and the tables that it would touch."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, TypeAlias

from replaygate import extras
from replaygate.errors import UndecidableError
from replaygate.inspectors.bom import BOM
from replaygate.inspectors.sql_tables import tables_in

if TYPE_CHECKING:
    from sqlglot.expressions import Expr
    from sqlglot.tokenizer_core import Token

_Lister: TypeAlias = Callable[["list[Token]", str, str], list[str]]
"""Lists the kinds, or the tables, of one statement."""

MAX_CHARACTERS = 256 * 1024
_NODES_PER_TOKEN = 20
_MOST_BARE_JOINS = 16

# The kind of each sqlglot node that does something, wherever in the tree it stands.
_NODE_KINDS = {
    **{name: name.lower() for name in "Insert Update Delete Merge Create Drop Alter Copy".split()},
    "TruncateTable": "truncate",
    "MultitableInserts": "insert",
    "LoadData": "load",
    "Into": "create",
}
# Statements that hold no other statement, so that their first word says all.
_FIRST_WORDS = {
    **{
        word: word
        for word in """alter analyze attach begin call checkpoint comment commit copy create delete describe
        detach drop execute grant insert kill load lock merge pragma refresh reindex replace revoke rollback
        savepoint set show truncate unlock update use vacuum""".split()
    },
    "desc": "describe",
    "end": "commit",
    "exec": "execute",
    "release": "savepoint",
    "rename": "alter",
    "reset": "set",
    "start": "begin",
}
KINDS = frozenset({"select", "explain", *_NODE_KINDS.values(), *_FIRST_WORDS.values()})

# Without a dialect, SQL has to be read as each of these would: they differ in where strings and comments end.
_COMMON_DIALECTS = ("postgres", "mysql", "sqlite", "tsql")
_READ_DIFFERENTLY = re.compile(r"[\\#$`\[]|--\S|/\*")
_EXPLAIN = re.compile(
    r"(?is)explain\b(?:\s+|/\*(?![!M]).*?\*/|--[^\n]*)*+(\((?!\s*(?:select|with)\b)[^()]*\)|"
    r"(?:(?:analy[sz]e|verbose|extended|query\s+plan|format\s*=\s*\w+)\s+)*)"
)
_STATEMENT_WORDS = ("delete", "drop", "exec", "execute", "insert", "shutdown", "truncate", "update")
_END_BARE_JOINS = frozenset({"ON", "USING", "CROSS", "NATURAL", "SELECT"})
_RUNS_A_COMMENT = "the SQL holds a `/*! … */` comment, which MySQL runs"
_UNREADABLE = "the SQL cannot be parsed"


def check_dialect(dialect: str | None) -> None:
    sqlglot = extras.require("sqlglot", extra="sql", needed_for="The `sql` section")
    # sqlglot logs the text of each statement that it does not support.
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    known = sorted(each.value for each in sqlglot.dialects.Dialects if each.value)
    if dialect is not None and dialect not in known:
        raise ValueError(f"unknown SQL dialect; use one of {', '.join(known)}")


def statement_kinds(query: str, dialect: str | None) -> list[str]:
    """The distinct kinds, in order. Raises UndecidableError, which never quotes the query."""
    return _listed(query, dialect, _kinds)


def statement_tables(query: str, dialect: str | None) -> list[str]:
    """The distinct tables, as `statement_kinds` gives the kinds."""
    return _listed(query, dialect, _tables)


def _listed(query: str, dialect: str | None, lister: _Lister) -> list[str]:
    check_dialect(dialect)
    if len(query) > MAX_CHARACTERS:
        raise UndecidableError(f"the SQL is longer than {MAX_CHARACTERS:,} characters")
    query = query.removeprefix(BOM)
    readings: list[list[list[str]]] = []
    failures: list[tuple[int, UndecidableError]] = []
    for each in [dialect] if dialect else ["", *_COMMON_DIALECTS]:
        statements: list[list[str]] = []
        try:
            statements.extend(_read(query, each, lister))
            readings.append(statements)
        except UndecidableError as error:
            failures.append((len(statements), error))
        if any(readings) and not _READ_DIFFERENTLY.search(query):
            break
    longest = max(map(len, readings), default=0)
    for read, failure in failures:
        # This dialect failed at a statement that the others take for a comment or a string.
        if read >= longest or str(failure) == _RUNS_A_COMMENT:
            raise failure
    if not longest:
        raise UndecidableError("the SQL holds no statement")
    return list(dict.fromkeys(kind for reading in readings for kinds in reading for kind in kinds))


def _read(query: str, dialect: str, lister: _Lister) -> Iterator[list[str]]:
    from sqlglot import Dialect

    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(query)
        if re.search(r"/\*M?!", query) and any(
            comment.startswith(("!", "M!")) for token in tokens for comment in token.comments
        ):
            raise UndecidableError(_RUNS_A_COMMENT)
        for is_separator, group in groupby(tokens, lambda token: token.token_type.name == "SEMICOLON"):
            if not is_separator:
                yield lister(list(group), query, dialect)
    except UndecidableError:
        raise
    except RecursionError:
        raise UndecidableError("the SQL is nested too deeply") from None
    except Exception:  # sqlglot's own errors quote the SQL, and odd input raises built-in ones.
        raise UndecidableError(_UNREADABLE) from None


def _first_word(tokens: "list[Token]", query: str) -> str:
    return query[tokens[0].start : tokens[0].end + 1].lower().split()[0]


def _parsed(tokens: "list[Token]", query: str, dialect: str) -> "Expr":
    from sqlglot import Dialect

    if _first_word(tokens, query) == "values":  # Some dialects' parsers take it for a function.
        dialect = ""
    # The parser backtracks, and on some input, such as joins with no ON, would take exponential time.
    _refuse_bare_joins(tokens)
    parser = Dialect.get_or_raise(dialect).parser(max_nodes=_NODES_PER_TOKEN * (len(tokens) + 100))
    (tree,) = parser.parse(tokens, query)
    if tree is None or _hides_a_statement(tree, tokens):
        raise UndecidableError(_UNREADABLE)
    return tree


def _tables(tokens: "list[Token]", query: str, dialect: str) -> list[str]:
    if _first_word(tokens, query) == "explain":
        inner = _after_explain(tokens, query)[1]
        return [table for tables in _read(inner, dialect, _tables) for table in tables]
    return list(tables_in(_parsed(tokens, query, dialect), dialect))


def _kinds(tokens: "list[Token]", query: str, dialect: str) -> list[str]:
    from sqlglot import exp

    first = _first_word(tokens, query)
    if first == "explain":
        return _explained(tokens, query, dialect)
    tree = _parsed(tokens, query, dialect)
    if isinstance(tree, exp.Query | exp.Values):
        return ["select", *_writes(tree)]
    if first == "begin" and not isinstance(tree, exp.Transaction):  # A block of other statements.
        raise UndecidableError(_UNREADABLE)
    kinds = [_FIRST_WORDS[first]] if first in _FIRST_WORDS else []
    kinds += _writes(tree)
    if not kinds:
        raise UndecidableError("the SQL holds a statement of no known kind")
    return kinds


def _refuse_bare_joins(tokens: "list[Token]") -> None:
    joins = 0
    for token in tokens:
        name = token.token_type.name
        joins = 0 if name in _END_BARE_JOINS else joins + (name == "JOIN")
        if joins > _MOST_BARE_JOINS:
            raise UndecidableError(f"the SQL has more than {_MOST_BARE_JOINS} joins in a row with no ON")


def _hides_a_statement(tree: "Expr", tokens: "list[Token]") -> bool:
    """T-SQL needs no semicolon: it deletes on `SELECT 1 DELETE FROM t`, where sqlglot sees an alias."""
    from sqlglot import exp

    starts = {
        token.start
        for before, token in pairwise(tokens)
        if token.text.lower() in _STATEMENT_WORDS
        and before.text.lower() != "as"
        and token.token_type.name not in ("STRING", "IDENTIFIER")
    }
    if starts and isinstance(tree, exp.Command):
        return tokens[0].text.lower() == "set"
    return bool(starts) and any(
        name.meta.get("start") in starts and isinstance(name.parent, exp.Alias | exp.TableAlias)
        for name in tree.find_all(exp.Identifier)
    )


def _writes(tree: "Expr") -> Iterator[str]:
    for node in tree.walk():
        name = type(node).__name__
        parent = type(node.parent).__name__
        if name in _NODE_KINDS and parent != "Alter":  # `ALTER TABLE … DROP COLUMN` is one `alter`.
            yield _NODE_KINDS[name]
        elif name == "Command" and node is not tree and parent != "Alter":
            raise UndecidableError(_UNREADABLE)
        elif name == "OnConflict" and node.args.get("expressions"):
            yield "update"
        elif name == "Var" and parent == "When" and node.name.upper() == "DELETE":
            yield "delete"


def _explained(tokens: "list[Token]", query: str, dialect: str) -> list[str]:
    """EXPLAIN only plans its statement, but EXPLAIN ANALYZE runs it."""
    options, statement = _after_explain(tokens, query)
    inner = [kind for kinds in _read(statement, dialect, _kinds) for kind in kinds]
    runs = "analy" in options.lower() or "analyze" in inner
    return ["explain", *inner] if runs else ["explain"]


def _after_explain(tokens: "list[Token]", query: str) -> tuple[str, str]:
    """The options, and the statement."""
    # Some dialects give all that follows the keyword as one token, whose position is not reliable.
    is_opaque = len(tokens) == 2 and tokens[1].token_type.name == "STRING"
    rest = tokens[1].text if is_opaque else query[tokens[0].end + 1 : tokens[-1].end + 1]
    text = f"explain {rest}"
    match = _EXPLAIN.match(text)
    assert match
    if text[match.end() :].lower().startswith("explain"):
        raise UndecidableError(_UNREADABLE)
    return match[1], text[match.end() :]
