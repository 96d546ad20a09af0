"""The private store of conversations, and its place in the catalog."""

import shutil
from pathlib import Path

from support.said import say
from support.world import everything_under, run

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def files(shop):
    return sorted(Path(shop.project.conversations.path).glob("*/*.md"))


def said(shop):
    with shop.workspace() as workspace:
        return [passage.body for passage in reversed(workspace.passages.everything())]


def test_turns_are_appended_once_to_one_file_outside_the_project(shop):
    for _ in range(2):
        say(shop, "s1", "Why do marmots whistle?", "To warn of eagles.")
    with shop.workspace() as workspace:
        keys = {passage.key for passage in workspace.passages.everything()}
    say(shop, "s1", "And walruses?", "They bellow.", start=2)
    [file] = files(shop)
    assert file.read_text().count("whistle") == 1 and "They bellow." in file.read_text()
    assert len(run("git", "log", "--oneline", cwd=file.parent).stdout.splitlines()) == 3
    assert "marmots" not in everything_under(shop.root) + shop.dotmem("export").stdout
    with shop.workspace() as workspace:
        assert keys < {passage.key for passage in workspace.passages.everything()}  # so none is indexed again


def test_edits_by_hand_stay_and_a_typed_secret_is_neither_recalled_nor_committed(shop):
    say(shop, "s1", "Why do marmots whistle?", "To warn of eagles.")
    [file] = files(shop)
    file.write_text(file.read_text().replace("eagles", f"hawks with {TOKEN}"))
    say(shop, "s1", "And walruses?", start=2)
    assert said(shop)[1:] == ["To warn of hawks with [redacted].", "And walruses?"]
    assert TOKEN in file.read_text()
    assert TOKEN not in everything_under(file.parents[1] / ".git", shop.project.state.cache)


def test_a_conversation_deleted_by_hand_does_not_come_back(shop):
    say(shop, "s1", "Why do marmots whistle?")
    files(shop)[0].unlink()
    assert said(shop) == []
    say(shop, "s1", "Why do marmots whistle?", "To warn of eagles.")
    shutil.rmtree(shop.project.state.cache)
    assert files(shop) == said(shop) == []


def test_nothing_is_kept_if_it_is_off_or_too_old(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATION_DAYS", "7")
    say(shop, "old", "Why do marmots whistle?", days_ago=8)
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    say(shop, "new", "Why do walruses bellow?")
    assert not shop.project.conversations.exists()
