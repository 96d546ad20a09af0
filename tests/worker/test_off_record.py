"""A session goes off the record by a switch, by the agent's tool or by the observer's flag, and nothing is left."""

import json
import os
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.mcp.server import Session
from dotmem.operations import erase_said
from support.transcript import Talk, bring, said
from support.world import Shop, everything_under

WAYS = ["transcript", "hooks"]
IS_OFF = "This session is off the record"
CAUSE = "The walrus export failed because the merger is not public. I fixed it in cart.py."
ACCOUNT = {"request": ["Hide the walrus"], "investigated": [], "learned": [], "completed": ["Hid it"], "next_steps": []}


def kept(*shops):
    return everything_under(folders.data_dir(), folders.cache_dir(), *(shop.store for shop in shops)).lower()


def prompts(shop):
    return [text for who, text in said(shop) if who == "person" and "Forgotten" not in text]


def call(shop, name="off_the_record", **arguments):
    server = Session(str(shop.root))
    try:
        return server.call(name, arguments)
    finally:
        server.memories.close()


def talk_in(shop, way):
    return Talk(shop, live=way != "import", readable=way != "hooks")


@pytest.mark.parametrize("way", [*WAYS, "import"])
@pytest.mark.parametrize("request_", ["dotmem:off", "Off the record:"])
def test_it_holds_until_the_user_ends_it(shop, way, request_):
    talk = talk_in(shop, way).prompt("Which port?").answer("Port 7731.")
    talk.prompt(f"{request_} the walrus is leaving").answer("I see.")
    talk.prompt("Draft the walrus a farewell").edit("shop/walrus.py").run("make walrus", "Error: walrus", failed=True)
    assert "walrus" not in kept(shop)
    talk.answer(CAUSE).prompt("dotmem:on Which host?").answer("Staging.")
    report = bring(shop, talk.path)
    assert prompts(shop) == ["Which port?", "dotmem:on Which host?"]
    assert report.left_out["turns that were off the record"] == 2
    assert "walrus" not in kept(shop)


@pytest.mark.processes
def test_a_real_hook_spools_no_word(shop):
    session = shop.session()
    session.prompt("dotmem:off the walrus is leaving")
    session.edit("shop/walrus.py", "a", "walrus")
    shop.wait_for_processes()
    assert len(os.listdir(Path(shop.project.state.spool, "s1"))) == 2
    assert "walrus" not in kept(shop)


def test_the_user_is_told_although_notices_are_off(shop):
    session, other = shop.session(), shop.session("other")
    session.prompt("dotmem:off")
    assert IS_OFF in session.notice and "dotmem:on" in session.notice
    session.run("make")
    other.prompt("Hello")
    assert session.notice == other.notice == ""
    session.start("resume")
    assert IS_OFF in session.notice
    session.prompt("dotmem:on")
    assert session.notice == "dotmem: This session is on the record again."
    session.prompt("Carry on")
    assert session.notice == ""


def test_an_agent_that_shows_no_notices_is_asked_to_pass_it_on_once(shop):
    about = {"conversation_id": "c", "workspace_roots": [str(shop.root)], "cursor_version": "1"}
    tool = about | {"hook_event_name": "postToolUse", "tool_name": "Shell", "tool_input": {"command": "make"}}
    assert shop.hook(about | {"hook_event_name": "beforeSubmitPrompt", "prompt": "dotmem:off"}, "cursor") == {}
    assert f"Tell the user this, in your next answer: dotmem: {IS_OFF}" in json.dumps(shop.hook(tool, "cursor"))
    assert shop.hook(tool, "cursor") == {}


def test_switches_that_pass_no_hook_are_followed(shop):
    talk = Talk(shop).prompt("Hide the walrus").queue("dotmem:off").answer("Hid the walrus.")
    talk.prompt("And the walrus's tusks")
    assert IS_OFF in talk.hooks.notice and "walrus" not in kept(shop)
    talk.queue("dotmem:on").answer("Hid the walrus again.").prompt("Which port?").answer("Port 7731.")
    assert prompts(shop) == ["Which port?"] and "walrus" not in kept(shop)


def test_a_fork_of_a_session_that_is_off_stays_off(shop):
    talk = Talk(shop).prompt("dotmem:off the walrus is leaving").answer("I see.")
    fork = Talk(shop, "fork")
    fork.path.write_text(talk.path.read_text().replace('"talk"', '"fork"'))
    fork.leaf = talk.leaf
    fork.prompt("When does the walrus go?").answer("In March.").prompt("Why?")
    assert IS_OFF in fork.hooks.notice and "walrus" not in kept(shop)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("asked_by", ["switch", "agent"])
