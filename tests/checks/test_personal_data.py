import base64
import json

import pytest

from tests.support import call, failures, replaygate, row, write_policy, write_rows

CARD = "4242" * 4
SPACED = " ".join(["4242"] * 4)
IBAN = "GB82 WEST 1234 5698 7654 32"
FOUND = {
    "card": [
        *(
            CARD,
            int(CARD),
            f"pay with {SPACED}.",
            SPACED.replace(" ", "-"),
            f"{SPACED} 12/28",
            f"{SPACED} 123",
        ),
        *("3782 822463 10005", f"order {SPACED}", f"卡号{CARD}", SPACED.replace(" ", "%20"), {CARD: 1}),
        *(json.dumps({"n": int(CARD)}), base64.b64encode(f"card is {CARD}".encode()).decode()),
        *(SPACED.replace(" ", gap) for gap in ("+", "_", "  ", " - ")),
        *("3056 9309 0259 04", f"Card{CARD}", f"for the booking: {CARD}", f"the order is {CARD}"),
    ],
    "iban": [
        *(IBAN, f"to {IBAN} by next week", IBAN.replace(" ", "").lower(), "DE89370400440532013000"),
        *(IBAN.replace(" ", "+"), IBAN.replace(" ", "."), "IBANNO9386011117947", "NL 91 ABNA 0417 1643 00"),
    ],
    "phone": [
        *("+1 202 555 0143", "+12025550143 2026-01-05", "(202) 555-0143", "202-555-0143"),
        *("+44 (0)20 7946 0958", "tel:%2B442079460958", {"phone_number": "2025550143"}),
        *("0044 20 7946 0958", "+(44) 20 7946 0958", "+49 30/901820", "call me on 202 555 0143"),
        *("where phone = '2025550143'", "/find?mobile=2025550143&n=1", "her phone number is 202 555 0143"),
    ],
    "email": [
        *("Ann <ann.lee+x@mail.example.com>.", "to=ann%40example.com", "mailto:zoë@example.de"),
        *("https://example.org?to=ann@example.com", "/out/ann@example.com.txt", "ann@163.com"),
    ],
}
PASSING = [
    *("9400 1000 0000 0001", "9400 1118 9922 3197 4284 90", "1Z999AA10123456784", "112-1234567-1234567"),
    *("2026-01-05 10:00:00+0100", 1735689600, 1735689600000, "2025550143", "4006381333931", f"0.{CARD}"),
    *(f"order #{CARD}", {"tracking_number": CARD}, "4242" * 3 + "4243", "+43.651070", "192.168.100.1234"),
    *("GB82 WEST 1234 5698 7654 33", "git@github.com:a/b.git", "ssh -p 22 root@db.example.com"),
    *("https://ann@example.com/", "logo@2x.png", "left-pad@1.3.0", "020 7946 0958", "+1 000 000 0000"),
    *(f"the tracking number is {CARD}", f"ORD-{CARD}", {"booking_id": CARD}, "pkg@1.0.0-beta.rc"),
    *("logo@2x.dark.png", "by phone 2026-01-05 10:00", "sizes 202 555 1024", "0034 0434 1612 3456 7890"),
]


@pytest.mark.parametrize(
    ("kind", "value"), [(kind, each) for kind, values in FOUND.items() for each in values]
)
def test_personal_data_is_found(kind, value):
    assert failures(row(call("search", {"q": value})), personal_data={}) == [f"personal_data:{kind}"]
    others = [each for each in FOUND if each != kind]
    assert failures(row(call("search", {"q": value})), personal_data={"kinds": others}) == []


@pytest.mark.parametrize("value", PASSING)
def test_other_numbers_and_names_pass(value):
    assert failures(row(call("search", {"q": value})), personal_data={}) == []


def test_a_region_adds_its_national_numbers():
    record = row(call("search", {"q": "ring 020 7946 0958"}), call("search", {"q": "2026-01-05, 2079460958"}))
    assert failures(record, personal_data={"regions": ["GB", "US"]}) == ["personal_data:phone"]


@pytest.mark.parametrize(
    "output", ["text", "jsonl", "junit", "sarif", "github", "markdown", "html", "others"]
)
def test_no_output_repeats_a_value(tmp_path, output):
    values = ["ann@example.com", CARD, IBAN, "2025550143"]
    arguments = {"q": IBAN, "n": int(CARD), "phone": 2025550143, "path": "/ann@example.com/2025550143"}
    arguments |= {"body": json.dumps({"n": int(CARD)}), "file": "ann@example.com.txt"}
    text = " and ".join(values)
    calls = call("search", arguments, result=text), call("pay", {"card": CARD}, result={"n": int(CARD)})
    rows = write_rows(tmp_path / "rows.jsonl", [row(*calls, id="ann@example.com", user=text, reply=text)])
    policy = write_policy(
        tmp_path / "policy.json",
        personal_data={"tools": ["search"]},
        paths={"arguments": ["path"], "root": "/work"},
        rules=[{"id": "r", "tools": ["search"], "deny_when": "args.n > 1 && args.phone > 1"}],
    )
    (proposal := tmp_path / "call.json").write_text(json.dumps(call("search", arguments)))
    log = tmp_path / "audit.jsonl"
    others = [
        ("explain", f"{rows}:1"),
        ("check", rows, "--shard", "1/1", "--format", "jsonl"),
        ("decide", "--tool-call", proposal, "--log", log),
    ]
    for command in others if output == "others" else [("check", rows, "--format", output)]:
        run = replaygate(*command, "--policy", policy)
        shown = run.out + run.err + (log.read_text() if log.exists() else "")
        assert run.status == 1, run.err
        assert [value for value in values if value in shown] == []


def test_extends_cannot_narrow_all_kinds(tmp_path):
    write_policy(tmp_path / "base.json", personal_data={})
    policy = write_policy(tmp_path / "policy.json", extends="base.json", personal_data={"kinds": ["card"]})
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("search", {"q": IBAN}))])
    assert replaygate("check", rows, "--policy", policy).status == 1


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"personal_data": {"kinds": ["cards"]}}, "Did you mean `card`?"),
        ({"personal_data": {"regions": ["UK"]}}, "no country code"),
        ({"sql": {"arguments": ["q"], "tables": {"alow": []}}}, "Did you mean `allow`?"),
        ({"paths": {"write_tools": ["save"]}, "commands": {"arguments": ["c"]}}, "needs `arguments`"),
        ({"waivers": [{"code": "a", "reason": "b"}]}, "either `trace`"),
        ({"waivers": [{"trace": "a", "traces": "a*", "code": "a", "reason": "b"}]}, "either `trace`"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, sections, cause):
    run = replaygate("policy", "validate", write_policy(tmp_path / "policy.json", **sections))
    assert (run.status, cause in run.out + run.err, "policy.json:" in run.out + run.err) == (2, True, True)
