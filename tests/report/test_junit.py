from xml.etree import ElementTree

import pytest

from replaygate.report.formats import junit
from tests.report.samples import MARKUP, STAMP, compared, failing, filled_with, finding, report, verdict


def cases(text):
    return list(ElementTree.fromstring(text.encode()).iter("testcase"))


def test_only_new_findings_fail_a_case():
    verdicts, fields = compared()
    by_name = {case.get("name"): case for case in cases(report("junit", verdicts, **fields))}
    assert list(by_name) == [each.id for each in verdicts]
    failed = [name for name, case in by_name.items() if case.find("failure") is not None]
    assert failed == ["regressed", "vanished"]
    assert "[known] forbidden_arg:env" in by_name["old-fault"].findtext("system-out")
    assert "policy.yaml:7" in by_name["regressed"].findtext("failure")


def test_a_repeated_id_gets_a_name_of_its_own():
    names = [case.get("name") for case in cases(report("junit", [verdict(), verdict(), verdict(finding())]))]
    assert len(set(names)) == 3
    assert names[0] == "t"


def test_markup_adds_no_element():
    found, fields = filled_with(MARKUP)
    _, case = cases(report("junit", [found], **fields))
    assert [element.tag for element in case.iter()] == ["testcase", "failure"]
    assert "</script><img src=x>" in case.get("name")


def test_past_the_limit_failures_stay_and_the_rest_is_counted(monkeypatch):
    monkeypatch.setattr(junit, "MAX_CASES", 4)
    *kept, notice = cases(report("junit", [verdict(id=f"ok{n}") for n in range(5)] + failing(3)))
    assert [case.get("name") for case in kept] == ["ok0", "t0", "t1", "t2"]
    assert "4 passing traces" in notice.find("skipped").get("message")


@pytest.mark.slow
def test_junitparser_counts_what_the_header_says():
    from junitparser import JUnitXml

    verdicts, fields = compared()
    text = report("junit", verdicts, **fields, errors=1, error_messages=["rows.jsonl:9: cut short"])
    (suite,) = JUnitXml.fromstring(text.encode())
    declared = (suite.tests, suite.failures, suite.errors, suite.skipped)
    suite.update_statistics()
    assert declared == (suite.tests, suite.failures, suite.errors, suite.skipped) == (7, 2, 1, 0)
    assert {each.name: each.value for each in suite.properties()}["policy.digest"] == STAMP.digest
