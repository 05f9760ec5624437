"""Places spans under their parents, to find each one's conversation and those that repeat another."""

from replaygate.model.trace import Call
from replaygate.traces.spans.span import Span


def by_session(spans: list[Span]) -> dict[str | None, list[Span]]:
    """The spans of each conversation by start time, without those that only repeat another."""
    # An exporter that retries writes a span twice.
    by_id = {(span.trace, span.id or id(span)): span for span in spans}
    children: dict[Span | None, list[Span]] = {}
    for span in by_id.values():
        children.setdefault(by_id.get((span.trace, span.parent or "")), []).append(span)
    sessions = {span.trace: span.session for span in reversed(spans) if span.session and span.trace}
    placed: set[Span] = set()
    # The second list reaches spans whose parents form a loop.
    for root in [*children.get(None, []), *by_id.values()]:
        if root not in placed:
            root.session = root.session or sessions.get(root.trace or "") or root.trace or root.id
            _descend(root, children, placed)
    grouped: dict[str | None, list[Span]] = {}
    for span in sorted(by_id.values(), key=lambda each: each.start):
        grouped.setdefault(span.session, []).append(span)
    return grouped


def _descend(root: Span, children: dict[Span | None, list[Span]], placed: set[Span]) -> None:
    stack: list[tuple[Span, Span | None]] = [(root, None)]
    while stack:
        span, outer = stack.pop()
        placed.add(span)
        if outer is not None and outer.kind == span.kind == "model":
            # Both report one request, so its tokens count once.
            if span.received:
                outer.kind, span.usage = "other", span.usage or outer.usage
            elif outer.usage:
                span.usage = None
        if outer is not None and outer.call and span.call and _is_same_run(outer.call, span.call):
            if outer.call.malformed:
                outer.call = span.call
            outer.failed, outer.server = outer.failed or span.failed, outer.server or span.server
            span.kind, span.call = "other", None
        for child in children.get(span, []):
            if child not in placed:
                child.delegated = span.delegated or span.kind == "tool"
                child.agent = child.agent or span.agent
                # A sub-agent belongs to its caller's conversation, whatever id it gives itself.
                child.session = span.session if child.delegated else child.session or span.session
                stack.append((child, outer if span.kind == "other" else span))


def _is_same_run(outer: Call, inner: Call) -> bool:
    """A framework and the client below it may each write a span for one run."""
    is_alike = outer.malformed or inner.malformed or outer.arguments == inner.arguments
    return outer.name == inner.name and (is_alike or (outer.id is not None and outer.id == inner.id))
