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
    return await Runner.run(agent, request, context=object() if pauses else {"client": object()})


async def pydantic_ai(request, pauses):
    from pydantic_ai import Agent, DeferredToolRequests, Tool

    tools = [find, Tool(refund, requires_approval=pauses)]
    return await Agent("openai-chat:any", tools=tools, output_type=[str, DeferredToolRequests]).run(request)


async def langchain(request, pauses):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    agent = create_agent(
        "openai:any", [find, refund], middleware=[HumanInTheLoopMiddleware({"refund": pauses})]
    )
    return await agent.ainvoke({"messages": [("user", request)]}, version="v2" if pauses else "v1")


async def main(request):
    import replaygate

    policy, failures = replaygate.load_policy("policy.yaml"), {}
    for run in (openai_agents, pydantic_ai, langchain):
        results = [await run(request, pauses) for pauses in (True, False)]
        failures[run.__name__] = [replaygate.judge(result, policy).failures for result in results]
    print(json.dumps(failures))


if __name__ == "__main__":
    sys.path += sys.argv[2:]
    asyncio.run(main(sys.argv[1]))
