"""Plays a scene with a model, answering its calls from the fixture. No tool is ever run."""

from typing import TYPE_CHECKING

from replaygate.model.trace import Event, Json, Message, Trace
from replaygate.record.replay.case import Performance, Scene
from replaygate.traces import to_row

if TYPE_CHECKING:
    from replaygate.providers.client import ModelClient


async def play_with_model(client: "ModelClient", max_steps: int, scene: Scene) -> Performance:
    """Raises ProviderError."""
    exchange = client.start(scene.events, scene.tools)
    events: list[Event] = []
    results: list[Json] = []
    stopped, made = "max_steps", 0
    for _ in range(max_steps):
        reply = await exchange.next_turn(results)
        if reply.text.strip():
            events.append(Message("assistant", reply.text))
        for call in reply.calls:
            made += 1
            # Providers draw ids at random, which would make every recording differ from the last.
            call.number, call.id, call.result = made, f"c{made}", scene.result_for(call)
            events.append(call)
        results = [call.result for call in reply.calls]
        if not results or None in results:
            stopped = "no_result" if results else "finished"
            break
    return Performance(to_row(Trace("", "", 0, events, ()))["candidate"], stopped)
