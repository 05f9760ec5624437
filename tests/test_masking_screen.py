import random

from replaygate import masking
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.secrets.approval import tokens_in

VALUE = "x7Kq" * 4
TEXTS = ["plain words", "", "{", f"password={VALUE}", f"Approval_Token: {VALUE}", f'{{"api_key": "{VALUE}"}}']
KEYS = ["a", "b", "c", "password", "APPROVAL_TOKEN", "apProval_token"]


def part(rng, odds):
    text = rng.choice(TEXTS if rng.random() < odds else TEXTS[:3])
    key = rng.choice(KEYS if rng.random() < odds else KEYS[:3])
    return rng.choice([None, 3, text, text, {key: VALUE}, {"a": [{key: text}]}, [text]])


def test_groups_of_parts_are_screened_as_each_part_would_be():
    rng, scanner = random.Random(1), SecretScanner()
    outcomes = set()
    for _ in range(200):
        parts = [part(rng, 0.03) for _ in range(rng.choice([1, 10, 150]))]
        if rng.random() < 0.5:
            parts.insert(0, "Be helpful. " * 50 + rng.choice(TEXTS))
        suspects, mentions_approval = masking._screened(parts, scanner)
        assert suspects == [each for each in parts if each and masking._is_suspect(each, scanner)]
        assert mentions_approval or not tokens_in([{"": each} for each in parts])
        outcomes.add((bool(suspects), mentions_approval))
    assert outcomes >= {(False, False), (True, False), (True, True)}
