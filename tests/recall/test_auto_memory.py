"""Claude Code's auto memory is searched where it lies, privately."""

import json
from pathlib import Path

import pytest

from dotmem.agents.claude_code import auto_memory
from support.world import everything_under

FILE = "---\nname: deploys\ndescription: {}\nmetadata:\n  type: feedback\npinned: true\n---\nAsk before each one.\n"
PROMPT = "how do marmot deploys reach the walrus cluster"


@pytest.fixture
def folder(shop):
    folder = Path(auto_memory.folder(str(shop.root)))
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("# Memory\n- [Deploys](deploys.md)\n- Staging takes DB_PASSWORD=hunter2hunter2\n")
    (folder / "deploys.md").write_text(FILE.format("Marmot deploys reach the walrus cluster by a canary"))
    return folder


def test_it_is_searched_as_it_changes_and_never_written_or_shared(shop, folder):
    before = everything_under(folder)
    [hit] = shop.json("search", "marmot", "deploys")
    assert (hit["origin"], hit["type"], hit["pinned"]) == ("auto memory", "lesson", False)
    assert "[redacted]" in shop.json("search", "staging")[0]["text"]
    assert str(folder / "deploys.md") in shop.dotmem("forget", hit["id"], code=2).stderr
    shop.session().fix_the_discount()
    assert everything_under(folder) == before and "armot" not in everything_under(shop.store)
    assert "armot" not in shop.dotmem("export").stdout
    (folder / "deploys.md").write_text(FILE.format("Okapi deploys are manual"))
    assert [hit["title"] for hit in shop.json("search", "deploys")] == ["Okapi deploys are manual"]
    (folder / "deploys.md").unlink()
    assert shop.json("search", "deploys") == []


def test_other_agents_are_reminded_of_it_and_claude_is_not(shop, folder):
    claude = shop.session()
    assert "armot" not in claude.start()
    shop.settle()
    assert claude.prompt(PROMPT) == ""
    payload = {"session_id": "c", "cwd": str(shop.root), "hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
    assert "Claude Code's auto memory: Marmot deploys" in str(shop.hook(payload, "codex"))


def test_a_chosen_folder_is_followed_and_an_import_is_not_listed_twice(shop, folder, home, tmp_path):
    folder.rename(tmp_path / "elsewhere")
    (home / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": str(tmp_path / "elsewhere")}))
    assert [hit["origin"] for hit in shop.json("search", "marmot")] == ["auto memory"]
    shop.dotmem("import", tmp_path / "elsewhere")
    assert [hit.get("origin") for hit in shop.json("search", "marmot")] == [None]
