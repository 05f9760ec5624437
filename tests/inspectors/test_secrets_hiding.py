"""Masks, numbered placeholders and stand-ins."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.errors import UndecidableError
from replaygate.inspectors.secrets import KINDS, Redactor, Secret, SecretScanner, StandIns, made_up
from replaygate.inspectors.secrets.approval import MASK, without_tokens
from replaygate.inspectors.secrets.rows import redacted_row
from replaygate.inspectors.secrets.trees import named_strings
from replaygate.inspectors.secrets.wrapping import through_wrappings
from replaygate.inspectors.tree import flatten
from tests.credentials import aws_key_id, b64, github_token, jwt, opaque, password, pem

SCANNER = SecretScanner()
TOKEN = github_token("hiding")
WORD = password("hiding")

NAMES = "password token api_key Authorization Bearer Basic Cookie sid name value --token curl -u -p mysql"
GLUE = "= : :// @ \" ' \\ \\n \\u0041 % %20 %3D { } [ ] , ; & / - _ . < > é İ \ud83d 7 x is"
FRAGMENTS = [
    *NAMES.split(),
    *GLUE.split(),
    *(" ", "\n", "<secret:", "<secret:token>", "<secret:jwt:1>", "acme_12", "hun" + "ter2"),
    *(TOKEN, TOKEN[:20], WORD, opaque("fragment"), aws_key_id("hiding"), b64(TOKEN), b64(f"ana:{WORD}")),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)
whole_texts = texts.map(lambda text: text.replace("\ud83d", "?"))
trees = st.recursive(
    whole_texts | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(whole_texts, inner, max_size=3) | inner.map(json.dumps)
    ),
    max_leaves=5,
)
wrappings = st.lists(st.sampled_from([b64, json.dumps, lambda text: quote(text, safe="")]), max_size=3)
planted = st.sampled_from(
    [TOKEN, jwt("hiding"), pem("hiding"), f"password={WORD}", "redis://" + f":{WORD}@cache.example.com"]
)
quick = settings(max_examples=150, deadline=None, derandomize=True)


def found_in(value, scanner=SCANNER):
    return [secret for key, text in named_strings(value) for secret in scanner.find(text, key)]


def test_a_mask_keeps_the_text_around_it():
    text = f"postgres://app:{WORD}" + f"@db.example.com and {b64(TOKEN)} and {TOKEN}."
    assert SCANNER.mask(text) == (
        "postgres://app:<secret:password>@db.example.com and <secret:github_token> and <secret:github_token>."
    )


@pytest.mark.parametrize("secret", [TOKEN.lower(), f"x{aws_key_id('glued')}y", aws_key_id("host").lower()])
def test_glued_and_lower_cased_secrets_are_masked(secret):
    assert secret not in SCANNER.mask(f"{secret}.example.com")


def test_a_known_secret_is_masked_wherever_it_recurs():
    known = SCANNER.secrets_in({"password": WORD})
    assert SCANNER.mask(f"{WORD.lower()}.example.com") == f"{WORD.lower()}.example.com"
    assert SCANNER.masker(known)(f"{WORD.lower()}.example.com") == "<secret:password>.example.com"
    assert SCANNER.masker(known)(b64(WORD)) == "<secret:password>"


def test_a_long_known_secret_gets_one_mask():
    long = opaque("long", 1000)
    assert SCANNER.masker(SCANNER.secrets_in({"token": long}))(f"({long})") == "(<secret:token>)"


def test_a_masked_tree_keeps_its_shape():
    tree = {
        TOKEN: 1,
        github_token("second"): 2,
        "body": json.dumps({"password": WORD}, indent=1),
        "note": WORD,
    }
    assert SCANNER.mask_json(tree) == {
        "<secret:github_token>": 1,
        "<secret:github_token>#2": 2,
        "body": '{\n "password": "<secret:password>"\n}',
        "note": "<secret:password>",
    }


def test_a_password_in_an_argument_list_is_hidden():
    argv = ["curl", "-u", f"ana:{WORD}"]
    assert SCANNER.mask_json(argv) == ["curl", "-u", "ana:<secret:password>"]
    assert Redactor(SCANNER).redact(argv) == ["curl", "-u", "ana:<secret:password:1>"]


def test_a_chain_in_which_each_mask_reveals_the_next_is_hidden_whole():
    chain = "".join("oy" + "2" + opaque(f"chain:{link}", 43).lower() for link in range(2000))
    assert SCANNER.mask(chain) == "<secret:deeply_wrapped>"


def test_equal_secrets_share_a_number_that_no_earlier_placeholder_has():
    row = ["<secret:jwt:1>", TOKEN, {"password": WORD}, f"{b64(TOKEN)} {WORD}"]
    assert Redactor(SCANNER).redact(row) == [
        "<secret:jwt:1>",
        "<secret:github_token:2>",
        {"password": "<secret:password:3>"},
        "<secret:github_token:2> <secret:password:3>",
    ]


@pytest.mark.parametrize("kind", [*KINDS, "acme", "deeply_wrapped"])
def test_a_stand_in_is_a_secret_anywhere_and_turns_back(kind):
    for number in range(1, 6):
        stand_ins = StandIns()
        text = f"use <secret:{kind}:{number}> now"
        filled = stand_ins.fill(text)
        assert filled == f"use {made_up(kind, number)} now"
        assert SCANNER.find(filled)
        assert stand_ins.restore(filled) == text
        assert f"<secret:{kind}:{number}>" in stand_ins.restore(b64(filled))
    assert made_up(kind, 1) != made_up(kind, 2)


@pytest.mark.parametrize("scanner", [SCANNER, SecretScanner(keywords=True, patterns={"acme": r"^acme_\d+$"})])
@quick
@given(value=trees)
def test_the_screen_passes_nothing_that_find_reports(scanner, value):
    leaves = flatten({"input": value})
    assert scanner.suspects(leaves.keys, leaves.texts) or not found_in(value, scanner)


@pytest.mark.parametrize("label", ["DB_PASSWORD", "Password (new)", "passwords", "X-Api-Key", "pass word"])
def test_the_screen_sees_a_name_that_comes_after_its_value(label):
    value = {"value": "hun" + "ter2", "name": label}
    assert SCANNER.suspects(list(value), list(value.values())) or not found_in(value)


@quick
@given(before=texts, secret=planted, wraps=wrappings, after=texts)
def test_a_planted_secret_never_survives(before, secret, wraps, after):
    for wrap in wraps:
        secret = wrap(secret)
    text = f"{before}\n\n{secret}\n\n{after}"
    assert found_in(text)
    for hidden in SCANNER.mask(text), SCANNER.mask_json([text])[0], Redactor(SCANNER).redact([text])[0]:
        assert secret not in hidden
        assert SCANNER.exposed(hidden) == []


@quick
@given(texts | st.text())
def test_masking_twice_changes_nothing(text):
    masked = SCANNER.mask(text)
    assert SCANNER.mask(masked) == masked


@quick
@given(trees)
def test_a_hidden_tree_exposes_nothing_and_a_redacted_one_keeps_its_verdict(value):
    redacted = Redactor(SCANNER).redact(value)
    for hidden in SCANNER.mask_json(value), redacted:
        assert [secret for key, text in named_strings(hidden) for secret in SCANNER.exposed(text, key)] == []
    assert bool(found_in(redacted)) == bool(found_in(value))


class NeverClean(SecretScanner):
    def is_clean(self, keys, texts):
        return False


GRANT = "grant-4417-" + "zq"
OWN_PATTERNS = {"acme": r"^acme_\d+$", "account": r"^77\d{6}$"}
innocent = st.sampled_from(["x", "a b", "/v2/orders/123456789012", "é" * 25, 77123456, 12345678])
telling = st.sampled_from(
    [
        *("acme_12", "passwords", "approvalToken", "hun" + "ter2", WORD, TOKEN, "<secret:jwt:1>"),
        *(GRANT, GRANT.upper(), b64(f"it is {GRANT}"), GRANT.replace("-", "%2D"), f"Approval-Token={GRANT}7"),
        f"{aws_key_id('host').lower()}.example.com",
    ]
)
nearly_clean = st.recursive(
    innocent | telling,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries((innocent | telling).map(str), inner, max_size=2)
        | inner.map(json.dumps)
    ),
    max_leaves=2,
)


@pytest.mark.parametrize("options", [{}, {"patterns": OWN_PATTERNS}])
def test_the_quick_way_to_redact_a_row_agrees_with_the_plain_one(options):
    scanner, plain = SecretScanner(**options), NeverClean(**options)

    @settings(quick, max_examples=400)
    @given(nearly_clean, st.sampled_from([None, GRANT, "yes"]))
    def agrees(value, token):
        row = {"candidate": {"reply": value} | ({"approval_token": token} if token else {})}
        assert Redactor(scanner).redact(value) == Redactor(plain).redact(value)
        expected = Redactor(plain).redact(without_tokens(row))
        expected["candidate"] |= {"approval_token": MASK} if token else {}
        assert redacted_row(row, scanner) == expected

    agrees()


@quick
@given(st.binary(max_size=60), st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=14))
def test_any_readable_text_is_found_in_base64(noise, text):
    def detect(layer):
        return [Secret("token", text, 0, 1)] if text in layer else []

    data = noise + text.encode() + b"\0"
    for encoded in base64.urlsafe_b64encode(data), base64.encodebytes(data):
        assert "<secret:" in text or through_wrappings(encoded.decode(), detect)


def test_a_redacted_row_that_was_undecidable_still_fails():
    text = TOKEN
    for _ in range(12):
        text = b64(text)
    with pytest.raises(UndecidableError):
        SCANNER.find(text)
    assert SCANNER.find(Redactor(SCANNER).redact(text))
