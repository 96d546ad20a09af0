import subprocess
import sys

import pytest

from support.shelf import SHOP


@pytest.mark.parametrize("size", [1, 3, 5])
def test_speaks_for_a_prompt_plainly_about_a_note(shelf, size):
    pool, *_ = shelf.stock(dict(list(SHOP.items())[:size]))
    shelf.sync()
    assert shelf.sure("the pool is leaking connections again, can you take a look?") == [pool]


@pytest.mark.parametrize(
    "prompt", ["yes", "continue", "ok thanks", "yes please go ahead", "", "add a test for the parser", "login"]
)
def test_is_silent_otherwise(hybrid, prompt):
    hybrid.stock()
    hybrid.add("ok thanks, yes please go ahead and continue")
    hybrid.sync()
    assert hybrid.sure(prompt) == []


def test_a_few_shared_words_in_a_long_prompt_are_chance(hybrid):
    hybrid.stock()
    hybrid.sync()
    assert hybrid.sure("pool connections leak")
    assert hybrid.sure("pool connections leak " + " ".join(f"topic{number}" for number in range(40))) == []


def test_gives_the_newest_few_and_none_that_is_gone(hybrid):
    keys = [hybrid.add("Retry queue backoff doubles") for _ in range(5)]
    hybrid.stock()
    hybrid.sync()
    del hybrid.notes[keys.pop()]
    assert hybrid.sure("retry queue backoff", limit=2) == [keys[-1], keys[-2]]


def test_never_builds_an_index(hybrid):
    hybrid.stock()
    assert hybrid.sure("pool connections leak") == []
    assert not hybrid.folder.exists()


def test_imports_nothing_slow(hybrid):
    hybrid.stock()
    hybrid.sync()
    script = f"""
import sys
from dotmem.cache.index.document import Document
from dotmem.cache.index.sure import sure_matches
assert sure_matches(sys.argv[1], "pool connections leak", lambda keys: [{hybrid.notes[1]!r}])
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script, hybrid.folder], text=True).split()
    assert not {"numpy", "whoosh", "filelock", "model2vec", "model2vec_rs", "dataclasses"} & set(modules)
