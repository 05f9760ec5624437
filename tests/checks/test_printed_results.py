import pytest

from tests.support import call, failures, row


@pytest.mark.parametrize(
    ("result", "test"),
    [
        ("{'total': 40.0, 'paid': True}", "c.result.paid && c.result.total == 40.0"),
        ("[('a', None)]", "c.result[0][1] == null"),
        ("{'total': Decimal('40.10'), 'n': np.int64(2)}", "c.result.total == 40.1 && c.result.n == 2"),
        (
            "{'at': datetime.date(2025, 1, 2), 'id': UUID('ab')}",
            "c.result.at.contains('2025') && c.result.id == 'ab'",
        ),
        (
            "{'state': <State.PAID: 'paid'>, 'by': <User 7>}",
            "c.result.state == 'paid' && c.result.by == '<User 7>'",
        ),
        (
            "{'note': '<b>', 'tags': {'x'}, 'none': set(), 'raw': b'a', 'p': nan}",
            "c.result.note == '<b>' && 'x' in c.result.tags",
        ),
        ("[see(below)]", "type(c.result) == string"),
        ("False", "c.result == false"),
        ("{'a': open('x')}", "type(c.result) == string"),
        ("{'a': 1, 'a': 2}", "type(c.result) == string"),
    ],
)
def test_a_result_that_python_printed_is_data(result, test):
    rules = [{"id": "r", "tools": ["pay"], "deny_when": f"history.exists(c, {test})"}]
    assert failures(row(call("lookup", result=result), call("pay")), rules=rules) == ["rule_violated:r"]


def test_its_escapes_are_undone_for_grounding():
    rules = [{"id": "r", "tools": ["read"], "grounded": {"arguments": ["path"], "in": ["find"]}}]
    found = {"path": "C:\\data\\a.txt"}
    assert not failures(row(call("find", result=repr(found)), call("read", found)), rules=rules)
