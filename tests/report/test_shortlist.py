import tracemalloc

from replaygate.report.render.shortlist import Shortlist
from tests.report.samples import finding

KINDS = {
    "clean": [],
    "known": [finding(status="known")],
    "key": [finding()],
    "sql": [finding("sql_not_allowed")],
}


def chosen(kinds, most=100, size=1000, **reserved):
    shortlist = Shortlist(most, size)
    for index, kind in enumerate(kinds.split()):
        shortlist.offer(KINDS[kind], lambda entry=f"{kind}{index}": entry)
    choice = shortlist.choose(**reserved)
    return " ".join(choice.entries), choice.left_out("trace")


def test_what_fits_keeps_its_order():
    assert chosen("clean key known sql") == ("clean0 key1 known2 sql3", [])


def test_a_late_failure_takes_the_room_of_a_pass():
    assert chosen("clean known clean key", most=2) == (
        "known1 key3",
        ["Left out for size: 2 passing traces."],
    )


def test_a_rare_check_is_not_crowded_out():
    entries, (sentence,) = chosen("key key key key sql", most=3)
    assert entries == "key0 key1 sql4"
    assert "2 failing traces" in sentence


def test_limits_are_exact_and_allow_for_what_is_reserved():
    assert chosen("key key key", size=8)[0] == "key0 key1"
    assert chosen("key key key", size=8, reserved_bytes=1)[0] == "key0"
    assert chosen("key key key", most=3, reserved_entries=2)[0] == "key0"


def test_large_entries_do_not_stay_in_memory():
    shortlist = Shortlist(1000, 20_000_000)
    tracemalloc.start()
    for number in range(1000):
        shortlist.offer(KINDS["key"], lambda number=number: str(number).ljust(20_000))
    size = sum(map(len, shortlist.choose().entries))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 20_000_000
    assert peak < size / 4
