import json
import shlex
from contextlib import suppress

import pytest

from dotmem.agents import hook_commands
from dotmem.cache.index import model_files
from dotmem.cache.index.document import IndexDamagedError
from dotmem.hook import matching
from dotmem.hook.chatter import is_chatter
from dotmem.hook.matching import Cue
from support.embedding import build_model
from support.said import say
from support.shelf import SHOP, Shelf
from support.world import run

ABOUT_THE_POOL = "the pool is leaking connections again, can you take a look?"


class PromptedShelf(Shelf):
    def __init__(self, folder, model_name):
        super().__init__(folder, model_files.prepare(model_name, download=False))
        self.model_name = model_name

    def recall(self, prompt):
        with suppress(IndexDamagedError), matching.opened(str(self.folder), self.model_name, self.fetch) as matcher:
            return [match.key for match in matcher.notes(Cue(prompt).latest)]
        return []


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(build_model(tmp_path_factory.mktemp("model") / "source"))


@pytest.fixture(params=["with a model", "keywords only"])
def shelf(request, tmp_path, model):
    return PromptedShelf(tmp_path / "index", model if request.param == "with a model" else "none")


@pytest.mark.parametrize("size", [1, 3, 5])
def test_speaks_for_a_prompt_plainly_about_a_note(shelf, size):
    pool, *_ = shelf.stock(dict(list(SHOP.items())[:size]))
    shelf.sync()
    assert shelf.recall(ABOUT_THE_POOL) == [pool]


def test_is_silent_otherwise(shelf):
    shelf.stock()
    shelf.add("ok thanks, yes please go ahead and continue")
    shelf.sync()
    for prompt in ("yes please go ahead", "", "add a test for the parser", "login", "is the database up?"):
        assert shelf.recall(prompt) == []


def test_a_few_shared_words_in_a_long_prompt_are_chance(shelf):
    shelf.stock()
    shelf.sync()
    assert shelf.recall("pool connections leak")
    assert shelf.recall("pool connections leak " + " ".join(f"topic{number}" for number in range(40))) == []


def test_meaning_orders_the_matches_as_in_a_search(tmp_path, model):
    shelf = PromptedShelf(tmp_path / "index", model)
    synonym = shelf.add("Retry queue backoff slow")
    other = shelf.add("Retry queue backoff violin")  # newer, so it would win on keywords alone
    shelf.stock()
    assert shelf.find("retry queue backoff sluggish")[:2] == [synonym, other]
    assert shelf.recall("retry queue backoff sluggish") == [synonym, other]


def test_never_builds_or_repairs_an_index(shelf):
    shelf.stock()
    assert shelf.recall(ABOUT_THE_POOL) == []
    assert not shelf.folder.exists()
    shelf.sync()
    shelf.engine.close()
    (postings,) = shelf.folder.glob("*/postings.sqlite")
    postings.write_bytes(b"junk")
    assert shelf.recall(ABOUT_THE_POOL) == []
    assert postings.read_bytes() == b"junk"


@pytest.mark.parametrize("prompt", ["yes", "", "Ok, thanks!", "Yes please, let's go ahead.", "login", "2", "do it\n"])
def test_chatter(prompt):
    assert is_chatter(prompt)


@pytest.mark.parametrize("prompt", ["pool leak", "fix getUserById", "shop/db.py", "连接池为什么会泄漏"])
def test_not_chatter(prompt):
    assert not is_chatter(prompt)


def hook_imports(shop, prompt):
    """Return the real hook's reply to a prompt, and the modules that it imported."""
    python, *rest = shlex.split(hook_commands.fields("claude-code")["command"])
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": "s", "cwd": str(shop.root)}
    done = run(python, "-X", "importtime", *rest, stdin=json.dumps(payload))
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_hook_imports_only_what_a_prompt_needs(shop, model, monkeypatch):
    monkeypatch.setenv("DOTMEM_EMBEDDING_MODEL", model)
    shop.add(*({"title": title, "body": body} for title, body in SHOP.items()))
    say(shop, "s1", "Is it fixed?", "The pool is leaking connections whenever the walrus job crashes.")
    reply, modules = hook_imports(shop, "yes")
    assert not reply
    assert "dotmem.hook.chatter" in modules
    assert not modules & {"re", "sqlite3", "numpy", "whoosh"}

    reply, modules = hook_imports(shop, ABOUT_THE_POOL)
    assert "finally block" in reply and "walrus" in reply
    assert {"numpy", "dotmem.cache.index.embedding"} <= modules
    assert not modules & {"whoosh", "filelock", "model2vec", "tokenizers", "git", "yaml"}
