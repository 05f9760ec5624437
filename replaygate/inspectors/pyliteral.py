"""Reads a value as Python prints it, such as `{'paid': True}`. Nothing is run."""

from typing import Any

from replaygate.inspectors.jsontext import MAX_DEPTH
from replaygate.model.trace import Json

MAX_LITERAL = 1 << 20


def python_literal(text: str, *, with_objects: bool = False) -> Json:
    """The dict or list that the text spells; None for any other text, or one with a repeated key.

    `with_objects` also accepts what is no literal, such as `Decimal('1.5')` or a date.
    """
    if len(text) > MAX_LITERAL or not text.lstrip().startswith(("{", "[", "(")):
        return None
    import ast
    import warnings

    from replaygate.inspectors.pyobjects import parse_printed

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse_printed(text.strip()) if with_objects else ast.parse(text.strip(), mode="eval")
        value = ast.literal_eval(tree)
        for node in ast.walk(tree):
            keys = node.keys if isinstance(node, ast.Dict) else []
            if len({_as_text(ast.literal_eval(key)) for key in keys if key}) < len(keys):
                return None
        return _as_json(value, 1) if isinstance(value, dict | list | tuple) else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _as_text(value: object) -> str:
    """Joins the halves of a surrogate pair, and replaces a lone half."""
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _as_json(value: Any, depth: int) -> Json:
    if depth > MAX_DEPTH:
        raise ValueError("too deep")
    if isinstance(value, dict):
        return {_as_text(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    if isinstance(value, str):
        return _as_text(value)
    if value is None or isinstance(value, int | float):
        str(value)  # Raises for a hexadecimal integer too long to print.
        return value
    raise ValueError("not a JSON type")
