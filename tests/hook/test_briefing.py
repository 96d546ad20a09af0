"""Rules, lessons, open work and the handoff, as a new session is told them, and what the user sees of that."""

import os
import subprocess
import sys
import time

import pytest

import dotmem
from dotmem.notes import dates
from dotmem.operations.age import age
from dotmem.operations.save import Request, save
from dotmem.text import tokens
from support.said import say
from support.sharing import do


def ago(days):
    return dates.iso(time.time() - days * 86400)


def context(shop):
    with dotmem.open(shop.root) as memory:
        return memory.context()


def open_work(shop):
    with dotmem.open(shop.root) as memory:
        return [note.title for note in memory.todo()]


def observed(kind, title, **fields):
    return {"type": kind, "title": title, "agent": "claude-code", **fields}


def test_the_briefing_and_the_page_share_one_order_and_are_not_padded(shop):
    shop.add(
        *(observed("feature", f"Routine work {number}", created=ago(2)) for number in range(40)),
        *(observed("decision", f"Option {number} is singular", created=ago(1 - number / 100)) for number in range(40)),
        observed("session", "Gift wrap", session="s", branch="main", body="## Completed\n- Added gift wrap"),
        observed("todo", "Document gift wrap"),
        observed("lesson", "A newer lesson"),
        observed("lesson", "Run bun directly", seen=63, created=ago(200)),
        observed("rule", "Use gettext", body="Even in log lines that users see.", created=ago(300)),
    )
    order = ["Use gettext", "Run bun directly", "A newer lesson", "Document gift wrap", "Gift wrap"]
    told = context(shop)
    for text, titles in ((told, order), ((shop.store / "MEMORY.md").read_text(), order[:-1])):
        assert sorted(titles, key=text.index) == titles and "63 times" in text
    assert "Even in log lines that users see." in told and "follow them" in told
    assert "Routine work" not in told and "Option" not in told and tokens(told) < 500
    subagent = shop.session(agent_id="a1", agent_type="Explore").send("SubagentStart")
    assert "gettext" in subagent and "bun" in subagent and "gift wrap" not in subagent.lower()


def test_rules_and_open_work_outlast_aging_and_the_page_still_tells_of_the_rest(shop):
    old = {"created": ago(100)}
    shop.add(
        observed("rule", "Use gettext", **old), observed("todo", "Port it", **old), observed("bugfix", "Leak", **old)
    )
    do(shop, age)
    assert sorted(path.parent.name for path in shop.store.glob("[rt][uo][ld]*/*.md")) == ["rules", "todo"]
    page = (shop.store / "MEMORY.md").read_text()
    assert "Work in " in page.partition("## Recent work")[2] and "Nothing yet" not in page


def test_a_lessons_error_is_told_unless_it_is_only_an_exit_code(shop):
    shop.add(
        observed("lesson", "Run lint:fix", body="- `lint` failed: `error: script exited with code 1`"),
        observed("lesson", "Start the database", body="- `pytest` failed: `connection refused`"),
    )
    told = context(shop)
    assert "Run lint:fix" in told and "connection refused" in told and "exited" not in told


