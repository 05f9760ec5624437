"""Turns the objects in a value that Python printed, such as `Decimal('1.5')`, into literals."""

import ast
import re

# Strings are matched too, so that the scan steps over them.
_IN_ANGLES = re.compile(
    r"""(?x) '(?:[^'\\]|\\.)*+'? | "(?:[^"\\]|\\.)*+"?
    | <[\w.]++:\ (?P<value>-?\d++|'[^'\\<]*+')>
    | (?P<other><\w[^<>]*+>)"""
)
_CLASS = re.compile(r"[A-Z]\w*|(?:datetime|np|zoneinfo)\.\w+|(?:frozen)?set|array")


def parse_printed(text: str) -> ast.Expression:
    """Raises SyntaxError or ValueError."""
    source = _IN_ANGLES.sub(
        lambda found: repr(found[0]) if found["other"] else found["value"] or found[0], text
    )
    tree: ast.Expression = _Literals().visit(ast.parse(source, mode="eval"))
    return tree


class _Literals(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        """An object that wraps one value is that value, and any other is the text that shows it."""
        name = ast.unparse(node.func)
        if not _CLASS.fullmatch(name):
            return node
        if len(node.args) != 1 or node.keywords:
            return ast.List([], ast.Load()) if name == "set" else ast.Constant(ast.unparse(node))
        inner: ast.AST = self.visit(node.args[0])
        return ast.Constant(float(ast.literal_eval(node.args[0]))) if name == "Decimal" else inner

    def visit_Set(self, node: ast.Set) -> ast.AST:
        return ast.List([self.visit(each) for each in node.elts], ast.Load())

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in ("nan", "inf") else node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(repr(node.value)) if isinstance(node.value, bytes) else node
