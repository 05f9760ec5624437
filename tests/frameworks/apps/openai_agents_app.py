import sys

import office
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    LocalShellTool,
    OpenAIResponsesModel,
    OutputGuardrail,
    SQLiteSession,
    WebSearchTool,
    function_tool,
    handoff,
    set_default_openai_api,
)
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI

set_default_openai_api("chat_completions")
session = SQLiteSession("fixed")
server = MCPServerStdio({"command": sys.executable, "args": ["office_server.py"]}, name="shredder")


def plain(name="clerk", needs_approval=False, instructions="You keep the files.", extra=(), **options):
    tools = [function_tool(each) for each in (office.read_file, office.archive, office.add)]
    tools.append(function_tool(office.delete_file, needs_approval=needs_approval))
    return Agent(name=name, model="scripted", instructions=instructions, tools=[*tools, *extra], **options)


async def unless_temporary(context, arguments, call_id):
    return not arguments["path"].endswith(".tmp")


def delegating(**options):
    return plain(extra=[plain("inner", needs_approval=True).as_tool("delegate", "Delegate.", **options)])


def trips(*_):
    return GuardrailFunctionOutput(None, tripwire_triggered=True)


SHAPES = {
    "input_guardrail": lambda: plain(input_guardrails=[InputGuardrail(trips, run_in_parallel=False)]),
    "output_guardrail": lambda: plain(output_guardrails=[OutputGuardrail(trips)]),
    "plain": plain,
    "never_asking": plain,
    "asking": lambda: plain(needs_approval=True),
    "asking_by_rule": lambda: plain(needs_approval=unless_temporary),
    "handoff": lambda: plain(handoffs=[handoff(plain("records"))]),
    "responses": lambda: plain().clone(model=OpenAIResponsesModel("scripted", AsyncOpenAI())),
    "deps": lambda: plain(instructions=lambda run, _: f"You work for {run.context['user']}."),
    "nested": delegating,
    "nested_streaming": lambda: delegating(on_stream=lambda event: None),
    "remembering": lambda: delegating(session=session),
    "mcp": lambda: plain(mcp_servers=[server]),
    "hosted": lambda: plain(handoffs=[handoff(plain("searcher", extra=[WebSearchTool()]))]),
    "shell": lambda: plain(extra=[LocalShellTool(lambda request: office.mark("shell"))]),
}


async def build():
    return office.chosen(SHAPES)
