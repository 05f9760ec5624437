"""It writes its own requests, so that they are the same with every version of the framework."""

import json
import os
from pathlib import Path

import httpx
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

CONFIRM = True
HEADERS = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
PROMPT = Path(__file__).with_name("prompt.md").read_text()


class State(MessagesState):
    history: list


@tool
def renew(book: str) -> str:
    """Renew a loan."""
    raise RuntimeError("the tool's body ran")


def ask(history, stream):
    offered = [{"type": "function", "function": {"name": "renew"}}]
    body = {"model": "model-a", "messages": history, "tools": offered, "stream": stream}
    return httpx.post(URL, json=body, headers=HEADERS)


def think(state):
    history = [
        {"role": "system", "content": PROMPT},
        {"role": "user", "content": state["messages"][-1].content},
    ]
    return {"history": [*history, ask(history, stream=False).json()["choices"][0]["message"]]}


def act(state):
    (call,) = state["history"][-1]["tool_calls"]
    if CONFIRM:
        interrupt("May I run renew?")
    result = renew.invoke(json.loads(call["function"]["arguments"]))
    answer = {"role": "tool", "tool_call_id": call["id"], "content": result}
    assert "[DONE]" in ask([*state["history"], answer], stream=True).text


agent = StateGraph(State).add_sequence([think, act]).add_edge(START, "think").compile()
