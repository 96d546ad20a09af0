"""What was said is added to the session's conversation at each turn's end, as an import would add it."""

import json
from pathlib import Path

import pytest

from dotmem.store import locks
from dotmem.worker import main
from support.agents import eventually
from support.transcript import REJECTED, Talk, bring, files, imported_files, parts, said
from support.world import Shop, everything_under

TABLE = "| Glob | Means |\n|---|---|\n| `**/*.py` | all *code* |\n\n```python\ndef f(*a, **k):\n    return a[0]\n```"
FAILURE = "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350"
QUESTION = {"question": "Round how?", "options": [{"label": "Down", "description": "As now"}, {"label": "Up"}]}
FINDING = "Fixed: `total()` subtracted the discount as cents instead of a percentage."


def kept(shop):
    return everything_under(shop.store, shop.project.state.data, shop.project.state.cache)


def fix(talk, request="The discount test is failing, please fix it"):
    talk.prompt(request).says("I'll run the tests first.").run("pytest -q", FAILURE, failed=True)
    return talk.edit("shop/cart.py").run("pytest -q", "1 passed").answer(FINDING)


def test_each_kind_of_part_is_kept_and_an_import_gives_the_same_file(shop):
    talk = Talk(shop)
    talk.row("user", "<command-name>/clear</command-name>\n<command-args></command-args>")
    talk.row("user", "<bash-input>make clean</bash-input>").row("user", "<bash-stdout>noise</bash-stdout>")
    talk.prompt("<system_instruction>You run in a harness.</system_instruction>\nFix the discount")
    talk.says("I'll run the tests first.").run("pytest -q", f"chatter\n{FAILURE}", failed=True).run("ls", "shop")
    talk.queue("And keep prices in cents")
    talk.tool("AskUserQuestion", {"questions": [QUESTION]}, details={"answers": {"Round how?": "Half to even"}})
    talk.tool("ExitPlanMode", {"plan": "Use floats"}, f"{REJECTED}No floats, ever", failed=True)
    talk.tool("ExitPlanMode", {"plan": "Use integers"}, details={"plan": "# Plan\n\nUse integers only"})
    talk.edit("shop/cart.py").subagent("a1", "shop/tax.py", "The only caller is the checkout.")
    talk.tool("mcp__serena__replace_symbol_body", {"relative_path": "shop/fees.py", "body": "pass"})
    talk.tool("mcp__dotmem__search", {"query": "tax"}, "A recalled note").run("cd . && dotmem show k1", "Recalled")
    talk.run("sed -i 's/a/b/' docs/prices.md").run("pytest -q", "1 passed")
    talk.run("make lint | tail", "all clean")
    talk.run("git commit -am 'Apply a percentage\n\nIt was cents.\n' && git push", "[main 0010115] Apply a percentage")
    talk.answer(TABLE)
    talk.row("user", "A summary of all that", isCompactSummary=True).fire("PreCompact")
    talk.prompt("/review tax", "<command-message>review</command-message>\n" + COMMAND)
    talk.row("user", "Review this diff:\n```\n-old line\n```", isMeta=True).answer("It is sound.")
    talk.prompt("/mem-search tax").answer("Memory says that a recalled note exists.")
    talk.prompt(NOTIFICATION).answer("The build broke.")
    talk.prompt("Implement the following plan:\n\n# Tax\n\nPer line.\n\n" + PLAN_CLOSING).answer("Done.")
    editor = "<ide_selection>The user selected lines 1 to 2 from tax.py:\nrate = 7\n</ide_selection>"
    talk.prompt("Why?", [{"type": "text", "text": editor}, {"type": "text", "text": "Why?"}]).answer("By law.")

    assert said(shop) == [
        ("person (actions)", "- Started `make clean`"),
        ("other (system instruction)", "You run in a harness."),
        ("person", "Fix the discount"),
        ("agent", "I'll run the tests first."),
        ("person (meanwhile)", "And keep prices in cents"),
        ("agent (question)", "Round how?\n- Down: As now\n- Up"),
        ("person (answer)", "> Round how?\n\nHalf to even"),
        ("agent (proposed plan)", "Use floats"),
        ("person (rejecting a tool call)", "No floats, ever"),
        ("person (approved plan)", "# Plan\n\nUse integers only"),
        ("other (subagent)", "The only caller is the checkout."),
        (
            "agent (actions)",
            f"- Failed: `pytest -q`\n  {FAILURE}\n"
            "- Changed `shop/cart.py`, `shop/tax.py`, `shop/fees.py`\n"
            "- Succeeded: `sed -i 's/a/b/' docs/prices.md`\n  Changed `docs/prices.md`\n"
            "- Succeeded: `pytest -q`\n  1 passed\n"
            "- Ran `make lint | tail`\n"
            "- Succeeded: `git commit -am 'Apply a percentage … ' && git push`\n"
            "  [commit 0010115] Apply a percentage\n  It was cents.",
        ),
        ("agent", TABLE),
        ("person", "/review tax"),
        ("other (instructions)", "Review this diff:\n\n[…]"),
        ("agent", "It is sound."),
        ("other (task notification)", "The build failed"),
        ("agent", "The build broke."),
        ("person (approved plan)", "# Tax\n\nPer line."),
        ("agent", "Done."),
        ("other (editor)", "The user selected lines 1 to 2 from tax.py:"),
        ("person", "Why?"),
        ("agent", "By law."),
    ]
    assert imported_files(shop, talk.path) == files(shop)
    assert bring(shop, talk.path).conversations == 0
    assert shop.json("status")["last_failure"] is None


