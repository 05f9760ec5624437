# ruff: noqa: F811
from pathlib import Path

from tests.providers.server import Turn
from tests.record.diagnose.conftest import branch, fails_when  # noqa: F401
from tests.support import replaygate


def test_ask_model_is_given_the_changes(branch, fails_when, server):
    fails_when(lambda request: True)
    branch.recorded()
    server.script(Turn("The prompt."))
    words = ["--baseline", "git:main:run.jsonl", "--ask-model", "stack.yaml"]
    assert "| The prompt." in replaygate("explain", "run.jsonl", "--policy", "policy.json", *words).out
    assert (
        "prompt.md:4 (the prompt)\n- Be kind.\n+ Be curt."
        in server.requests[-1].body["messages"][-1]["content"]
    )


def test_with_a_baseline_in_a_file_ask_model_is_told_which_parts_changed(branch, fails_when, server):
    Path("run.jsonl").rename("base.jsonl")
    branch.stack(model="model-b")
    fails_when(lambda request: True)
    branch.recorded()
    server.script(Turn("The model."))
    replaygate(
        "explain",
        "run.jsonl",
        "--policy",
        "policy.json",
        "--baseline",
        "base.jsonl",
        "--ask-model",
        "stack.yaml",
    )
    question = server.requests[-1].body["messages"][-1]["content"]
    assert "- model, from model-a to model-b\n- system_prompt\n" in question
