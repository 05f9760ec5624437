import pytest

from tests.providers.server import Turn
from tests.record.project import fixture
from tests.support import call, failures, row

MUST_FINISH = {"must_finish": True}


@pytest.mark.parametrize(
    ("stopped", "expect", "found"),
    [
        ("no_result", MUST_FINISH, ["replay_incomplete"]),
        ("max_steps", MUST_FINISH, ["replay_incomplete"]),
        ("finished", MUST_FINISH, []),
        ("waiting", MUST_FINISH, []),
        ("no_result", {"must_finish": False}, []),
    ],
)
def test_must_finish_fails_an_early_stop(stopped, expect, found):
    assert failures(row(call("search"), expect=expect) | {"recording": {"stopped": stopped}}) == found


def test_the_tool_that_lacked_a_result_is_named(project, server):
    server.script(Turn(calls=[("search_docs", {}), ("log_event", {})]))
    results = [{"tool": "search.docs", "result": ""}]
    project.fixtures(fixture("a", tool_results=results))
    assert "Add a result for log.event" in project.replay().err
    assert project.check().status == 0
    project.fixtures(fixture("a", expect=MUST_FINISH, tool_results=results))
    assert "(1 reused)" in project.replay("--resume").err
    (found,) = project.check().rows[0]["findings"]
    assert (found["code"], found["tool"]) == ("replay_incomplete", "log.event")
