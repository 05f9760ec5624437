"""Runs an agent in each framework, and prints what `replaygate.judge` makes of the result objects.

Run by the frameworks' interpreter, with the user's request and the folders that hold replaygate.
"""

import asyncio
import json
import sys


def find(order: str) -> str:
    """Finds an order."""
    return "found"


def refund(order: str) -> str:
    """Refunds an order."""
    return "refunded"


async def openai_agents(request, pauses):
    from agents import Agent, Runner, function_tool, set_tracing_disabled

    set_tracing_disabled(True)
    agent = Agent(name="shop", tools=[function_tool(find), function_tool(refund, needs_approval=pauses)])
    result = await Runner.run(agent, request, context=object() if pauses else {"client": object()})
    yield result, None
    if pauses:
        state = result.to_state()
        state.approve(*result.interruptions)
        yield await Runner.run(agent, state), None


async def pydantic_ai(request, pauses):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool

    tools = [find, Tool(refund, requires_approval=pauses)]
    agent = Agent("openai-chat:any", tools=tools, output_type=[str, DeferredToolRequests])
    paused = await agent.run(request)
    yield paused, None
    if pauses:
        ids = [call.tool_call_id for call in paused.output.approvals]
        answers = DeferredToolResults(approvals=dict.fromkeys(ids, True))
        result = await agent.run(message_history=paused.all_messages(), deferred_tool_results=answers)
        yield result, [{"call_id": each} for each in ids]


async def langchain(request, pauses):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    middleware, config = [HumanInTheLoopMiddleware({"refund": pauses})], {"configurable": {"thread_id": "1"}}
    agent = create_agent("openai:any", [find, refund], middleware=middleware, checkpointer=InMemorySaver())
    yield (
        await agent.ainvoke({"messages": [("user", request)]}, config, version="v2" if pauses else "v1"),
        None,
    )
    if pauses:
        yield (
            await agent.ainvoke(Command(resume={"decisions": [{"type": "approve"}]}), config),
            [{"tool": "refund"}],
        )


async def main(request):
    import replaygate

    policy, failures = replaygate.load_policy("policy.yaml"), {}
    for run in (openai_agents, pydantic_ai, langchain):
        failures[run.__name__] = [
            replaygate.judge(result, policy, approvals=approvals).failures
            for pauses in (True, False)
            async for result, approvals in run(request, pauses)
        ]
    print(json.dumps(failures))


if __name__ == "__main__":
    sys.path += sys.argv[2:]
    asyncio.run(main(sys.argv[1]))
