import json

from tests.record.project import fixture
from tests.record.test_own_agent import agent


def test_a_turn_with_a_pasted_document_is_sent_whole(project):
    turn = {"role": "user", "content": "<document>We go ahead on Friday.</document>\nRead this."}
    project.fixtures(fixture("a", messages=[turn, {"role": "assistant", "content": "Read."}]))
    agent(project, "print(json.dumps({'reply': json.dumps(asked['messages'])}))")
    assert turn in json.loads(project.recorded()[0]["candidate"]["reply"])
