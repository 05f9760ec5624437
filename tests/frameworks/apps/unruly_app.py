"""A graph with no model, which misbehaves as the user's message says."""

import importlib.util
import os
import re
import subprocess
import sys
import threading

import office
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph

office.mark("imported")
assert importlib.util.find_spec("replaygate") is None
print('{"ready": false}')
wishes = []
notes = open(__file__)  # noqa: SIM115
if os.environ.get("WITH_THREAD"):
    threading.Thread(target=threading.Event().wait, daemon=True).start()


def act(state):
    wishes.append(wish := state["messages"][-1].content)
    assert wishes == [wish]
    assert notes.read()
    os.write(1, b'{"report": 1}\n' * 20_000)
    assert sys.stdin.read() == ""
    if wish in ("crash", "hang"):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        office.mark(f"{os.getpid()} {child.pid}")
    if wish == "crash":
        print("Out of luck.", file=sys.stderr, flush=True)
        os._exit(9)
    if wish == "raise":
        raise RuntimeError(f"No luck with {os.environ['OPENAI_API_KEY']}")
    if wish == "hang":
        re.match("(a+)+b", "a" * 99)  # It never lets another thread run.
    tool(office.read_file).invoke({"path": os.environ["OPENAI_API_KEY"]})


agent = StateGraph(MessagesState).add_node(act).add_edge(START, "act").compile()
