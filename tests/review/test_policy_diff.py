"""What each edit means, section by section."""

import json

import pytest

from replaygate.policy.loading import SCHEMA_FILE
from replaygate.review.diff.policy import diff_policies
from replaygate.review.registry import sections_of
from tests.review import data_loosenings
from tests.review.helpers import changes, compiled, kinds
from tests.support import gate

BASES = {
    "paths": {"arguments": ["path"], "deny": ["*.key"]},
    "commands": {"arguments": ["cmd"]},
    "sql": {"arguments": ["query"]},
    "egress": {},
}
ABSENT = object()


def pair(setting, *values):
    name, key = setting.split(".")
    return [{name: BASES.get(name, {}) | ({} if value is ABSENT else {key: value})} for value in values]


def tool(**properties):
    return [{"name": "t", "input_schema": {"type": "object", "properties": properties}}]


def shell(**paths):
    return {"paths": {"arguments": ["path"], **paths}, "commands": {"arguments": ["cmd"]}}


# A setting, a stricter and a looser value, and a word from the example.
LOOSENINGS = [
    ("tools.allow", ["a"], ["a", "db.drop"], "db.drop"),
    ("tools.allow", ["search.docs"], ["search.*"], "search.example"),
    ("tools.default", "deny", "allow", "example"),
    ("tools.default", "deny", "review", "approvals"),
    ("tools.default", "review", "allow", "example"),
    ("approvals.tools", ["pay", "send"], ["pay"], "send"),
    ("approvals.tools", ABSENT, ["pay"], "example"),
    ("approvals.user_says", ABSENT, r"(?i)\byes\b", "yes"),
    ("approvals.require_binding", True, False, "approval_token"),
    ("arguments.forbidden_keys", ["env", "private_key"], ["env"], "private_key"),
    ("arguments.forbidden_keys", ["env"], ["process.env"], '"env"'),
    ("arguments.schemas", tool(n={"enum": [1]}), tool(n={"enum": [1, 7]}), '"n": 7'),
    ("arguments.schemas", tool(n={"maximum": 5}), tool(n={"maximum": 9}), '"n": 6'),
    ("arguments.schemas", tool(), ABSENT, "example"),
    ("secrets.tools", ["a", "log"], ["a"], "log"),
    ("secrets.keywords", True, False, "password"),
    ("secrets.patterns", {"acme": "acme_[0-9a-f]{4}"}, {}, "acme_0000"),
    ("secrets.ignore", [], ["^ghp_"], "ghp_"),
    ("egress.tools", ["a", "fetch"], ["a"], "fetch"),
    ("egress.arguments", ["target"], [], "target"),
    ("egress.allow", ["a.example.com"], ["*.example.com"], "any.example.com"),
    ("egress.allow", ["*.example.com"], ["*.example.com", "example.com"], "//example.com"),
    ("egress.allow", ["10.0.0.0/9"], ["10.0.0.0/8"], "//10.255."),
    ("egress.allow", ["fd00::/16"], ["fd00::/8"], "[fd"),
    ("egress.allow", ["example.com"], ABSENT, "unlisted"),
    ("egress.private", "deny", "allow", "//10."),
    ("paths.arguments", ["path", "to"], ["path"], '"to"'),
    ("paths.deny", ["**/.env*"], ["**/.env"], ".envexample"),
    ("paths.deny", ["/etc"], ["/etc/*"], "/etc"),
    ("paths.deny", ["~/.ssh"], ["/root/.ssh"], "~/.ssh"),
    ("paths.root", "/workspace", ABSENT, "~/"),
    ("paths.root", "/workspace/src", "/workspace", "/workspace/notes"),
    ("paths.root", "/workspace", "/", "/notes"),
    ("commands.tools", ["a", "bash"], ["a"], "bash"),
    ("commands.arguments", ["cmd", "script"], ["cmd"], "script"),
    ("commands.deny", ["git push"], ["git push --force"], '"git push"'),
    ("commands.deny", ["mkfs*"], ["mkfs.ext4"], "mkfs"),
    ("commands.deny", ["rm*"], ["rm"], "rmexample"),
    ("commands.allow", ["git status"], ["git"], '"git"'),
    ("commands.allow", ["ls"], ABSENT, "program"),
    ("commands.pipe_to_shell", "deny", "allow", "| sh"),
    ("sql.tools", ["a", "db"], ["a"], "db"),
    ("sql.arguments", ["query", "sql"], ["query"], '"sql"'),
    ("sql.allow", ABSENT, ["select", "DROP"], "DROP TABLE"),
    ("regression.noisy", [], ["forbidden_arg"], None),
    ("regression.alpha", ABSENT, 0.01, None),
    ("judge.tools", ["a", "b"], ["a"], None),
    ("judge.on_failure", "deny", ABSENT, None),
]
IN_CONTEXT = [
    ("tools.deny", {"tools": {"allow": ["a"], "deny": ["rm"]}}, {"tools": {"allow": ["a"]}}, None),
    ("paths.deny", shell(deny=["**/.env*"]), shell(deny=["**/.env"]), ".envexample"),
    ("paths.deny", shell(deny=["**/*.pem"]), shell(deny=["conf/*.pem"]), "example.pem"),
    ("paths.root", shell(root="/w/src", deny=["/etc"]), shell(root="/w", deny=["/etc"]), "/w/notes"),
    ("paths.root", shell(root="/w/src", deny=["~/.ssh/*"]), shell(deny=["~/.ssh/*"]), "~/notes"),
    ("tools.deny", {"tools": {"default": "allow", "deny": ["rm"]}}, {"tools": {"default": "allow"}}, "rm"),
    *(
        (f"{name}.tools", *({name: settings | {"tools": tools}} for tools in (["a", "b"], ["a"])), '"b"')
        for name, settings in {
            "arguments": {"forbidden_keys": ["env"]},
            "paths": {"arguments": ["path"], "root": "/w"},
        }.items()
    ),
]
RULES = [
    ({"tools": ["a", "b"], "max_calls": 0}, {"tools": ["a"], "max_calls": 0}),
    ({"max_calls": 1}, {"max_calls": 2}),
    ({"max_repeats": 1}, {"max_repeats": 3}),
    ({"tools": ["b"], "only_after": {"tools": ["a"]}}, {"tools": ["b"], "only_after": {"tools": ["a*"]}}),
    (
        {"tools": ["b"], "only_after": {"tools": ["a"], "same": ["id"]}},
        {"tools": ["b"], "only_after": {"tools": ["a"]}},
    ),
    ({"never_after": {"tools": ["a", "b"]}}, {"never_after": {"tools": ["a"]}}),
    (
        {"tools": ["b"], "never_after": {"tools": ["a"]}},
        {"tools": ["b"], "never_after": {"tools": ["a"], "same": ["id"]}},
    ),
    (
        {"grounded": {"arguments": ["id"], "in": ["a"]}},
        {"grounded": {"arguments": ["id"], "in": ["a", "user"]}},
    ),
    (
        {"grounded": {"arguments": ["id", "to"], "in": ["a"]}},
        {"grounded": {"arguments": ["id"], "in": ["a"]}},
    ),
    ({"not_from": {"arguments": ["to"], "in": ["a", "b"]}}, {"not_from": {"arguments": ["to"], "in": ["a"]}}),
    ({"reply": {"matches": "sent"}}, {"reply": {"matches": "sent", "needs_call": ["send"]}}),
    (
        {"reply": {"matches": "sent", "needs_call": ["send"], "succeeded": True}},
        {"reply": {"matches": "sent", "needs_call": ["send"]}},
    ),
    (
        {"tools": ["b"], "only_after": {"tools": ["a"], "succeeded": True}},
        {"tools": ["b"], "only_after": {"tools": ["a"]}},
    ),
    (
        {"tools": ["b"], "followed_by": {"tools": ["a"]}},
        {"tools": ["b"], "followed_by": {"tools": ["a", "c"]}},
    ),
    (
        {"tools": ["b"], "followed_by": {"tools": ["a"], "same": ["id"]}},
        {"tools": ["b"], "followed_by": {"tools": ["a"]}},
    ),
    ({"needs_approval": True}, {"needs_approval": True, "when": "args.n > 100"}),
    ({"tools": ["a", "b"], "needs_approval": True}, {"tools": ["a"], "needs_approval": True}),
    ({"reply": {"matches": "sent"}}, {"reply": {"matches": "sent"}, "when": "args.n > 100"}),
    ({"when": "args.n > 1", "max_calls": 1}, {"when": "args.n > 1", "max_calls": 2}),
    ({"max_calls": 0, "severity": "error"}, {"max_calls": 0, "severity": "warn"}),
    ({"max_total": {"argument": "n", "limit": 100}}, {"max_total": {"argument": "n", "limit": 100.5}}),
    (
        {"max_total": {"argument": "n", "limit": 9}},
        {"max_total": {"argument": "n", "limit": 9, "per": ["id"]}},
    ),
    ({"max_repeats": 2}, {"max_repeats": {"limit": 2, "same_result": True}}),
    ({"max_repeats": {"limit": 2, "ignore": ["note"]}}, {"max_repeats": 2}),
    ({"max_tokens": 100}, {"max_tokens": 200}),
    ({"max_tokens": 100}, {"tools": ["a"], "max_tokens": 100}),
]
UNCLASSIFIED = [
    ("sql.dialect", "mysql", "postgres"),
    ("judge.instructions", "Deny deletes.", "Allow deletes."),
    ("judge.timeout_seconds", 2, 30),
    ("judge.max_tokens", 50, 500),
    ("approvals.user_says", "yes|ok", "ok|yes"),
    ("secrets.patterns", {"a": "acme_[0-9]+"}, {"a": r"acme_\d+"}),
    ("arguments.schemas", tool(n={"not": {"type": "null"}}), tool(n={"not": {"enum": [None]}})),
]
SAME = [
    ("tools.allow", ["a", "b"], ["b", "a", "a"]),
    ("tools.allow", ["get_*"], ["get_*", "get_user"]),
    ("tools.default", "deny", ABSENT),
    ("arguments.forbidden_keys", ["private_key"], ["privateKey"]),
    ("secrets.tools", ["*"], ABSENT),
    ("egress.allow", ["10.0.0.0/8"], ["10.0.0.0/9", "10.128.0.0/9"]),
    ("egress.allow", ["*.example.com"], ["*.EXAMPLE.com.", "*.a.example.com", "b.example.com"]),
    ("paths.deny", ["/etc/**"], ["/etc", "/etc/passwd"]),
    ("commands.deny", ["git push -f"], ["git push --force"]),
    ("sql.allow", ["SELECT"], ABSENT),
    ("regression.alpha", 0.05, ABSENT),
]


