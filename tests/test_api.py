"""`dotmem.open`, as docs/api.md describes it."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import dotmem
from dotmem.errors import InputError, NoStoreError, NotFoundError

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_the_example_in_the_manual_runs(shop, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs/api.md").read_text()
    monkeypatch.chdir(shop.root)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "lesson Prices are integer cents" in capsys.readouterr().out
    assert shop.notes() == [] and shop.commits()[0].startswith("Forget")


def test_a_note_is_remembered_found_told_and_forgotten(shop):
    with dotmem.open(shop.root / "shop") as memory:
        note = memory.remember("Marmots need feeding. They wake at dawn.", type="lesson", concepts="zoo")
        [hit] = memory.search("when do marmots wake", types="lesson", concepts=["zoo"])
        assert (hit.id, hit.type, hit.title) == (note.id, "lesson", "Marmots need feeding")
        assert hit.text == "Marmots need feeding\nThey wake at dawn."
        assert memory.get(note.id[:5]).by_person
        assert note.id in memory.context()
        memory.forget(note.id)
        assert memory.search("marmots") == []
        with pytest.raises(NotFoundError):
            memory.get(note.id)


def test_the_callers_environment_and_folder_stay_as_they_are(shop, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_DIR", str(shop.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(shop.root / ".git/index"))
    before = dict(os.environ), os.getcwd()
    with dotmem.open(shop.root) as memory:
        note = memory.remember("Marmots need feeding")
        assert memory.search("marmots") and memory.search("marmots", as_of="HEAD") and memory.context()
        memory.forget(note.id)
    assert (dict(os.environ), os.getcwd()) == before
    assert shop.git("log", "--format=%s") == "Add cart"


def test_reading_shows_edits_by_hand_and_commits_nothing(shop):
    shop.add({"id": "noisy", "title": "The walrus is noisy"})
    page = shop.store / "MEMORY.md"
    kept = [line for line in page.read_text().splitlines(True) if "walrus" not in line]
    with dotmem.open(shop.root) as memory:
        assert "walrus" in memory.context()
        page.write_text("".join(kept) + "- Deploy on Mondays\n")
        shop.write(".memory/lessons/feed.md", "Feed the marmot")
        before = shop.commits(), shop.store_git("status", "--porcelain")
        assert [hit.title for hit in memory.search("deploy")] == ["Deploy on Mondays"]
        page.write_text("".join(kept) + "- Deploy on Tuesdays\n")
        [typed] = memory.search("deploy")
        context = memory.context()
        assert "Tuesdays" in context and "marmot" in context and "walrus" not in context
        assert (shop.commits(), shop.store_git("status", "--porcelain")) == before

        memory.remember("Something else")
        assert [hit.id for hit in memory.search("deploy")] == [typed.id]
        assert (shop.store / typed.note.path).exists() and "walrus" not in memory.context()


def test_a_secret_is_removed_with_a_warning(shop):
    with dotmem.open(shop.root) as memory, pytest.warns(UserWarning, match="Removed before saving"):
        assert TOKEN not in memory.remember(f"Deploy with {TOKEN}").text


def test_threads_take_turns(shop):
    with dotmem.open(shop.root) as memory, ThreadPoolExecutor(3) as pool:
        list(pool.map(memory.remember, ["Marmots dig", "Marmots whistle", "Marmots sleep"]))
        assert [len(hits) for hits in pool.map(memory.search, ["marmots"] * 3)] == [3, 3, 3]


def test_errors_name_their_cause(shop, tmp_path):
    with pytest.raises(NoStoreError, match="dotmem init"):
        dotmem.open(tmp_path)
    with dotmem.open(shop.root) as memory:
        for options, cause in (({"order": "best"}, "order"), ({"limit": 0}, "limit"), ({"since": "soon"}, "soon")):
            with pytest.raises(InputError, match=cause):
                memory.search("x", **options)
