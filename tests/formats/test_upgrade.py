"""The home folder that each release left, with work waiting in it, is taken over whole. `make_state.py` made each."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.agents.claude_code.auto_memory import slug
from dotmem.observe import rules
from dotmem.project import health
from dotmem.project.waiting import has_waiting_turns
from support.transcript import Talk, bring, said
from support.world import Shop, everything_under, run

# Each session is named for the animal that it is about. These have one turn, which yields one note.
FIXED = {"36df31a": ["walrus", "gecko"], "89df53a": ["walrus", "otter", "badger", "lynx", "marmot", "gecko"]}
# The heron has a decision that the release wrote. The ibis was still waiting, and yields no note.
STATES = ["36df31a", "89df53a", "89df53a-no-conversations"]
SECRET_MET_EARLIER = "plum-Tree-4417"
RAW = ("fig-Leaf-9023", "Printed by make")


def restore(name, home):
    """Lay a release's files out in a home folder, as if today's dotmem had been installed in its place."""
    state = json.loads(Path(__file__).with_name(f"{name}.json").read_text(encoding="utf-8"))
    home = home.resolve()
    for path, history in state["history"].items():
        run("git", "init", "-q", home / path)
        subprocess.run(["git", "fast-import", "--quiet"], input=history.encode(), cwd=home / path, check=True)
        run("git", "reset", "-q", "--hard", cwd=home / path)
    places = {"/home/dev": home, "-home-dev": slug(str(home)), "/opt/bin/python": sys.executable}
    places["/opt/dotmem/hooks"] = folders.resource_path("hooks")
    for path, text in state["files"].items():
        for neutral, place in places.items():
            path, text = path.replace(neutral, str(place)), text.replace(neutral, str(place))
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text, encoding="utf-8")
    return Shop(home / "shop"), state["export"]


@pytest.fixture
def observed(monkeypatch):
    """The text of each part that the rules are given to read."""
    texts, observe = [], rules.observe

    def spy(batch, *background):
        texts.extend(part.text for part in batch.parts)
        return observe(batch, *background)

    monkeypatch.setattr(rules, "observe", spy)
    return texts


def about(shop, animal):
    return [note for note in shop.notes() if animal in note["title"] and note["type"] != "session"]


def assert_each_turn_is_there_once(shop, observed, name):
    release = name.partition("-")[0]
    for animal in FIXED[release]:
        assert [note["files"] for note in about(shop, animal)] == [[f"shop/{animal}.py"]], animal
        assert about(shop, animal)[0]["session"] == f"ses_{animal}"
    assert len(about(shop, "heron")) == 1
    assert any("ibis_queue" in text for text in observed) == (release == "89df53a")
    texts = [text for _, text in said(shop)]
    counts = {animal: sum(animal in text for text in texts) for animal in ("gecko", "tapir")}
    if name == "89df53a":
        counts = {animal: sum(animal in text for text in texts) for animal in (*FIXED[name], "heron", "ibis", "tapir")}
        assert counts == dict.fromkeys(FIXED[name], 3) | dict.fromkeys(["walrus", "heron", "ibis", "tapir"], 2)
    elif name == "36df31a":  # It kept no conversations, so only the turns that it had not read can be in one.
        assert counts == {"gecko": 3, "tapir": 2}
    else:
        assert texts == []


@pytest.mark.parametrize("name", STATES)
def test_what_a_release_left_is_taken_over_whole_and_once(name, home, observed):
    shop, exported = restore(name, home)
    assert len(shop.notes()) == len(exported)
    assert all(note.items() >= old.items() for note, old in zip(shop.notes(), exported, strict=True))
    assert shop.dotmem("config", "auto_age").stdout.strip() == "false"
    assert ("conventional commits" in shop.session("next").start()) == (name != "36df31a")
    shop.settle()
    shop.dotmem("flush")
    assert_each_turn_is_there_once(shop, observed, name)
    assert health.last_failure(shop.project) is None and not has_waiting_turns(shop.project)
    kept = everything_under(home / ".local", home / ".cache", shop.store)
    assert not any(text in kept for text in RAW)
    if name == "89df53a":
        assert all(note["passages"] for animal in FIXED[name] for note in about(shop, animal))
        bring(shop, Talk(shop).path.parent)
        assert_each_turn_is_there_once(shop, observed, name)


@pytest.mark.parametrize("name", STATES)
def test_a_session_goes_on_and_its_secrets_are_still_removed(name, home):
    shop, _ = restore(name, home)
    talk = Talk(shop, "ses_walrus")
    talk.leaf = json.loads(talk.path.read_text().splitlines()[-1])["uuid"]
    talk.prompt("Now mend the login").edit("shop/login.py")
    talk.answer(f"The login failed because {SECRET_MET_EARLIER} had expired.")
    assert [note["title"] for note in about(shop, "login")] == ["The login failed because [redacted] had expired"]
    assert len(about(shop, "walrus")) == 1
    assert SECRET_MET_EARLIER not in everything_under(home / ".local", home / ".cache", shop.store)


@pytest.mark.parametrize("name", STATES[1:])
def test_a_move_that_is_cut_short_is_finished_and_doubles_nothing(name, home, observed, monkeypatch):
    shop, _ = restore(name, home)
    remove = folders.remove

    def failing(path):
        if Path(path).parent.name in ("ses-ibis", "ses-lynx"):
            raise OSError("The disk is gone")
        remove(path)

    with monkeypatch.context() as patch:
        patch.setattr(folders, "remove", failing)
        shop.dotmem("flush", code=None)
    assert has_waiting_turns(shop.project)
    shop.dotmem("flush")
    assert_each_turn_is_there_once(shop, observed, name)


def test_a_damaged_file_holds_up_no_other(home, observed):
    shop, _ = restore("89df53a", home)
    Path(shop.project.state.data, "carried/ses-badger").write_text('{"events": [{"colour": 1}]}')
    shop.dotmem("flush")
    assert_each_turn_is_there_once(shop, observed, "89df53a")
    assert "damaged" in health.last_failure(shop.project)["message"]


@pytest.mark.parametrize("name", STATES[1:])
def test_turns_that_waited_for_a_model_are_sent_to_it_once(name, home, api):
    shop, _ = restore(name, home)
    shop.dotmem("flush")
    shop.dotmem("flush")
    asked = [json.loads(question["body"]["messages"][0]["content"]) for question in api.questions]
    sent = [each["conversation"] for each in asked if "conversation" in each]  # The others are about habits.
    assert sum(list(each.values()).count("The otter list failed because its otter_limit was 4.") for each in sent) == 1
    assert not any(text in json.dumps(api.requests) for text in RAW)


@pytest.mark.processes
@pytest.mark.skipif(os.name == "nt", reason="The hooks were registered for a POSIX shell.")
@pytest.mark.parametrize("name", STATES[:2])
def test_the_hooks_that_a_release_registered_still_work(name, home):
    shop, _ = restore(name, home)
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]

    def send(event, **fields):
        payload = {"session_id": "next", "cwd": str(shop.root), "hook_event_name": event, **fields}
        return run("sh", "-c", hooks[event][0]["hooks"][0]["command"], stdin=json.dumps(payload)).stdout

    assert "Prices are integer cents" in send("SessionStart", source="startup")
    send("UserPromptSubmit", prompt="Name the colour")
    send("Stop", last_assistant_message="Teal.")
    shop.settle()
    assert ("agent", "Teal.") in said(shop) and len(about(shop, "gecko")) == 1