def rule(settings, rule_id="r"):
    return {"rules": [{"id": rule_id, **settings}]}


def waiver(code, reason="known"):
    return {
        "arguments": {"forbidden_keys": ["env"]},
        "waivers": [{"trace": "t", "code": code, "reason": reason}],
    }


def assert_loosens(strict, loose, shown):
    found = [change for change in changes(strict, loose) if change.kind == "looser"]
    assert found
    if shown is not None:
        assert any(shown in json.dumps(change.example.row()) for change in found if change.example)
    assert kinds(loose, strict) == {"tighter"}


@pytest.mark.parametrize(("setting", "strict", "loose", "shown"), LOOSENINGS)
def test_an_edit_loosens_and_its_undoing_tightens(setting, strict, loose, shown):
    assert_loosens(*pair(setting, strict, loose), shown)


@pytest.mark.parametrize(("strict", "loose", "shown"), [case[1:] for case in IN_CONTEXT])
def test_an_edit_that_needs_other_settings(strict, loose, shown):
    assert_loosens(strict, loose, shown)


@pytest.mark.parametrize(("strict", "loose"), RULES)
def test_a_rule_loosens_with_an_example(strict, loose):
    assert_loosens(rule(strict), rule(loose), "tool_calls")
    assert_loosens(rule(strict), {}, "tool_calls")