COMMAND = "<command-name>/review</command-name>\n<command-args>tax</command-args>"
NOTIFICATION = "<task-notification>\n<task-id>b1</task-id>\n<summary>The build failed</summary>\n</task-notification>"
PLAN_CLOSING = "If you need specific details from before exiting plan mode, read the full transcript at: /x.jsonl"


@pytest.mark.parametrize("ids", [True, False])
def test_without_a_transcript_hooks_events_serve_and_an_import_only_fills_in(shop, ids):
    talk = fix(Talk(shop, readable=False, ids=ids))
    talk.prompt("yes").answer("Good.").prompt("yes").answer("Good.")
    before, notes = parts(shop), shop.notes()
    assert [part.label for part in before] == ["person", "agent (actions)", "agent", *["person", "agent"] * 2]
    bring(shop, talk.path)
    assert [part.text for part in parts(shop) if part not in before] == ["I'll run the tests first."]
    assert shop.notes() == notes


def test_a_prompt_that_is_repeated_is_kept_each_time(shop):
    talk = Talk(shop, ids=False)
    talk.prompt("yes").says("First.").run("make").answer("Done.").prompt("yes").says("Second.").run("ls")
    talk.answer("Done.")
    assert [text for _, text in said(shop)].count("Done.") == 2
    assert imported_files(shop, talk.path) == files(shop)


@pytest.mark.processes
def test_a_busy_observer_does_not_hold_a_turn_back(shop):
    data = shop.project.state.data
    with locks.acquire(data, "worker", 0), locks.acquire(data, "next-worker", 0):
        Talk(shop).prompt("Which port?").answer("Port 7731.", wait=False)
        assert eventually(lambda: said(shop)) == [
            ("person", "Which port?"),
            ("agent", "Port 7731."),
        ]


def test_what_cannot_be_committed_waits_and_notes_are_written_meanwhile(shop, monkeypatch):
    Talk(shop).prompt("Round the tax").edit("shop/cart.py")
    with shop.workspace() as workspace, monkeypatch.context() as patch:
        patch.setattr("dotmem.writing.conversations.append", lambda *_, **__: 1 / 0)
        main.flush(workspace)
    assert shop.notes("session") and said(shop) == []
    assert "could not be added" in shop.json("status")["last_failure"]["message"]
    shop.dotmem("flush")
    assert said(shop) == [("person", "Round the tax"), ("agent (actions)", "- Changed `shop/cart.py`")]