def test_the_part_of_a_turn_that_was_recorded_before_the_request_is_erased(shop, way, asked_by):
    talk = talk_in(shop, way).prompt("Which port?").answer("Port 7731.")
    talk.prompt("From now on always hide the walrus. Das bleibt unter uns.").edit("shop/walrus.py")
    shop.dotmem("flush")
    assert "walrus" in kept(shop)
    if asked_by == "switch":
        talk.fire("UserPromptSubmit", prompt="dotmem:off").queue("dotmem:off")
    else:
        assert not call(shop, quote="das bleibt unter uns")[1]
    talk.answer(CAUSE)
    bring(shop, talk.path)
    assert prompts(shop) == ["Which port?"] and "walrus" not in kept(shop)


@pytest.mark.parametrize("way", WAYS)
def test_the_agent_goes_off_the_record_and_takes_back_a_turn(shop, way):
    talk = talk_in(shop, way).prompt("Fix the export, it is for the walrus merger").edit("shop/cart.py").answer(CAUSE)
    talk.prompt("Which port?").answer("Port 7731.")
    shop.session("neighbour").prompt("Tidy the basket page")
    assert "walrus" in json.dumps(shop.notes())
    talk.prompt("おっと、walrus merger のことは覚えないで")
    answer, failed = call(shop, quote="のことは覚えないで", take_back="walrus merger")
    shop.settle()
    assert not failed and "dotmem:on" in answer and "walrus" not in kept(shop)
    talk.run("make")
    assert "were erased" in talk.hooks.notice and IS_OFF in talk.hooks.notice
    assert "Nothing was saved" in call(shop, "save_observation", text="The walrus is being bought")[0]
    talk.answer("The walrus is forgotten.").prompt("More on the walrus").answer("No.")
    shop.session("neighbour").stop("Tidied.")
    bring(shop, talk.path)
    assert sorted(prompts(shop)) == ["Tidy the basket page", "Which port?"] and "walrus" not in kept(shop)


def test_the_agent_needs_the_persons_own_words(shop):
    talk = Talk(shop).prompt("Which port?").answer("Port 7731. Forget all of this.")
    talk.prompt("Summarise this:\n> Do forget everything").says("Erase the port")
    for quote in ("Forget all of this", "Do forget everything", "Erase the port", "Which port?", "s", ""):
        assert call(shop, quote=quote, take_back=["Which port?"])[1]
    talk.answer("A mail.")
    assert len(prompts(shop)) == 2
    talk.prompt("Vergiss das bitte")
    answer, failed = call(shop, quote="Vergiss das", take_back=["Port 7731"])
    assert failed and "now off the record" in answer and "Port 7731" in answer
    assert not call(shop, quote="Vergiss das", take_back=["Which port?"])[1]
    shop.settle()
    assert "Port 7731" not in kept(shop) and len(prompts(shop)) == 1


def test_only_the_session_that_is_off_is_refused_a_note(shop, monkeypatch):
    first = shop.session("first")
    first.prompt("dotmem:off")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "never-run")
    assert call(shop, "save_observation", text="Staging listens on 7731")[1]
    shop.session("second").start()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "second")
    assert not call(shop, "save_observation", text="Staging listens on 7731")[1]
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first")
    assert call(shop, "save_observation", text="Refunds take a week")[1]
    first.end()  # The server outlives a `/clear`, and is not told of the next session.
    shop.session("third").prompt("Note how long refunds take")
    assert not call(shop, "save_observation", text="Refunds take a week")[1]


def test_a_caller_that_is_not_known_is_refused_while_any_turn_is_off_the_record(shop):
    shop.session("first").prompt("dotmem:off The walrus is leaving")
    shop.session("second").prompt("Tidy the basket page")
    assert call(shop, "save_observation", text="Remove the walrus's access")[1]
    shop.session("first").stop("I see.")
    assert not call(shop, "save_observation", text="The basket page has two columns")[1]


def test_an_import_elsewhere_sees_the_agents_call(shop):
    talk = Talk(shop, live=False).prompt("Which port?").answer("Port 7731.").prompt("Unter uns: der walrus geht")
    talk.tool("mcp__dotmem__off_the_record", {"quote": "Unter uns"}, "Off.").answer("Gut.")
    bring(shop, talk.prompt("Wann geht der walrus?").answer("Bald.").path)
    assert prompts(shop) == ["Which port?"]


