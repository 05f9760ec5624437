"""These fail when cel-expr-python changes how it serialises an expression, or how it expands a macro."""

import pytest

from replaygate.checks.rules.cel.syntax import syntax_tree

cel = pytest.importorskip("cel_expr_python.cel")


def outline(node):
    head = f"{node.kind}:{node.text}" if node.text else node.kind
    return f"{head}({' '.join(map(outline, node.children))})" if node.children else head


def tree_of(text):
    return syntax_tree(cel.NewEnv(variables={"x": cel.Type.DYN}).compile(text).serialize())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x.a", "field:a(name:x)"),
        ("has(x.a)", "field:a(name:x)"),
        ("x['é']", "call:_[_](name:x text:é)"),
        ("x.startsWith('a')", "call:startsWith(name:x text:a)"),
        ("x in [1, 2.5, true, null]", "call:@in(name:x list(constant constant constant constant))"),
        ("{'a': x}", "map(text:a name:x)"),
        (f"x == '{'a' * 300}'", f"call:_==_(name:x text:{'a' * 300})"),
    ],
)
def test_each_kind_of_node_is_read(text, expected):
    assert outline(tree_of(text)) == expected


def test_a_macro_is_a_loop_with_its_five_parts_in_order():
    loop = tree_of("x.exists(c, c)")
    result = f"name:{loop.accumulator}"
    assert loop.accumulator
    assert outline(loop) == (
        f"loop:c(name:x constant call:@not_strictly_false(call:!_({result})) "
        f"call:_||_({result} name:c) {result})"
    )