def test_an_answer_that_the_transcript_lacks_so_far_is_kept_once(shop):
    talk = Talk(shop).prompt("Which port?").fire("Stop", last_assistant_message="Port 7731.")
    shop.settle()
    assert said(shop) == [("person", "Which port?"), ("agent", "Port 7731.")]
    talk.says("Port 7731.").prompt("Thanks").answer("Gladly.")
    assert [text for _, text in said(shop)] == ["Which port?", "Port 7731.", "Thanks", "Gladly."]


def test_a_turn_that_is_cut_by_a_flush_loses_and_doubles_nothing(shop):
    talk = Talk(shop).prompt("Round the tax").run("make one")
    shop.dotmem("flush")
    talk.run("make two").answer("Rounded.")
    bring(shop, talk.path)
    texts = ["Round the tax", "- Succeeded: `make one`", "- Succeeded: `make two`", "Rounded."]
    assert [text for _, text in said(shop)] == texts


def test_a_turn_with_a_compaction_loses_and_doubles_nothing(shop):
    talk = Talk(shop, ids=False).prompt("Round the tax").edit("shop/tax.py").fire("PreCompact")
    shop.settle()
    talk.row("user", "A summary", isCompactSummary=True).run("make").answer("Rounded everywhere.")
    bring(shop, talk.path)
    texts = ["Round the tax", "- Changed `shop/tax.py`", "- Succeeded: `make`", "Rounded everywhere."]
    assert [text for _, text in said(shop)] == texts


def test_earlier_turns_are_not_read_again_but_their_secrets_are_remembered(shop):
    talk = Talk(shop).prompt("Look at the settings <private>my salary</private>")
    talk.tool("Read", {"file_path": f"{shop.root}/.env"}, "STORE_PASSWORD=plum-Orchard-77").answer("Seen.")
    talk.prompt("Go on").answer("Going.")
    talk.path.write_text(talk.path.read_text().replace("plum-Orchard-77", "x" * 15).replace("Seen.", "Anew!"))
    talk.prompt("How do we log in?").says("With plum-Orchard-77, I think.").run("ls").answer("As I said.")
    assert ("agent", "With [redacted], I think.") in said(shop)
    talk.hooks.end()
    assert not [word for word in ("Orchard", "salary", "Anew") if word in kept(shop)]


def test_a_fork_keeps_only_its_own_turns(shop):
    parent = Talk(shop, "parent").prompt("Name the colour").answer("Teal.")
    fork = Talk(shop, "fork").row("queue-operation", operation="dequeue")
    fork.turn = {"promptId": "next"}  # Claude Code gives the copied rows the id of the fork's first prompt.
    fork.hooks.fields["prompt_id"], fork.ids = "next", False
    with fork.path.open("a") as file:
        for row in map(json.loads, parent.path.read_text().splitlines()):
            file.write(json.dumps(row | fork.turn | {"sessionId": "fork"}) + "\n")
    fork.leaf = parent.leaf
    fork.prompt("Name another").answer("Ochre.")
    assert sorted(text for _, text in said(shop)) == ["Name another", "Name the colour", "Ochre.", "Teal."]
    assert imported_files(shop, fork.path.parent) == files(shop)


@pytest.mark.parametrize("setting", ["DOTMEM_CONVERSATIONS=false", "DOTMEM_OBSERVER=off"])
def test_what_was_said_while_it_was_off_is_neither_kept_later_nor_cited(shop, monkeypatch, setting):
    talk = Talk(shop)
    with monkeypatch.context() as off:
        off.setenv(*setting.split("="))
        fix(talk)
    assert not [note for note in shop.notes() if "passages" in note]
    talk.prompt("Which port?").answer("Port 7731.")
    assert said(shop) == [("person", "Which port?"), ("agent", "Port 7731.")]


