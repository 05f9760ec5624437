import random

from replaygate.inspectors.paths import PathGlob, PathGlobs, normalise, normalise_in_full

NAMES = "a b ab abc abd .env .env.local id_rsa k.key root home Users etc é".split()
WILD = "* ** ? a* ab* ab? *b *.key .en* .* id_* k.k* [ab] a[bc] ab[!c] [ a[ ho*".split()
STARTS = ["", "", "/", "/", "~/", "./", "../", "**/", "c:/", "/home/a/", "/root/"]
ROOTS = [(), ("/",), ("/", "home", "a")]


def path(rng, wild):
    names = [rng.choice(WILD if rng.random() < wild else [*NAMES, ".."]) for _ in range(rng.randint(1, 3))]
    return rng.choice(STARTS) + "/".join(names) + rng.choice(["", "", "", "/"])


def without_short_cuts(entry, root):
    glob = PathGlob(entry, root)
    glob._names, glob._longest_piece = set(), ""
    return glob


def test_the_index_finds_the_first_glob_that_matches():
    rng = random.Random(1)
    matched = 0
    for _ in range(250):
        root, entries = rng.choice(ROOTS), [path(rng, 0.3) for _ in range(6)]
        indexed, each = PathGlobs(entries, root), [without_short_cuts(entry, root) for entry in entries]
        for _ in range(20):
            given, expands = normalise(path(rng, 0.3), rng.choice(ROOTS)), rng.random() < 0.5
            expected = next((glob.entry for glob in each if glob.matches(given, expands=expands)), None)
            found = indexed.first_match(given, expands=expands)
            assert (found and found.entry) == expected, (entries, root, given, expands)
            matched += expected is not None
    assert 500 < matched < 4500


def test_a_path_that_is_already_normal_is_only_split():
    rng = random.Random(1)
    pieces = [*"aaab///..-*~: \n\\é", "..", "$HOME", "%USERPROFILE%", "file:", "C:"]
    for _ in range(10_000):
        text, root = "".join(rng.choices(pieces, k=rng.randint(0, 6))), rng.choice(ROOTS)
        assert normalise(text, root) == normalise_in_full(text, root), text
