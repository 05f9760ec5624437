"""Lists the tables in a parsed statement, and spells out which names an entry of a policy covers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from replaygate.errors import UndecidableError

if TYPE_CHECKING:
    from sqlglot.expressions import Expr

_DEFAULT_SCHEMAS = ("public", "main", "dbo")
# These make rows from their arguments. Any other function in FROM, such as `dblink`, counts as a table.
_ROW_MAKERS = ("generate_", "exploding_generate", "unnest", "json", "openjson", "string_split", "regexp_")
_RECURSIVE_UNASKED = ("sqlite", "tsql", "oracle")
_DESCRIBING_PRAGMAS = ("table_", "index_list", "foreign_key_list")
_UNKNOWN = "the tables of a statement in the SQL cannot be known"
_CHANGES = ("Insert", "Update", "Delete", "Merge")


def allowed_globs(entry: str) -> list[str]:
    """`orders` is also `public.orders`, and the other way round, but it is not `archive.orders`."""
    schema, _, name = entry.lower().rpartition(".")
    if schema in _DEFAULT_SCHEMAS:
        return [entry.lower(), *([] if "*" in name else [name])]
    return [entry.lower(), *([] if schema else (f"{each}.{name}" for each in _DEFAULT_SCHEMAS))]


def denied_globs(entry: str) -> list[str]:
    """`staff` is denied in any schema. `hr.staff` also denies `staff`, which may resolve to it."""
    parts = entry.lower().split(".")
    shorter = [".".join(parts[start:]) for start in range(1, len(parts))]
    return [entry.lower(), f"*.{entry.lower()}", *(name for name in shorter if name.strip("*"))]


def tables_in(tree: "Expr", dialect: str) -> Iterator[str]:
    """In lower case, with the schema if the statement gives it."""
    from sqlglot import exp

    if tree.find(exp.Command, exp.Execute):
        raise UndecidableError(_UNKNOWN)
    yield from _described(tree)
    for node in tree.walk(bfs=False):
        if isinstance(node, exp.In) and isinstance(field := node.args.get("field"), exp.Column):
            if field.table or not _is_defined_by_with(field, dialect):  # SQLite's `x IN staff`.
                yield ".".join(part.name for part in field.parts).lower()
        elif isinstance(node, exp.Table) and not isinstance(node.parent, exp.Lock):
            yield from _names(node, dialect)


def _described(tree: "Expr") -> Iterator[str]:
    """`SHOW COLUMNS FROM staff` and `PRAGMA table_info(staff)` hold their table as a plain name."""
    from sqlglot import exp

    if isinstance(tree, exp.Show) and tree.args.get("target"):
        yield ".".join(filter(None, [tree.text("db"), tree.text("target")])).lower()
    elif isinstance(tree, exp.Pragma):
        words = [node.name.lower() for node in tree.walk(bfs=False) if node.name]
        yield from words[-1:] if any(word.startswith(_DESCRIBING_PRAGMAS) for word in words[:-1]) else ()


def _names(table: "Expr", dialect: str) -> Iterator[str]:
    from sqlglot import exp

    assert isinstance(table, exp.Table)
    if table.this is not None and table.this.name.lower() == "only":  # PostgreSQL's reading has the table.
        raise UndecidableError(_UNKNOWN)
    if isinstance(function := table.this, exp.Func):
        name = (function.name if isinstance(function, exp.Anonymous) else function.sql_name()).lower()
        yield from () if name.startswith(_ROW_MAKERS) else [".".join(filter(None, [table.db.lower(), name]))]
    elif isinstance(table.this, exp.Placeholder | exp.Parameter):
        raise UndecidableError("a table's name in the SQL is a parameter")
    elif table.name.lower() == "table" and table.alias:  # `(TABLE staff)` is read as a name and its alias.
        yield table.alias.lower()
    elif table.db or not (
        table.name.lower() == "dual" or _is_alias(table) or _is_defined_by_with(table, dialect)
    ):
        yield from filter(None, [".".join(part.name for part in table.parts).lower()])


def _is_target(table: "Expr") -> bool:
    node = table.parent if table.parent and type(table.parent).__name__ == "Schema" else table
    kind = type(node.parent).__name__
    return kind == "Into" or (kind in (*_CHANGES, "Create") and node.arg_key in ("this", "tables"))


def _is_alias(table: "Expr") -> bool:
    """As in `DELETE o FROM orders o` and `UPDATE o SET … FROM orders o`."""
    from sqlglot import exp

    statement = table.parent
    if (type(statement).__name__, table.arg_key) not in (("Delete", "tables"), ("Update", "this")):
        return False
    assert statement is not None
    own = statement.walk(prune=lambda node: isinstance(node, exp.Query))
    others = (node for node in own if isinstance(node, exp.Table) and node is not table)
    return any(node.alias.lower() == table.name.lower() for node in others)


def _is_defined_by_with(table: "Expr", dialect: str) -> bool:
    """A name is not in scope in its own definition: `WITH staff AS (SELECT * FROM staff)` reads the table."""
    from sqlglot import exp

    if _is_target(table):
        return False
    name, child = _folded(table.this), table
    while (node := child.parent) is not None:
        if isinstance(node, exp.With):
            is_recursive = node.args.get("recursive") or dialect in _RECURSIVE_UNASKED
            visible = node.expressions[: (child.index or 0) + bool(is_recursive)]
        else:
            clause = node.args.get("with_")
            visible = clause.expressions if clause is not None and clause is not child else []
        if any(_folded(each.args["alias"].this) == name for each in visible):
            return True
        child = node
    return False


def _folded(identifier: "Expr | None") -> str:
    if identifier is None:
        return ""
    return identifier.name if identifier.args.get("quoted") else identifier.name.lower()
