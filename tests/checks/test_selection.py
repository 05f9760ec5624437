import json
import random

from replaygate.checks.selection import KeyNames
from replaygate.inspectors.tree import flatten, path_of
from replaygate.model.trace import Call

KEYS = ["cmd", "Cmd", "a.cmd", ".cmd", "body", "other", ""]


def arguments(rng, depth=0):
    def value():
        if depth > 1 or rng.random() < 0.8:
            return rng.choice([None, 1, "a", "{", "[1]", ["a"], {}])
        inner = arguments(rng, depth + 1)
        return rng.choice([inner, [inner], json.dumps(inner), json.dumps(inner)[:-1]])

    return {key: value() for key in rng.sample(KEYS, rng.randint(0, 3))}


def test_named_arguments_are_those_that_a_walk_finds():
    rng, names = random.Random(1), KeyNames(["cmd"])
    calls = [Call("run", arguments(rng)) for _ in range(2000)]
    found = [names.in_call(call, flatten(call.arguments)) for call in calls]
    assert found == [list(names.nodes(call.arguments)) for call in calls]
    at_top = [node for nodes in found for node in nodes if node.depth == 1]
    assert len(at_top) > 500
    assert [node.path for node in at_top] == [path_of([node.step]) for node in at_top]