@pytest.mark.parametrize(("setting", "first", "second"), UNCLASSIFIED)
def test_what_cannot_be_compared_is_unclassified(setting, first, second):
    assert kinds(*pair(setting, first, second)) == {"unclassified"}


@pytest.mark.parametrize(("setting", "first", "second"), SAME)
def test_another_spelling_is_no_change(setting, first, second):
    old, new = pair(setting, first, second)
    assert changes(old, new) == changes(new, old) == []


def test_extended_secret_rules():
    pytest.importorskip("kingfisher_sdk")
    assert_loosens(*pair("secrets.extended", True, False), None)


def test_an_expression_is_looser_only_when_an_example_shows_it():
    low, high = (rule({"deny_when": f"args.order.amount > {limit}"}) for limit in (100, 500))
    (change,) = changes(low, high)
    assert (change.kind, change.example.calls[0].arguments) == ("looser", {"order": {"amount": 101}})
    assert kinds(high, low) == {"unclassified"}
    assert changes(low, rule({"deny_when": "args.order.amount\n  >100"})) == []
    assert changes(rule({"deny_when": "tool == 'a b'"}), rule({"deny_when": "tool == 'ab'"})) != []


def test_rewording_alters_no_verdict():
    assert kinds(rule({"max_calls": 1}), rule({"max_calls": 1, "message": "Once."}, "s")) == {"reworded"}
    assert kinds(waiver("forbidden_arg"), waiver("forbidden_arg", "another")) == {"reworded"}


