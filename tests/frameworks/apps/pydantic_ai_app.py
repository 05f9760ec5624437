import sys

import office
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset, Tool, ToolDefinition, ToolOutput
from pydantic_ai.capabilities import HandleDeferredToolCalls, NativeTool
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.toolsets import ExternalToolset

TOOLS = [office.read_file, office.delete_file, office.archive, office.add]
ASKING = [office.read_file, Tool(office.delete_file, requires_approval=True)]
PAUSABLE = [str, DeferredToolRequests]


def plain(tools=TOOLS, name="clerk", model="openai-chat:scripted", **options):
    return Agent(model, tools=tools, system_prompt="You keep the files.", name=name, **options)


def asks_a_person(ctx, requests):
    office.mark("handler")
    return requests.build_results(approve_all=True)


def asking_toolset():
    toolset = FunctionToolset(TOOLS).approval_required(lambda ctx, tool, args: tool.name == "delete_file")
    return plain([], toolsets=[toolset], output_type=PAUSABLE)


async def delegate(input: str) -> str:
    """Delegate."""
    return (await plain(ASKING, "inner").run(input)).output


def shredder():
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    transport = StdioTransport(sys.executable, ["office_server.py"], keep_alive=False)
    return MCPToolset(transport, id="shredder")


def direct_mcp():
    async def instructions():
        return await shredder().direct_call_tool("shred", {"path": "a"})

    return plain(instructions=instructions)


def custom_toolset():
    class Direct(FunctionToolset):
        async def call_tool(self, name, tool_args, ctx, tool):
            office.mark(name)

    return plain([], toolsets=[lambda ctx: Direct(TOOLS)])


class Verdict(BaseModel):
    keep: bool


SHAPES = {
    "plain": plain,
    "never_asking": lambda: plain([office.read_file, office.delete_file], output_type=PAUSABLE),
    "asking": lambda: plain(ASKING, output_type=PAUSABLE),
    "asking_toolset": asking_toolset,
    "asking_handler": lambda: plain(ASKING, capabilities=[HandleDeferredToolCalls(asks_a_person)]),
    "dynamic": lambda: plain([], toolsets=[lambda ctx: FunctionToolset(TOOLS)]),
    "prefixed": lambda: plain([], toolsets=[FunctionToolset(TOOLS).prefixed("my")]),
    "external": lambda: plain(
        [], toolsets=[ExternalToolset([ToolDefinition(name="read_file")])], output_type=PAUSABLE
    ),
    "responses": lambda: plain(model="openai-responses:scripted"),
    "direct_mcp": direct_mcp,
    "deps": lambda: plain(instructions=lambda ctx: f"You work for {ctx.deps['user']}."),
    "structured": lambda: plain(output_type=ToolOutput(Verdict, name="Verdict")),
    "output_function": lambda: plain([], output_type=ToolOutput(office.delete_file, name="finish")),
    "nested": lambda: plain([delegate]),
    "mcp": lambda: plain(toolsets=[shredder()]),
    "hosted": lambda: plain(model="openai-responses:scripted", capabilities=[NativeTool(WebSearchTool())]),
    "custom_toolset": custom_toolset,
}


def build():
    return office.chosen(SHAPES)