@pytest.mark.parametrize("way", ["transcript", "hooks", "import"])
def test_notes_cite_the_parts_that_they_rest_on(shop, way):
    talk = Talk(shop, live=way != "import", readable=way == "transcript")
    fix(talk.prompt("Good morning").answer("Hello."))
    if way == "import":
        bring(shop, talk.path)
    texts = {part.id: part.text.splitlines()[0] for part in parts(shop)}
    [note], [session] = shop.notes("bugfix"), shop.notes("session")
    work = ["The discount test is failing, please fix it", "- Failed: `pytest -q`", FINDING]
    assert [texts[each] for each in note["passages"]] == work
    assert [texts[each] for each in session["passages"]][-3:] == work


@pytest.mark.parametrize("way", ["transcript", "queued", "hooks", "import"])
def test_a_turn_off_the_record_is_kept_nowhere(shop, api, way):
    talk = Talk(shop, live=way != "import", readable=way != "hooks")
    asked = "" if way == "queued" else "Don't remember this. "
    talk.prompt(f"{asked}Rename the walrus module, and log in with DB_PASSWORD=Wq7marmot2Zx").edit("shop/walrus.py")
    if way == "queued":
        talk.queue("Oh, and this is off the record")
    talk.answer("Renamed the walrus module, because the deal is not public.")
    assert "walrus" not in kept(shop)
    fix(talk, "dotmem:on The discount test is failing for Wq7marmot2Zx")
    if way == "import":
        bring(shop, talk.path)
    assert "walrus" not in kept(shop)
    shop.dotmem("flush")
    assert said(shop)[0] == ("person", "dotmem:on The discount test is failing for [redacted]")
    assert shop.notes("session") and "walrus" not in kept(shop) + json.dumps(api.requests)


@pytest.mark.parametrize("readable", [True, False])
def test_a_turn_in_two_projects_is_divided_as_its_notes_are(shop, tmp_path, readable):
    library = Shop(tmp_path / "library").init()
    talk = Talk(shop, readable=readable).prompt("Sort out the totals").says("The halves look wrong too.")
    talk.edit("shop/cart.py").edit(library.root / "money.py").run(f"cd {library.root} && make halves")
    talk.answer("Added the walrus discount to cart.py. In money.py, halves now round up.")
    library.settle()
    bring(shop, talk.path)
    assert said(shop) == [
        ("person", "Sort out the totals"),
        ("agent (actions)", "- Changed `shop/cart.py`"),
        ("agent (in part)", "Added the walrus discount to cart.py."),
    ]
    assert said(library) == [
        ("agent (actions)", "- Changed `money.py`\n- Succeeded: `cd . && make halves`"),
        ("agent (in part)", "In money.py, halves now round up."),
    ]

    talk.prompt("Off the record: hide the okapi").edit(library.root / "okapi.py").answer("Hid the okapi in okapi.py.")
    library.settle()
    assert "okapi" not in kept(shop) + kept(library)


def test_events_that_the_last_release_spooled_are_recorded(shop):
    folder = Path(shop.project.state.spool, "old")
    folder.mkdir(parents=True)
    for number, (kind, text) in enumerate([("prompt", "Which port?"), ("answer", "Port 7731.")]):
        fields = dict.fromkeys(("tool", "action", "output", "subagent", "cwd", "folder", "branch", "commit"), "")
        fields |= {"kind": kind, "text": text, "paths": [], "failed": False, "agent": "codex", "session": "old"}
        (folder / f"{number:09}-0.{kind}").write_text(json.dumps(fields | {"time": 1790000000.0}))
    shop.dotmem("flush")
    assert said(shop) == [("person", "Which port?"), ("agent", "Port 7731.")]