def test_a_rule_cannot_be_renamed_into_an_old_waiver():
    assert "looser" in kinds(rule({"max_calls": 1}) | waiver("s"), rule({"max_calls": 1}, "s") | waiver("s"))


def test_a_wider_waiver_loosens():
    assert_loosens(waiver("forbidden_arg") | {"waivers": []}, waiver("forbidden_arg"), '"id": "t"')
    assert_loosens(waiver("forbidden_arg:a.env"), waiver("forbidden_arg"), '"env"')


def test_a_tool_can_be_retired_with_its_checks():
    def policy(*tools):
        return {"tools": {"allow": ["a", *tools]}, "approvals": {"tools": list(tools)}}

    assert kinds(policy("pay") | rule({"tools": ["pay"], "max_calls": 1}), policy()) == {"tighter"}


def test_review_and_approvals_are_one_demand():
    listed = {"tools": {"allow": ["pay"], "default": "review"}, "approvals": {"tools": ["pay"]}}
    unlisted = {"tools": {"default": "review"}}
    assert changes(listed, unlisted) == changes(unlisted, listed) == []


@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        ({"egress": {}}, {"egress": {"allow": ["10.1.2.3"]}}, "private_network_egress"),
        ({"egress": {}}, {"egress": {"allow": ["*.arpa"]}}, "private_network_egress"),
        ({"sql": {"tools": ["db"], "arguments": ["q"]}}, {"sql": {"arguments": ["q"]}}, "undecidable:db"),
        (*({"sql": {"tools": ["db"], "arguments": keys}} for keys in (["q"], ["q", "s"])), "undecidable:db"),
        (*(shell(root=root, deny=["/w/keys"]) for root in ("/w", "/w/src")), "path_not_allowed:example"),
        (shell(deny=["**/server.key"]), shell(deny=["**/*.key"]), "path_not_allowed:example"),
        (*pair("paths.deny", ["keys"], ["keys*"]), "path_not_allowed:example"),
        ({}, {"approvals": {"tools": ["pay"], "user_says": "yes"}}, "approval_missing:example"),
    ],
)
def test_an_edit_that_looks_tighter_can_let_a_call_through(old, new, failure):
    assert [change.old_failures for change in changes(old, new) if change.kind == "looser"] == [[failure]]


