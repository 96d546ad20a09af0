import json
import time
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.operations.reflect import queued

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def change(shop, message, text):
    shop.write("shop/cart.py", text)
    return shop.commit(message)


def revert(shop):
    tried = change(shop, "Cache totals in Redis", f"cache = {time.time()}\n")
    shop.git("revert", "--no-edit", "HEAD")
    return tried[:12], shop.git("rev-parse", "--short=12", "HEAD")


@pytest.fixture(autouse=True)
def committed(shop):
    shop.commit("Ignore memory")


def test_a_routine_commit_yields_no_lesson(shop):
    change(shop, "Add a docstring", '"""Cart."""\n')
    assert shop.json("reflect") == []


def test_a_revert_is_a_lesson_that_is_strengthened_and_stays_deleted(shop):
    evidence = revert(shop)
    [lesson] = shop.json("reflect", "HEAD~2..HEAD")
    assert "Cache totals in Redis" in lesson["title"] and set(lesson["evidence"]) == set(evidence)
    assert shop.json("reflect") == []
    evidence += revert(shop)
    shop.dotmem("reflect")
    assert [set(note["evidence"]) for note in shop.notes("lesson")] == [set(evidence)]
    (shop.store / lesson["path"]).unlink()
    assert shop.json("reflect") == []


def test_repeated_failures_become_a_lesson_after_the_agent_commits(shop):
    session = shop.session()
    session.prompt("Fix the flaky total")
    session.struggle("FAILED tests/test_cart.py::test_total - assert 0.30000000000000004 == 0.3")
    sha = change(shop, "Sum in cents", "cents = True\n")
    session.run("git commit -am 'Sum in cents'", f"[main {sha[:7]}] Sum in cents")
    session.stop("The total drifted because prices were summed as floats.")
    [lesson], [fix] = shop.notes("lesson"), shop.notes("bugfix")
    assert "summed as floats" in lesson["title"] and lesson["evidence"] == [fix["id"], sha[:12]]


def test_three_commits_at_one_fix_become_a_lesson(shop):
    for message in ("Fix rounding", "Fix rounding again", "Really fix rounding with Decimal"):
        change(shop, message, message)
    [lesson] = shop.json("reflect")
    assert len(lesson["evidence"]) == 3 and lesson["files"] == ["shop/cart.py"]


def test_a_model_sees_screened_diffs_and_must_give_real_evidence(shop, api):
    shop.write(".env", "MODE=walrus-mode\n")
    sha = change(shop, "Fix the client", f"token = '{TOKEN}'\nretries = 3\n")
    lesson = {"advice": "Because.", "files": ["shop/cart.py", "invented.py"], "concepts": []}
    api.answer(
        "",
        {
            "lessons": [
                lesson | {"title": "Retry", "evidence": [sha[:8]]},
                lesson | {"title": "Unfounded", "evidence": ["abcdef0"]},
            ]
        },
    )
    [saved] = shop.json("reflect", "HEAD")
    assert (saved["title"], saved["evidence"], saved["files"]) == ("Retry", [sha[:12]], ["shop/cart.py"])
    sent = json.dumps(api.requests)
    assert "retries = 3" in sent and TOKEN not in sent and "walrus-mode" not in sent


@pytest.mark.parametrize("key", ["dummy", "another"])
def test_a_model_sees_what_was_reverted_and_the_corrections_of_its_own_account(shop, api, monkeypatch, key):
    tried = change(shop, "Cache totals in Redis", "cache = 1\n")
    with monkeypatch.context() as patch:
        patch.setenv("DOTMEM_OBSERVER", "rules")
        patch.setenv("ANTHROPIC_API_KEY", key)
        session = shop.session()
        session.prompt("Cache the totals")
        session.stop("They are cached on a Redis server now.")
        session.prompt("No, we have no walrus server to run Redis on")
        session.stop("Understood.")
        session.end()
    shop.add({"title": "Totals are cached", "type": "feature", "commit": tried[:12], "session": "s1"})
    shop.git("revert", "--no-edit", "HEAD")
    shop.session("latest").start()
    api.answer("", {"lessons": []})
    shop.dotmem("reflect", "HEAD~2..HEAD")
    asked = json.loads(api.questions[0]["body"]["messages"][0]["content"])
    undoing, undone = asked["commits"]
    [note] = [note for note in asked["notes"] if note["title"] == "Totals are cached"]
    assert undone["reverted_by"] == undoing["hash"] and undone["date"] == note["date"] and "revert" in note["stale"]
    assert ("walrus" in json.dumps(asked["user_corrections"])) == (key == "dummy")


def test_an_agents_commit_costs_no_call_of_its_own(shop, api):
    api.answer("", {"lessons": []})
    session = shop.session()
    session.prompt("Take the cache out")
    _, sha = revert(shop)
    session.run("git commit -m 'Revert the cache'", f"[main {sha[:7]}] Revert the cache")
    session.stop("It is gone.")
    assert shop.notes("lesson") and api.requests == []


@pytest.mark.parametrize("revision", ["nowhere..HEAD", "--output=x"])
def test_a_bad_range_is_named(shop, revision):
    assert revision in shop.dotmem("reflect", "--", revision, code=2).stderr


@pytest.mark.parametrize("script", ["#!/bin/sh\ntouch ran\nexit 0\n", "#!/usr/bin/env python3\nopen('ran', 'w')\n"])
@pytest.mark.processes
def test_the_git_hook_lives_beside_an_existing_one(shop, script):
    shop.git("config", "core.hooksPath", ".githooks")
    hook = shop.write(".githooks/post-commit", script)
    hook.chmod(0o755)
    for _ in range(2):
        shop.dotmem("init", "--git-hook")
    shop.write(".git/info/exclude", ".githooks\nran\n")
    revert(shop)
    deadline = time.monotonic() + 60
    while not shop.notes("lesson"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    shop.settle()
    shop.dotmem("uninstall")
    assert hook.read_text() == script and [path.name for path in hook.parent.iterdir()] == ["post-commit"]
    assert (shop.root / "ran").exists()


def test_commits_of_the_same_second_are_taken_in_their_order(shop, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time())} +0000")
    commits = [*revert(shop), *revert(shop), *revert(shop)]
    for sha in commits:
        path, content = queued(shop.project, sha, str(shop.root), "claude-code")
        Path(folders.private_dir(Path(path).parent), Path(path).name).write_text(content)
    shop.dotmem("flush")
    [lesson] = shop.notes("lesson")
    assert set(lesson["evidence"]) == set(commits)


def test_reverting_a_merge_quotes_none_of_gits_own_words(shop):
    shop.git("switch", "-qc", "topic")
    change(shop, "Cache totals", "cache = 1\n")
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "-qm", "Merge the cache", "topic")
    shop.git("revert", "--no-edit", "-m", "1", "HEAD")
    shop.dotmem("reflect")
    assert shop.notes("lesson")[0]["body"].startswith("Before trying it again")
