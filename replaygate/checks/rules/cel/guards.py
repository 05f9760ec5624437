"""Finds the tools whose calls can matter to an expression, so that other results are never parsed."""

from replaygate.checks.rules.cel.syntax import Expression


def tools_read(node: Expression) -> set[str] | None:
    """None unless `history` is only ever looped over under a test such as `c.tool == "lookup" && …`."""
    children = node.children
    tools: set[str] | None = set()
    if node.kind == "name" and node.text == "history":
        return None
    if node.kind == "loop" and (children[0].kind, children[0].text) == ("name", "history"):
        tools, children = _tools_that_step(node), children[1:]
    for child in children:
        below = tools_read(child)
        tools = None if tools is None or below is None else tools | below
    return tools


def _tools_that_step(loop: Expression) -> set[str] | None:
    """`exists`, `exists_one` and `filter` leave their accumulator as it is when their test is false."""
    step = loop.children[3]
    if step.kind == "call" and step.text == "_||_":
        unchanged, test = step.children
    elif step.kind == "call" and step.text == "_?_:_":
        test, _, unchanged = step.children
    else:
        return None
    return _tools_that_pass(test, loop.text) if unchanged == Expression("name", loop.accumulator) else None


def _tools_that_pass(test: Expression, variable: str) -> set[str] | None:
    if test.kind != "call":
        return None
    if test.text == "_&&_":
        sides = (_tools_that_pass(side, variable) for side in test.children)
        return next((tools for tools in sides if tools is not None), None)
    if test.text not in ("_==_", "@in"):
        return None
    left, right = test.children
    names = right.children if test.text == "@in" and right.kind == "list" else [right]
    is_tool = left == Expression("field", "tool", [Expression("name", variable)])
    return {name.text for name in names} if is_tool and all(name.kind == "text" for name in names) else None