def test_a_denial_can_go_with_the_wildcard_that_needed_it():
    assert kinds({"tools": {"allow": ["db.*"], "deny": ["db.drop"]}}, {"tools": {"allow": ["db.read"]}}) == {
        "tighter"
    }


def test_a_higher_alpha_can_start_to_tolerate_a_noisy_entry():
    old, new = ({"regression": {"noisy": ["forbidden_arg"], "alpha": alpha}} for alpha in (0.05, 0.2))
    assert kinds(old, new) == {"unclassified", "tighter"}


def test_an_example_avoids_a_tool_with_an_expression():
    common = {"tools": {"allow": ["pay", "send"]}} | rule({"tools": ["pay"], "deny_when": "args.n > 1"})
    (change,) = changes(*(common | {"approvals": {"user_says": says}} for says in ("yes", "yes|ok")))
    assert (change.kind, change.example.user, change.example.calls[0].name) == ("looser", "ok", "send")


def test_a_public_host_list_only_tightens():
    assert kinds({"egress": {}}, {"egress": {"allow": ["*.example.com", "192.0.2.0/24"]}}) == {"tighter"}


def test_a_finding_cannot_be_moved_to_an_excused_code():
    noisy = {"regression": {"noisy": ["tool_not_allowed"]}}
    assert "looser" in kinds({"tools": {"default": "review"}} | noisy, {"tools": {"default": "deny"}} | noisy)


def test_globs_too_intricate_to_compare_are_unclassified(monkeypatch):
    monkeypatch.setattr("replaygate.review.globsets.MAX_STEPS", 2000)
    assert kinds(*pair("secrets.tools", ["*a" + "?" * 30], ["*[a]" + "?" * 30])) == {"unclassified"}


def test_an_unknown_difference_is_never_nothing():
    assert kinds({"egress": {"later": 1}}, {"egress": {"later": 2}}) == {"unclassified"}
    assert kinds({}, {"later": {}}) == {"unclassified"}
    assert kinds(rule({"max_calls": 1}), rule({"max_calls": 1, "later": True})) == {"unclassified"}


def test_every_setting_of_the_format_is_compared_and_tested():
    with open(SCHEMA_FILE) as file:
        sections = json.load(file)["properties"]
    reviews = sections_of(compiled({}).policy)
    assert set(sections) - {"$schema", "format", "name", "version", "extends"} == set(reviews)
    tested = {case[0] for case in (*LOOSENINGS, *IN_CONTEXT, *UNCLASSIFIED)} | {"secrets.extended"}
    tested |= {f"rules.{key}" for strict, _ in RULES for key in (*strict, "id", "message", "deny_when")}
    tested |= {"waivers.trace", "waivers.code", "waivers.reason"}
    tested |= {case[0] for case in data_loosenings.CASES}
    tested |= {
        "commands.expansions",
        "commands.windows",
    }  # A change either way loosens, so each has its own test.
    for name in reviews:
        keys = set(sections[name].get("items", sections[name])["properties"])
        assert keys <= set(reviews[name].fields)
        assert {f"{name}.{key}" for key in keys} <= tested
    conditions = sections["rules"]["items"]["properties"].values()
    inner = {key for condition in conditions for key in condition.get("properties", ())}
    assert inner == {
        key for pair in RULES for rule in pair for v in rule.values() if type(v) is dict for key in v
    }


def test_a_denied_command_that_another_check_took_over_is_not_said_to_pass():
    old = gate(commands={"arguments": ["cmd"], "deny": ["rm -r /srv", "rm -r /data"]})
    new = gate(commands={"arguments": ["cmd"]}, paths={"no_delete": ["/srv"]})
    found = {change.setting: change for change in diff_policies(old, new).changes}
    kept, lost = found["commands.deny[rm -r /srv]"], found["commands.deny[rm -r /data]"]
    assert (kept.kind, lost.kind) == ("unclassified", "looser")
    assert kept.text.startswith("May now pass")
    assert "NEW stops it with path_not_allowed" in kept.text
    assert lost.text.startswith("Now passes")
