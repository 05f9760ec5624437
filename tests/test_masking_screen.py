import random

from replaygate import masking
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.secrets.approval import tokens_in

VALUE = "x7Kq" * 4
TEXTS = ["plain words", "", "{", f"password={VALUE}", f"Approval_Token: {VALUE}", f'{{"api_key": "{VALUE}"}}']
TEXTS += [rf'{{"\u0061pproval-token": "{VALUE}"}}', f"approvalToken={VALUE}"]
KEYS = ["a", "b", "c", "password", "APPROVAL_TOKEN", "apProval_token"]


def part(rng, odds):
    text = rng.choice(TEXTS if rng.random() < odds else TEXTS[:3])
    key = rng.choice(KEYS if rng.random() < odds else KEYS[:3])
    return rng.choice([None, 3, text, text, {key: VALUE}, {"a": [{key: text}]}, [text]])


def found_in(parts, scanner):
    unnamed = [{"": each} for each in parts]
    return scanner.secrets_in(unnamed), tokens_in(unnamed)


def test_the_screen_drops_no_part_with_a_secret_or_a_token():
    rng, scanner = random.Random(1), SecretScanner()
    outcomes = set()
    for _ in range(200):
        parts = [part(rng, 0.03) for _ in range(rng.choice([1, 10, 150]))]
        if rng.random() < 0.5:
            parts.insert(0, "Be helpful. " * 50 + rng.choice(TEXTS))
        suspects = masking._suspects(parts, scanner)
        secrets, tokens = found_in(parts, scanner)
        assert found_in(suspects, scanner) == (secrets, tokens)
        outcomes.add((bool(suspects), bool(secrets), bool(tokens)))
    assert outcomes >= {(False, False, False), (True, True, False), (True, True, True)}
