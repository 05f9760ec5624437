import random

from replaygate.inspectors.secrets import Secret
from replaygate.inspectors.secrets.known import KnownSecrets


def test_a_few_values_are_found_as_they_are_among_many():
    chance = random.Random(0)
    padding = [Secret("password", f"absent-{number}", 0, 0) for number in range(100)]
    hits = 0
    for _ in range(300):
        values = ["".join(chance.choices("ab", k=chance.randint(6, 8))) for _ in range(3)]
        few = [Secret("password", value, 0, 0) for value in values]
        text = "".join(chance.choices("abAB", k=60))
        found = KnownSecrets(few).find(text)
        assert found == KnownSecrets([*few, *padding]).find(text)
        hits += len(found)
    assert hits > 100
