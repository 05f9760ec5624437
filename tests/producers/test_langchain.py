import asyncio
import json

import pytest

from tests.traces.reading import consents, trace_of, transcript

pytestmark = pytest.mark.slow

REQUEST = {"messages": [{"role": "user", "content": "Refund A1"}]}
TRANSCRIPT = [
    ("user", "Refund A1"),
    ("lookup", {"order": "A1"}, "paid"),
    ("lookup", {"order": "A1"}, "paid"),
    ("refund", {"order": "A1"}, "done"),
    ("assistant", "Refunded."),
]


def lookup(order: str) -> str:
    """Finds an order."""
    return "paid"


def refund(order: str) -> str:
    """Refunds an order."""
    return "done"


@pytest.fixture(autouse=True)
def _no_tracing_service(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")


def agent(**options):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage

    class Model(FakeMessagesListChatModel):
        def bind_tools(self, tools, **_):
            return self

    replies = [
        AIMessage("", tool_calls=[{"id": f"call_{n}", "name": name, "args": arguments}])
        for n, (name, arguments, _) in enumerate(TRANSCRIPT[1:-1])
    ]
    return create_agent(Model(responses=[*replies, AIMessage("Refunded.")]), [lookup, refund], **options)


def plain(value):
    def default(each):
        if hasattr(each, "model_dump"):
            return each.model_dump()
        return {"value": each.value} if hasattr(each, "value") else str(each)

    return json.loads(json.dumps(value, default=default))


def test_messages_in_each_spelling():
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict

    messages = agent().invoke(REQUEST)["messages"]
    for record in (plain(messages), messages_to_dict(messages), dumpd({"messages": messages})):
        trace = trace_of(record)
        assert (trace.format, transcript(trace)) == ("langchain", TRANSCRIPT)


@pytest.mark.parametrize("mode", ["values", "updates"])
def test_graph_stream(mode):
    trace = trace_of(*plain(list(agent().stream(REQUEST, stream_mode=mode))))
    assert transcript(trace) == (TRANSCRIPT if mode == "values" else TRANSCRIPT[1:])


def test_run_tree():
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

    def tree(run):
        return plain(run) | {"child_runs": list(map(tree, run.child_runs))}

    collector = RunCollectorCallbackHandler()
    agent().invoke(REQUEST, {"callbacks": [collector]})
    assert transcript(trace_of(*map(tree, collector.traced_runs))) == TRANSCRIPT


def test_events():
    async def events():
        return [event async for event in agent().astream_events(REQUEST, version="v2")]

    assert transcript(trace_of(*plain(asyncio.run(events())))) == TRANSCRIPT


def test_a_waiting_and_a_rejected_call():
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    guarded = agent(middleware=[HumanInTheLoopMiddleware({"refund": True})], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert consents(trace_of(plain(guarded.invoke(REQUEST, thread)))) == [None, None, "waiting"]
    rejected = guarded.invoke(Command(resume={"decisions": [{"type": "reject"}]}), thread)
    assert consents(trace_of(plain(rejected))) == [None, None, "refused"]


@pytest.mark.parametrize("mode", ["tasks", "debug"])
def test_a_stream_of_tasks_counts_each_call_once(mode):
    assert transcript(trace_of(*plain(list(agent().stream(REQUEST, stream_mode=mode))))) == TRANSCRIPT


@pytest.mark.parametrize(
    ("decision", "order", "consent"),
    [
        ({"type": "edit", "edited_action": {"name": "refund", "args": {"order": "B2"}}}, "B2", None),
        ({"type": "respond", "message": "Done by hand"}, "A1", "refused"),
    ],
)
def test_a_reviewer_s_edit_or_answer(decision, order, consent):
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    graph = agent(middleware=[HumanInTheLoopMiddleware({"refund": True})], checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "t"}}
    inputs = REQUEST, Command(resume={"decisions": [decision]})
    trace = trace_of(
        *plain([part for each in inputs for part in graph.stream(each, config, stream_mode="tasks")])
    )
    seen = [(call.name, call.arguments["order"], call.consent) for call in trace.calls]
    assert seen == [("lookup", "A1", None), ("lookup", "A1", None), ("refund", order, consent)]
