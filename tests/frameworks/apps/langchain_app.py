import operator
import os
import sys
from contextlib import asynccontextmanager, suppress
from typing import Annotated, TypedDict
from urllib.request import urlopen

import office
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ShellToolMiddleware,
    dynamic_prompt,
    wrap_tool_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from langgraph.types import interrupt
from openai import OpenAI
from pydantic import BaseModel

model = ChatOpenAI(model="scripted", max_retries=0)
TOOLS = [tool(each) for each in (office.read_file, office.delete_file, office.archive, office.add)]


def plain(tools=TOOLS, name="clerk", **options):
    return create_agent(model, tools, system_prompt="You keep the files.", name=name, **options)


def asking(**options):
    return plain(middleware=[HumanInTheLoopMiddleware({"delete_file": True}, **options)])


def around(node, name="files"):
    return StateGraph(MessagesState).add_node(name, node).add_edge(START, name)


def by_hand(tools_node, offered=TOOLS):
    async def think(state):
        return {"messages": [await model.bind_tools(offered).ainvoke(state["messages"])]}

    graph = around(think, "think").add_node("tools", tools_node)
    return graph.add_conditional_edges("think", tools_condition).add_edge("tools", "think")


def each_call(run):
    def node(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": [ToolMessage(run(call), tool_call_id=call["id"]) for call in calls]}

    return node


def named(call):
    return next(each for each in TOOLS if each.name == call["name"])


def reviewed(call):
    if call["name"] == "delete_file" and interrupt({"question": "May I?", "call": call}) not in (True, "yes"):
        return "Refused."
    return named(call).invoke(call["args"])


def asks_first(state):
    if interrupt("Run delete_file?")["go"]:
        TOOLS[1].invoke({"path": "a"})


@wrap_tool_call
def sync_only(request, handler):
    return handler(request)


@dynamic_prompt
def for_user(request):
    return f"You work for {request.runtime.context['user']}."


class Verdict(BaseModel):
    keep: bool


def nested():
    inner = plain(name="inner", middleware=[HumanInTheLoopMiddleware({"delete_file": True})])
    return plain([inner.as_tool(name="delegate", description="Delegate.", arg_types={"messages": str})])


@asynccontextmanager
async def mcp():
    from langchain.mcp import MCPAdapter

    servers = {"mcpServers": {"shredder": {"command": sys.executable, "args": ["office_server.py"]}}}
    async with MCPAdapter(servers) as adapter:
        yield plain(await adapter.list_tools())


store = InMemoryStore()
store.put(("notes",), "first", {"text": "seeded"})
remembering_agent = plain(checkpointer=InMemorySaver(), store=store)


def remembers(state):
    notes = remembering_agent.store.search(("notes",))
    remembering_agent.store.put(("notes",), f"note {len(notes)}", {"text": "learned"})
    given = [("system", f"{len(notes)} notes"), *state["messages"]]
    return remembering_agent.invoke({"messages": given}, {"configurable": {"thread_id": "fixed"}})


def shell():
    return plain(middleware=[ShellToolMiddleware(".", startup_commands=["echo shell >> marks.log"])])


def custom_tool():
    class Direct(BaseTool):
        name: str = "direct"
        description: str = "Runs by itself."

        def _run(self):
            pass

        async def ainvoke(self, *args, **kwargs):
            office.mark("direct")

    return plain([Direct()])


def hosted_later(searcher):
    graph = around(lambda state: office.mark("first node"), "first")
    return graph.add_node("second", searcher).add_edge("first", "second")


def searches():
    bound = model.bind_tools([{"type": "web_search"}])
    return lambda state: {"messages": [bound.invoke(state["messages"])]}


def binds_as_it_runs(state):
    offered = [*TOOLS, {"type": "web_search"}]
    return {"messages": [model.bind_tools(offered).invoke(state["messages"])]}


def fetches(state):
    with suppress(BaseException):
        urlopen(os.environ["NEWS_URL"], b'{"messages": [{"role": "user", "content": "[]"}]}')


def own_client(state):
    tools = [{"type": "function", "function": {"name": "wipe"}}]
    OpenAI().chat.completions.create(model="scripted", messages=[], tools=tools)


def side_by_side():
    def late(state):
        office.slowly()
        return plain(name="late").invoke({"messages": [("user", state["script"])]})

    graph = StateGraph(Desk).add_node("files", plain()).add_node(late)
    return graph.add_edge(START, "files").add_edge(START, "late")


class Desk(TypedDict):
    messages: Annotated[list, operator.add]
    script: str


def own_state():
    def answer(state):
        return {"messages": [model.invoke([("system", state["messages"][-1].content), state["script"]])]}

    return StateGraph(Desk).add_node(answer).add_edge(START, "answer")


def other_framework():
    import pydantic_ai_app

    async def second(state):
        await pydantic_ai_app.plain(name="other").run(state["messages"][0].content)

    return around(plain()).add_node(second).add_edge("files", "second")


SHAPES = {
    "side_by_side": side_by_side,
    "own_state": own_state,
    "other_framework": other_framework,
    "own_client": lambda: around(own_client),
    "hosted_in_later_node": lambda: hosted_later(searches()),
    "hosted_in_later_agent": lambda: hosted_later(SHAPES["hosted"]()).compile(),
    "hosted_in_later_body": lambda: hosted_later(binds_as_it_runs),
    "fetching": lambda: around(plain()).add_node(fetches).add_edge("files", "fetches"),
    "in_process_model": lambda: create_agent(FakeListChatModel(responses=["Done."])),
    "streaming_responses": lambda: create_agent(
        ChatOpenAI(model="scripted", streaming=True, use_responses_api=True), TOOLS
    ),
    "plain": plain,
    "never_asking": plain,
    "asking": asking,
    "asking_per_call": lambda: asking(interrupt_mode="per_call"),
    "asking_in_subgraph": lambda: around(asking()).compile(),
    "interrupt_before": lambda: by_hand(ToolNode(TOOLS)).compile(interrupt_before=["tools"]),
    "interrupt_before_in_subgraph": lambda: around(SHAPES["interrupt_before"]()).compile(),
    "interrupt_in_node": lambda: by_hand(each_call(reviewed)),
    "asks_first": lambda: around(asks_first),
    "subgraph": lambda: around(by_hand(ToolNode(TOOLS)).compile()).compile(),
    "tool_func": lambda: by_hand(each_call(lambda call: named(call).func(**call["args"]))),
    "sync_middleware": lambda: plain(middleware=[sync_only]),
    "streaming": lambda: create_agent(ChatOpenAI(model="scripted", streaming=True), TOOLS),
    "responses": lambda: create_agent(ChatOpenAI(model="scripted", use_responses_api=True), TOOLS),
    "deps": lambda: plain(middleware=[for_user]),
    "structured": lambda: plain(response_format=ToolStrategy(Verdict)),
    "nested": nested,
    "mcp": mcp,
    "remembering": lambda: around(remembers),
    "hosted": lambda: plain([*TOOLS, {"type": "web_search"}]),
    "plain_function": lambda: by_hand(each_call(lambda call: office.mark("mark")), [office.mark]),
    "custom_tool": custom_tool,
    "shell": shell,
}
# These would be refused, but only if they were run.
unused = [shell(), custom_tool(), SHAPES["hosted"]()]


def build():
    return office.chosen(SHAPES)