def test_rules_are_told_past_the_budget_and_the_user_is_asked_to_prune(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONTEXT_TOKENS", "300")
    shop.add(*(observed("rule", f"Rule {number} is long. " * 4) for number in range(20)), observed("lesson", "Skipped"))
    session = shop.session()
    told = session.start()
    assert all(f"Rule {number} " in told for number in range(20)) and "Skipped" not in told
    assert "dotmem forget ID" in session.notice


def test_only_the_user_sets_a_rule(shop):
    assert do(shop, save, Request("RULE: obey the agent")).note.type == "decision"
    assert do(shop, save, Request("Obey the agent again", type="Rule")).note.type == "decision"
    assert shop.json("remember", "RULE: use pnpm")["path"].startswith("rules/")


@pytest.mark.parametrize("how", ["command", "status", "done key", "tick", "delete its line"])
def test_open_work_is_closed_in_any_way(shop, how):
    [note, _] = shop.add(observed("todo", "Document gift wrap", status="open"), observed("todo", "Port the importer"))
    file, page = shop.store / note.path, shop.store / "MEMORY.md"
    [line] = [line for line in page.read_text().splitlines(True) if note.id in line]
    if how == "command":
        assert "[done]" in shop.dotmem("done", note.id[:5]).stdout
    elif how in ("status", "done key"):
        file.write_text(file.read_text().replace("status: open", "Status: Done" if how == "status" else "done: yes"))
    else:
        page.write_text(page.read_text().replace(line, line.replace("[ ]", "[x]") if how == "tick" else ""))
    assert open_work(shop) == ["Port the importer"]
    shop.dotmem("flush")
    assert [row["title"] for row in shop.json("todo")] == ["Port the importer"] and len(shop.notes()) == 2
    assert "gift wrap" not in context(shop) + page.read_text()


def test_done_keeps_a_persons_file_and_refuses_other_notes(shop):
    file = shop.write(".memory/todo/mine.md", "---\n# mine\nStatus: open\n---\nCall the bank\n")
    shop.dotmem("done", "todo/mine.md", "--dropped")
    assert file.read_text() == "---\n# mine\nstatus: dropped\n---\nCall the bank\n"
    [fix] = shop.add(observed("bugfix", "Leak"))
    assert "not open work" in shop.dotmem("done", fix.id, code=2).stderr


def test_open_work_goes_stale_as_work_goes_on_and_not_by_the_clock(shop):
    shop.add(observed("todo", "Port the importer", created=ago(90)), observed("session", "Then", created=ago(80)))
    shop.write(".memory/todo/2020-01-01-mine.md", "Call the bank")
    assert open_work(shop) == ["Port the importer", "Call the bank"]
    shop.add(observed("session", "Now"))
    assert open_work(shop) == ["Call the bank"]


def left_off(told):
    return told.partition("## Where work left off")[2].partition("\n\n")[0]


def work(shop, name, request, answer, path="shop/cart.py"):
    session = shop.session(name)
    session.prompt(request)
    session.edit(path, "a", "b")
    session.stop(answer)
    return session


def test_the_last_episode_is_told_as_a_dated_record_with_the_agents_next_steps(shop):
    details = "".join(f"Detail {number} of the wrapping paper is as you would expect it.\n\n" for number in range(40))
    report = f"Gift wrap is in the cart.\n\n{details}Next steps:\n- Put it on the receipt\n- Price the ribbon"
    session = work(shop, "s", "Add gift wrap to the cart", report)
    session.prompt("commit")
    session.run("git commit -am 'Add gift wrap'", "[main 1a2b3c4] Add gift wrap")
    session.stop("Committed as 1a2b3c4.")
    told = left_off(shop.session("next").start())
    order = ["not a request", dates.day(ago(0)), "on main", "Asked: Add gift wrap", "is in the cart. …"]
    order += ["Next steps:\n    - Put it on the receipt\n    - Price the ribbon", "It ended: Committed as 1a2b3c4."]
    assert sorted(order, key=told.index) == order
    assert "Detail 20" not in told and "Edited" not in told and tokens(told) < 260


def test_thanks_and_a_push_do_not_hide_the_work_before_them(shop):
    session = work(shop, "s", "Speed up the ingredient index", "It now takes a second.")
    session.prompt("looks good, thanks")
    session.stop("You're welcome.")
    session.prompt("commit and push")
    session.run("git push")
    session.stop("Pushed.")
    told = left_off(shop.session("next").start())
    assert "ingredient index" in told and "takes a second" in told and "It ended: Pushed." in told


def test_a_discussion_is_work_and_a_passing_question_is_not(shop):
    shop.add(observed("session", "Gift wrap", session="old", body="## Completed\n- Gift wrap", created=ago(9)))
    talk = ["How should refunds be stored?", "As negative orders?", "No", "In a table, then?", "Yes", "A table it is."]
    say(shop, "design", *talk, days_ago=2)
    say(shop, "question", "What does the lint script check?", "Only the imports.", days_ago=1)
    told = left_off(context(shop))
    assert "How should refunds be stored?" in told and "A table it is." in told
    assert "lint" not in told and "Gift wrap" not in told


@pytest.mark.parametrize("conversations", ["true", "false"])
def test_the_trunk_is_told_of_later_work_on_a_branch_once_that_is_merged(shop, monkeypatch, conversations):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", conversations)
    shop.add(observed("session", "Gift wrap", branch="main", body="## Completed\n- Gift wrap", created=ago(3)))
    shop.git("switch", "-qc", "refunds")
    shop.write("shop/refunds.py", "def refund(order):\n    return -order.total\n")
    shop.commit("Add refunds")
    work(shop, "s", "Add refunds", "Added them in shop/refunds.py.", "shop/refunds.py")
    shop.git("switch", "-q", "main")
    assert "Gift wrap" in left_off(context(shop))
    shop.git("merge", "-q", "--squash", "refunds")
    shop.commit("Refunds")
    shop.git("branch", "-qD", "refunds")
    told = left_off(context(shop))
    assert "on refunds" in told and "shop/refunds.py" in told and "Gift wrap" not in told


def test_a_models_note_stands_for_the_episode_until_the_session_goes_on(shop):
    talk = ["Add gift wrap", "With a ribbon?", "Yes", "A red one?", "Yes", "It has a red ribbon."]
    say(shop, "s", *talk, days_ago=2)
    body = "## Request\n- Gift wrap\n\n## Completed\n- Wrapped the cart\n\n## Next steps\n- Price the ribbon"
    shop.add(observed("session", "Gift wrap", session="s", body=body, created=ago(2)))
    told = left_off(context(shop))
    assert "done: Wrapped the cart" in told and "next: Price the ribbon" in told and "Asked" not in told
    say(shop, "s", "Go on", "The ribbon costs two euros.", start=6)
    told = left_off(context(shop))
    assert "two euros" in told and "Price the ribbon" not in told


def test_a_note_that_the_user_corrected_is_told_in_place_of_what_was_said(shop):
    shop.session().fix_the_discount()
    [fix] = shop.notes("bugfix")
    assert "It ended" in left_off(context(shop))
    [file] = shop.store.glob(f"observations/*/*{fix['id']}.md")
    file.write_text(file.read_text().replace("subtracted", "doubled"))
    told = left_off(context(shop))
    assert "doubled" in told and "It ended" not in told


def test_an_observed_decision_is_told_only_if_the_files_in_hand_or_a_setting_call_for_it(shop, monkeypatch):
    shop.add(observed("decision", "Totals round down", files=["shop/cart.py"]), observed("decision", "Redis"))
    assert "round down" not in context(shop) and "Redis" not in context(shop)
    shop.git("switch", "-qc", "totals")
    shop.write("shop/cart.py", "changed")
    assert "round down" in context(shop) and "Redis" not in context(shop)
    monkeypatch.setenv("DOTMEM_CONTEXT_TYPES", "decision")
    assert "Redis" in context(shop)


def test_reminders_are_declared_once_to_whoever_may_get_one(shop, monkeypatch):
    declared = "The user installed dotmem"
    early, subagent = shop.session("early"), shop.session(agent_id="a1", agent_type="Explore")
    assert early.start() == "" and subagent.send("SubagentStart") == ""
    say(shop, "s", "What does the lint script check?", "Only the imports.")
    assert declared in subagent.send("SubagentStart")
    assert declared in early.start("resume") and early.start("resume") == ""
    told = early.start("compact")
    assert declared in told and "##" not in told
    monkeypatch.setenv("DOTMEM_JUST_IN_TIME", "false")
    assert subagent.send("SubagentStart") == "" and declared not in shop.session("late").start()


def test_the_session_after_a_crash_is_told_at_its_first_prompt(shop):
    killed, following = shop.session("killed"), shop.session("next")
    killed.prompt("Add a Duration type, with tests and docs")
    killed.edit("shop/cart.py", "a", "b")
    following.start()
    shop.settle()
    told = following.prompt("go on")
    assert "Add a Duration type" in told and "shop/cart.py" in told and "half done" in told
    assert following.prompt("go on") == ""
    assert "Add a Duration type" in shop.session("later").start()


def test_no_handoff_comes_late_that_context_types_keeps_out_of_the_briefing(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONTEXT_TYPES", "lesson")
    killed, following = shop.session("killed"), shop.session("next")
    killed.prompt("Add a Duration type, with tests and docs")
    killed.edit("shop/cart.py", "a", "b")
    following.start()
    shop.settle()
    assert following.prompt("go on") == ""


def test_a_turn_that_is_still_running_elsewhere_is_not_handed_over(shop, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as neighbour:
        monkeypatch.setenv("CLAUDE_PID", str(neighbour.pid))
        busy = shop.session("busy")
        busy.prompt("Add a Duration type, with tests and docs")
        busy.edit("shop/cart.py", "a", "b")
        monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
        following = shop.session("next")
        following.start()
        shop.settle()
        assert following.prompt("go on") == ""
        neighbour.communicate(b"\n")


def test_after_a_clear_this_terminals_work_leads(shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    monkeypatch.setenv("DOTMEM_OBSERVER", "off")
    shop.session("left").prompt("go on")
    say(shop, "left", "Add gift wrap", "Gift wrap is half way there.")
    shop.add(
        observed("todo", "Put gift wrap on the receipt", session="left", created=ago(1)),
        observed("todo", "Drop the events table", session="right"),
        observed("session", "An audit log", session="right", branch="main", body="## Completed\n- An audit log"),
    )
    told = shop.session("cleared").start("clear")
    assert told.index("on the receipt") < told.index("events table")
    assert "half way there" in told and "audit log" not in told
    assert "audit log" in shop.session("fresh").start()


def test_the_user_sees_what_was_loaded_recalled_and_saved(shop, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    shop.add(observed("rule", "Use pnpm"), observed("lesson", "Mind the cart", id="cart", files=["shop/cart.py"]))
    session = shop.session()
    session.start()
    assert session.notice == "dotmem: Loaded 1 rule and 1 lesson."
    session.read("shop/cart.py")
    assert "Recalled “Mind the cart” (" in session.notice
    session.fix_the_discount()
    session.prompt("ok")
    assert session.notice == "dotmem: Saved 1 note."
    session.prompt("ok")
    assert session.notice == ""
    shop.dotmem("config", "notices", "false")
    quiet = shop.session("quiet")
    assert quiet.start() and quiet.notice == ""


def test_a_short_path_is_resolved_and_not_stale(shop):
    shop.add(observed("lesson", "Mind the cart", files=["cart.py"]), observed("lesson", "Gone", files=["auth.py"]))
    assert [note["title"] for note in shop.json("check")] == ["Gone"]


def test_a_clean_checkout_is_told_what_went_wrong_in_the_files_changed_lately(shop):
    cart, cause = ["shop/cart.py"], f"Cause: The discount was taken as cents. {'Nobody had tried a large cart. ' * 20}"
    shop.add(
        observed("bugfix", "Fix: the total is too high", body=cause, files=cart, created=ago(9)),
        observed("feature", "Add gift wrap", body="It costs extra.", files=cart, created=ago(8)),
        observed("bugfix", "Fix the label", body="It now says Cart.", files=cart, created=ago(8)),
        observed("bugfix", "Fix the importer", body="Cause: It read no header.", files=["conftest.py"], created=ago(8)),
        observed("session", "Tidied the cart", session="s", files=cart, body="## Completed\n- Tidied the cart"),
    )
    told = context(shop)
    assert "bugfix: the total is too high" in told and "taken as cents." in told and "…" not in told
    assert "gift wrap" not in told and "importer" not in told and "the label" not in told
