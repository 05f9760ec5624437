import asyncio
import shlex
import sys

import pytest

from tests.traces.reading import read_path, transcript

pytestmark = pytest.mark.slow

SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("orders")

@server.tool()
def lookup(order: str) -> str:
    return f"{order} is paid"

@server.prompt()
def greet(name: str) -> str:
    return f"Hello {name}"

server.run()
"""


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_stdio_session_recorded_with_tee(tmp_path, mode):
    from mcp import Client, StdioServerParameters

    log = tmp_path / "session.jsonl"
    tee = shlex.join(["tee", "-a", str(log)])
    pipeline = f"{tee} | {shlex.join([sys.executable, '-c', SERVER])} | {tee}"

    async def session():
        async with Client(StdioServerParameters(command="sh", args=["-c", pipeline]), mode=mode) as client:
            await client.list_tools()
            await client.get_prompt("greet", {"name": "you"})
            for order in ("A1", "A1", "B2"):
                await client.call_tool("lookup", {"order": order})

    asyncio.run(session())
    (trace,), errors = read_path(log)
    assert (errors, trace.format, [tool.name for tool in trace.tools]) == ([], "mcp", ["lookup"])
    assert [step[:2] for step in transcript(trace)] == [
        ("lookup", {"order": order}) for order in ("A1", "A1", "B2")
    ]
    assert trace.calls[0].result == "A1 is paid"