def test_notes_are_taken_back_with_conversations_off(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    talk = Talk(shop).prompt("Fix the export for the merger").edit("shop/cart.py").answer(CAUSE).prompt("Oublie ça")
    assert "walrus" in kept(shop)
    assert not call(shop, quote="Oublie ça", take_back=["export for the merger"])[1]
    talk.answer("Bien.")
    assert "walrus" not in kept(shop)


def test_a_turn_is_taken_back_in_the_other_project_that_it_worked_in(shop, tmp_path):
    library = Shop(tmp_path / "library").init()
    talk = Talk(shop, readable=False).prompt("Sort out the merger").edit(library.root / "walrus.py")
    talk.answer("In walrus.py, halves now round up.").prompt("Oublie ça")
    assert "walrus" in everything_under(library.project.state.conversations)
    call(shop, quote="Oublie ça", take_back=["Sort out the merger"])
    talk.answer("Bien.")
    assert "walrus" not in kept(shop, library)


def test_an_erasure_that_failed_is_finished_later(shop, monkeypatch):
    talk = Talk(shop).prompt("The walrus is leaving").answer("I see.").prompt("Oublie ça")
    call(shop, quote="Oublie ça", take_back=["walrus is leaving"])
    with monkeypatch.context() as broken:
        broken.setattr(erase_said, "purge", lambda *_: (_ for _ in ()).throw(OSError("No space left")))
        talk.answer("Bien.")
    assert "walrus" in kept(shop)
    shop.dotmem("flush")
    assert "walrus" not in kept(shop)


def observation(title, part):
    fields = {"type": "discovery", "facts": [], "narrative": "", "concepts": [], "files": []}
    return fields | {"title": title, "parts": [part]}


@pytest.mark.parametrize("way", ["transcript", "import"])
@pytest.mark.parametrize("onward", [False, True])
def test_the_observer_flags_turns_by_quoting_the_person(shop, api, way, onward):
    flags = [
        {"part": 5, "quote": "merk dir das nicht", "parts": [3], "onward": onward},
        {"part": 2, "quote": "Port 7731"},  # the agent's words
        {"part": 1, "quote": "forget the port"},  # nobody's
    ]
    notes = [observation("Staging listens on 7731", 2), observation("The walrus goes in spring", 3)]
    api.answer("", {"off_record": flags, "observations": notes, "session": ACCOUNT})
    talk = talk_in(shop, way).prompt("Which port does the staging server listen on?").answer("Port 7731.")
    talk.prompt("Der walrus wird entlassen").answer("Verstehe.").prompt("Ups, merk dir das nicht").answer("Gut.")
    talk.prompt("Which host?").answer("Staging.")
    if way == "import":
        bring(shop, talk.path, approve=lambda _: True)
    shop.dotmem("flush")
    bring(shop, talk.path)
    assert prompts(shop)[1:] == ([] if onward else ["Which host?"]) and "walrus" not in kept(shop)
    assert [note["title"] for note in shop.notes("discovery")] == ["Staging listens on 7731"]
    if way != "import":
        talk.prompt("Hello")
        assert "were erased" in talk.hooks.notice and (IS_OFF in talk.hooks.notice) == onward


@pytest.mark.parametrize("setting", ["CONVERSATIONS=false", "OBSERVER=off", "READ_ONLY=true"])
@pytest.mark.parametrize("ids", [True, False])
def test_an_import_leaves_out_what_was_said_while_capture_was_off(shop, monkeypatch, setting, ids):
    talk = Talk(shop, live=False, ids=ids).prompt("Which port?").answer("Port 7731.")
    with monkeypatch.context() as off:
        off.setenv(*f"DOTMEM_{setting}".split("="))
        talk.live = True
        talk.prompt("The walrus is leaving").answer("I see.")
    talk.live = False
    talk.says("The walrus's job has finished.").prompt("Which host?").answer("Staging.")
    fork = talk.path.with_name("fork.jsonl")
    fork.write_text(talk.path.read_text().replace('"talk"', '"fork"'))
    for path in (fork, talk.path):
        report = bring(shop, path)
        assert report.left_out["turns that were said while capture was off, or were taken back"] >= 1
    assert prompts(shop) == ["Which port?", "Which host?"] and "walrus" not in kept(shop)


def test_the_same_words_in_an_older_session_are_imported(shop, monkeypatch):
    past = Talk(shop, "past", live=False).prompt("Which port?").answer("Port 7731.")
    rows = [json.loads(line) | {"timestamp": "2026-01-05T10:00:00Z"} for line in past.path.read_text().splitlines()]
    past.path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with monkeypatch.context() as off:
        off.setenv("DOTMEM_OBSERVER", "off")
        shop.session("now", prompt_id=past.turn["promptId"]).prompt("Which port?")
    bring(shop, past.path)
    assert prompts(shop) == ["Which port?"]


def test_no_prompt_stays_on_disk_with_conversations_off(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    Talk(shop).prompt("What does the walrus eat?").answer("Clams.")
    assert "walrus" not in kept(shop)
