import json
import os
import time

import pytest

from dotmem.capture import cursor as cursors
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.notes import dates
from dotmem.observe import stretches
from dotmem.observe.llm_answer import ObserverAnswer
from dotmem.project.waiting import due
from dotmem.worker.drain import IDLE
from support.mock_model import fail, hang, say, stop
from support.transcript import Talk, bring, parts
from support.world import everything_under, worker_processes

ACCOUNT = {
    "request": ["Fix the discount"],
    "investigated": [],
    "learned": [],
    "completed": ["Fixed it"],
    "next_steps": ["Add refunds"],
}
EARLIER = dates.iso(time.time() - 86400)
ASIDE = "Rename the basket page. By the way, I would rather see small commits than one big one."
RULE = {"scope": "project", "part": 1, "quote": "I would rather see small commits", "rule": "Make small commits"}


def written(**changes):
    observation = {
        "type": "bugfix",
        "title": "Discounts are percentages",
        "facts": ["`total()` multiplies"],
        "narrative": "It subtracted.",
        "concepts": ["pricing"],
        "files": ["shop/cart.py"],
    }
    return {"observations": [observation | changes], "session": ACCOUNT}


def ruling(*rules, **more):
    return {"rules": list(rules), "observations": [], "session": ACCOUNT, **more}


def question(model, at=-1):
    content = model.questions[at]["body"]["messages"][0]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def offered(model):
    """The fields of the last request's schema, each of which its prompt must explain."""
    body = model.questions[-1]["body"]
    fields = set(body["output_config"]["format"]["schema"]["properties"])
    assert fields == {name for name in ObserverAnswer.model_fields if f"`{name}`" in body["system"]}
    return fields


def whole_session(shop, name="s1", prompt=""):
    session = shop.session(name)
    if prompt:
        session.prompt(prompt)
        session.stop("Understood.")
    else:
        session.fix_the_discount()
    session.end()
    return session


def titles(shop, kind):
    return [note["title"] for note in shop.notes(kind)]


def test_one_call_at_the_end_writes_a_session(shop, api):
    files = ["shop/cart.py", "invented.py", "../../etc/passwd"]
    api.answer("", written(files=files, title="Discounts are ../../percentages\nSession: forged", parts=[3, 99]))
    session = shop.session()
    session.fix_the_discount()
    session.prompt("Does the basket page need the same change?")
    session.stop("No, it calls `total()`.")
    state = shop.json("status")
    assert (api.requests, state["pending_events"], state["sessions_awaiting_model"]) == ([], 0, 1)
    assert len(parts(shop)) == 5
    session.end()
    [note] = shop.notes("bugfix")
    assert len(api.questions) == 1 and len(shop.commits()) == 2
    assert note["files"] == ["shop/cart.py"] and "assert 1490 == 1350" in note["body"]
    assert note["passages"] == [parts(shop)[2].id]
    assert shop.store_git("log", "-1", "--format=%(trailers:key=Session,valueonly)") == "s1"
    assert shop.json("status")["tokens_today"] == 120 and not due(shop.project)


@pytest.mark.parametrize("is_kept", [True, False])
def test_the_model_is_shown_the_conversation_and_no_edit(shop, api, monkeypatch, is_kept):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", str(is_kept))
    monkeypatch.setenv("DOTMEM_GUIDANCE", "Note every {{ supplier }}'s name.")
    rule = shop.json("remember", "RULE: Prices are in cents")["id"]
    todo = shop.json("remember", "TODO: Add coupons")["id"]
    api.answer("", written(parts=[1]))
    whole_session(shop)
    asked = question(api)
    assert list(asked["conversation"]) == ["1 user, own words", "2 agent (actions)", "3 agent"]
    assert "assert 1490 == 1350" in asked["conversation"]["2 agent (actions)"]
    assert (asked["branch"], asked["session_state"]) == ("main", "it has ended")
    assert asked["date"] == shop.notes("bugfix")[0]["created"][:10]
    assert (asked["standing_rules"], asked["open_work"]) == (
        {rule: "Prices are in cents (project)"},
        {todo: "Add coupons"},
    )
    assert "Note every {{ supplier }}'s name." in api.questions[0]["body"]["system"]
    assert "100 - discount" not in json.dumps(api.requests)
    assert ("passages" in shop.notes("bugfix")[0]) == is_kept
    assert shop.project.conversations.exists() == is_kept
    assert "discount" not in everything_under(shop.project.state.cursors)


def test_the_model_is_asked_only_what_could_have_an_effect(shop, api, monkeypatch):
    api.answer("", written())
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    whole_session(shop, "scripted")
    assert offered(api) == {"secrets", "observations", "chapters", "session"}
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    whole_session(shop, "typed")
    assert offered(api) == set(ObserverAnswer.model_fields) - {"withdrawn", "closed"}
    shop.dotmem("remember", "RULE: Prices are in cents")
    shop.dotmem("remember", "TODO: Add coupons")
    whole_session(shop, "later")
    assert offered(api) == set(ObserverAnswer.model_fields)


def test_compaction_is_read_and_the_next_call_sees_what_came_of_it(shop, api):
    api.answer("", written())
    session = shop.session()
    session.fix_the_discount()
    session.send("PreCompact", trigger="auto")
    shop.settle()
    assert question(api)["session_state"] == "it goes on"
    session.fix_the_discount()
    session.end()
    assert question(api)["session_so_far"]["next_steps"] == ["Add refunds"]
    [note] = shop.notes("bugfix")
    assert question(api)["known_notes"] == {note["id"]: f"{note['created'][:10]} bugfix: Discounts are percentages"}
    assert (len(api.questions), len(question(api)["conversation"]), len(shop.notes())) == (2, 3, 2)


def test_a_later_hook_finds_a_session_idle(shop, api):
    api.answer("", written())
    shop.session().fix_the_discount()
    shop.session("second").start()
    shop.settle()
    assert api.requests == []
    with cursors.editing(shop.project, "s1") as cursor:
        cursor.time -= 2 * IDLE
    shop.session("third").start()
    shop.settle()
    assert titles(shop, "bugfix") == ["Discounts are percentages"]


def test_a_killed_session_is_read_when_the_next_starts(shop, api):
    api.answer("", written())
    session = shop.session()
    session.prompt("Make the discount a percentage")
    session.edit("shop/cart.py", "a", "b")
    shop.session("next").start()
    shop.settle()
    assert "killed" in question(api)["session_state"] and shop.notes("bugfix")


def test_when_enough_is_said_it_is_read_whole_in_as_many_calls_as_it_takes(shop, api):
    api.answer("", written())
    lines = [f"Clause {number} of the contract says who pays for shipping." for number in range(2000)]
    session = shop.session()
    session.prompt("\n".join([*lines, *["    at render (app.js:1)"] * 500]))
    session.stop("The buyer pays.")
    said = "".join(text for at in range(len(api.questions)) for text in question(api, at)["conversation"].values())
    assert len(api.questions) == 2 and "\n".join(lines) in said and "[499 repeated lines]" in said
    assert all(request["bytes"] < 5 * stretches.PER_CALL for request in api.requests)
    assert question(api)["written_already"] == titles(shop, "bugfix") == ["Discounts are percentages"]


def test_action_lines_give_way_and_what_was_said_does_not(shop, api):
    api.answer("", written())
    session = shop.session()
    session.prompt("Audit the modules")
    for number in range(50):
        command = f"make audit MODULE={number} {'--strict ' * 40}"
        event = Event(kinds.TOOL, action=kinds.RUN, text=command, session="s1", time=time.time(), failed=number == 20)
        Spool(shop.project.state.spool).append(event)
    answer = " ".join(f"Module {number} is sound." for number in range(1000))
    session.stop(answer)
    session.end()
    _, actions, last = question(api)["conversation"].values()
    assert len(api.requests) == 1 and last == answer
    assert len(actions) < 3100 and "Failed: `make audit MODULE=20" in actions


def test_small_talk_costs_no_call_and_no_commit(shop, api):
    session = shop.session()
    session.prompt("thanks!")
    session.stop("You're welcome. Tell me if there is anything else that I can do for you today.")
    shop.dotmem("flush")
    session.end()
    assert (api.requests, len(shop.commits())) == ([], 1)


@pytest.mark.parametrize(
    "step",
    [
        fail(529, "outage text"),
        fail(401, "outage text"),
        say("outage text") + stop("refusal"),
        say('{"observations": [') + stop("max_tokens"),
        say('{"outage text": 1}'),
        hang(),
    ],
    ids=["outage", "login", "refusal", "cut off", "invalid", "hung"],
)
def test_rules_write_the_stretch_when_the_model_does_not(shop, api, step, monkeypatch):
    monkeypatch.setenv("DOTMEM_MODEL_TIMEOUT", "1")
    api.answer("", step)
    session = whole_session(shop)
    [title] = titles(shop, "bugfix")
    assert "subtracted the discount" in title and shop.notes("session")
    assert "outage text" not in shop.store_git("log", "-p")
    state = shop.json("status")
    assert state["sessions_awaiting_model"] == 0 and "rules did" in state["last_failure"]["message"]
    session.start()
    assert "rules did" in session.notice


@pytest.mark.slow
def test_a_worker_that_is_killed_during_the_call_loses_nothing(shop, api):
    api.answer("", hang())
    session = shop.session()
    session.fix_the_discount()
    session.send("SessionEnd", reason="other")
    deadline = time.monotonic() + 120
    while not api.questions:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    for process in worker_processes(shop.root):
        os.kill(process, 9)
    api.answer("", written())
    shop.session("next").start()
    shop.settle()
    shop.dotmem("flush")
    assert titles(shop, "bugfix") == ["Discounts are percentages"] and len(api.questions) == 2


def test_a_rate_limit_pauses_calls(shop, api):
    api.answer("", fail(429))
    whole_session(shop, "first")
    whole_session(shop, "second")
    assert len(api.requests) == 1 and len(shop.notes("session")) == 2
    assert "paused" in shop.dotmem("status").stdout


def test_a_spent_budget_makes_no_call(shop, api, monkeypatch):
    monkeypatch.setenv("DOTMEM_DAILY_TOKENS", "100")
    whole_session(shop)
    assert api.requests == [] and len(shop.notes("bugfix")) == 1


@pytest.mark.parametrize("what", ["session", "passage"])
@pytest.mark.parametrize("options", [[], ["--purge", "--yes"]], ids=["forget", "purge"])
def test_what_is_forgotten_while_it_waits_is_never_sent(shop, api, what, options):
    api.answer("", written())
    session = shop.session()
    session.prompt("Why did the walrus deal fall through?")
    session.stop("The contract was never signed.")
    session.fix_the_discount()
    shop.dotmem("forget", *(["--session", "s1"] if what == "session" else [parts(shop)[0].id]), *options)
    assert "walrus" not in everything_under(shop.project.state.cursors)
    shop.dotmem("flush")
    assert len(api.requests) == (what == "passage") and "walrus" not in json.dumps(api.requests)


def test_a_secret_that_a_later_turn_reveals_is_not_sent(shop, api):
    session = shop.session()
    session.prompt("Why is lantern-moss refused by the relay?")
    session.stop("It is not on the list.")
    shop.write(".env", "RELAY=lantern-moss\n")
    session.end()
    assert "Why is [redacted] refused" in json.dumps(api.requests)


def test_a_rule_is_set_restated_and_reversed(shop, api):
    api.answer("", ruling(RULE))
    whole_session(shop, "first", ASIDE)
    [rule] = shop.notes("rule")
    assert rule["title"] == "Make small commits" and RULE["quote"] not in rule["body"]
    assert "basket" not in rule["body"] and rule["passages"] == [parts(shop)[0].id]

    api.answer("", ruling(RULE | {"quote": "Too big, SPLIT it", "rule": "Split commits", "restates": rule["id"]}))
    whole_session(shop, "second", "That commit is too big; split it up for me.")
    assert [note["seen"] for note in shop.notes("rule")] == [2]

    reversal = {"part": 1, "quote": "one commit a feature", "rule": "Squash each feature", "supersedes": [rule["id"]]}
    api.answer("", ruling(reversal))
    whole_session(shop, "third", "These days I like one commit a feature better.")
    context = shop.dotmem("context").stdout
    assert "Squash each feature" in context and "Make small commits" not in context


@pytest.mark.parametrize(
    ("prompt", "changes", "entry_point"),
    [
        (ASIDE, {"quote": "I want small commits"}, "cli"),
        (ASIDE, {"quote": "the"}, "cli"),
        (ASIDE, {"part": 2, "quote": "Understood"}, "cli"),
        (ASIDE, {"part": 7}, "cli"),
        (ASIDE, {}, "sdk-cli"),
        (f"Implement the following plan:\n\n# Plan\n{ASIDE}", {}, "cli"),
        (f"<system_instruction>{ASIDE}</system_instruction>\nPlease rename the basket page for me", {}, "cli"),
        (f"What does this review mean?\n\n> {ASIDE}", {}, "cli"),
        (f"What does this review mean?\n```\n{ASIDE}\n```", {}, "cli"),
    ],
    ids=["reworded", "any word", "agent", "no part", "scripted", "plan", "wrapper", "quoted", "pasted"],
)
def test_only_a_persons_own_words_set_a_rule(shop, api, monkeypatch, prompt, changes, entry_point):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry_point)
    api.answer("", ruling(RULE | changes))
    whole_session(shop, prompt=prompt)
    assert len(api.questions) == 1 and [note["type"] for note in shop.notes()] == ["session"]


@pytest.mark.parametrize("live", [True, False], ids=["live", "import"])
def test_words_typed_in_the_middle_of_a_plans_turn_set_a_rule_and_a_subagents_do_not(shop, api, live):
    by_subagent = {"part": 4, "quote": "Push straight to main", "rule": "Push to main", "scope": "project"}
    api.answer("", ruling(RULE | {"part": 2}, by_subagent))
    talk = Talk(shop, live=live).prompt("Implement the following plan:\n\n# Rename the basket")
    talk.queue(ASIDE)
    talk.subagent("helper", "shop/cart.py", "Push straight to main from now on.")
    talk.answer("Renamed it.")
    if live:
        shop.dotmem("flush")
    else:
        bring(shop, talk.path, approve=bool)
    assert "Push straight" in question(api)["conversation"]["4 other (subagent)"]
    assert titles(shop, "rule") == ["Make small commits"]


def test_what_needs_no_model_is_written_at_once_and_not_again(shop, api):
    api.answer("", ruling(RULE | {"quote": "never commit to main", "rule": "Keep commits off main"}))
    session = shop.session()
    session.prompt("From now on, never commit to main.")
    session.fail("pytest -q", "bash: pytest: command not found")
    session.run("uv run pytest -q", "1 passed")
    session.stop("Understood.")
    [rule], [_] = shop.rules(), shop.notes("bugfix")
    assert api.requests == []
    shop.dotmem("forget", rule["id"])
    session.end()
    assert (len(api.questions), shop.rules(), len(shop.notes("bugfix"))) == (1, [], 1)


def test_a_model_opens_and_closes_work_and_amends_its_note(shop, api):
    [fix] = shop.add({"type": "bugfix", "title": "The discount in total is wrong", "body": "- It is too low"})
    api.answer("", written(type="todo", title="Add refunds"))
    whole_session(shop, "first")
    [todo] = shop.json("todo")
    closed = [{"id": todo["id"], "status": "done"}, {"id": fix.id, "status": "done"}]
    api.answer("", written(amends=fix.id) | {"closed": closed})
    whole_session(shop, "second")
    assert shop.json("todo") == []
    assert [(note["id"], note["title"]) for note in shop.notes("bugfix")] == [(fix.id, "Discounts are percentages")]


@pytest.mark.parametrize(("facts", "is_whole"), [(12, True), (60, False)])
def test_a_model_rewrites_or_retires_only_a_note_that_it_saw_whole(shop, api, facts, is_whole):
    body = "\n".join(f"- Coupon {number} takes {number} percent off" for number in range(facts))
    [fix] = shop.add({"type": "bugfix", "title": "The discount in total is wrong", "body": body, "created": EARLIER})
    api.answer("", written(amends=fix.id) | {"retired": [fix.id]})
    whole_session(shop)
    assert list(question(api)["known_notes"]) == [fix.id]
    assert question(api).get("note_texts") == ({fix.id: body} if is_whole else None)
    assert ("retired" in offered(api)) == is_whole
    held = {note["id"]: note for note in shop.notes("bugfix")}
    assert ("Coupon 11" in held[fix.id]["body"]) != is_whole and len(held) == (1 if is_whole else 2)
    assert not any(note.get("supersedes") for note in held.values())


def test_a_model_retires_only_our_own_notes_and_not_one_that_was_restored(shop, api, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    about = {"type": "decision", "created": EARLIER}
    shop.add(
        about | {"id": "first", "title": "Coupons are cents"},
        about | {"id": "wrong", "title": "The discount in total is a flat amount", "supersedes": ["first"]},
        about | {"id": "pinned", "title": "The discount in total is rounded down", "pinned": True},
    )
    theirs = shop.json("remember", "DECISION: the discount test treats a discount as cents")["id"]
    api.answer("", ruling(retired=["unknown", "pinned", theirs, "wrong"]))
    whole_session(shop)
    assert {"pinned", theirs, "wrong"} <= question(api)["known_notes"].keys()
    assert {note["id"] for note in shop.notes("decision")} == {"pinned", theirs}
    following = shop.session("s2")
    following.start()
    assert "`dotmem restore wrong`" in following.notice
    shop.dotmem("restore", "wrong")
    whole_session(shop, "s3")
    assert len(api.questions) == 2 and "wrong" in question(api)["known_notes"]
    assert {note["id"] for note in shop.notes("decision")} == {"pinned", theirs, "wrong"}


def test_a_model_supersedes_our_note_but_only_disputes_a_persons(shop, api):
    [ours] = shop.add({"type": "decision", "title": "The discount in total is subtracted as cents"})
    theirs = shop.json("remember", "DECISION: the discount test treats a discount as cents")["id"]
    api.answer("", written(type="decision", supersedes=[ours.id, "unknown"], amends=theirs))
    whole_session(shop)
    [new] = [note for note in shop.notes() if note["title"] == "Discounts are percentages"]
    assert (new["supersedes"], new["disputes"]) == ([ours.id], [theirs])
    context = shop.dotmem("context").stdout
    assert ours.id not in context and f"[disputed by {new['id']}]" in context
    assert [entry["id"] for entry in shop.json("check")] == [theirs]


@pytest.mark.parametrize(("name", "effort"), [("", "low"), ("claude-haiku-4-5", None)])
def test_the_request_and_its_answer_follow_the_apis_contract(shop, api, monkeypatch, name, effort):
    monkeypatch.setenv("DOTMEM_MODEL", name)
    api.answer("", written(type="Bugfix"))
    whole_session(shop)
    assert titles(shop, "bugfix") == ["Discounts are percentages"]
    output = api.questions[0]["body"]["output_config"]
    assert output.get("effort") == effort
    assert "bugfix" in output["format"]["schema"]["properties"]["observations"]["items"]["properties"]["type"]["enum"]


def test_a_model_is_spared_remarks_and_a_plans_steps_but_nothing_that_the_person_said(shop, api):
    steps = "".join(f"{number}. Rename one more basket.\n" for number in range(200))
    plan = f"# Carts\n\nBaskets confuse people.\n\n```python\nclass Cart: ...\n```\n\n{steps}"
    finding = "The basket is also the name of a table, which the invoice job reads at night. " * 3
    talk = Talk(shop).prompt(f"Implement the following plan:\n\n{plan}").says("Now I edit it.").edit("shop/cart.py")
    talk.says(finding).run("make all").answer("Done.").prompt(steps).answer("No.")
    shop.dotmem("flush")
    [question] = api.questions
    shown_plan, *rest = json.loads(question["body"]["messages"][0]["content"])["conversation"].values()
    assert "Baskets confuse people" in shown_plan and "class Cart" not in shown_plan and len(shown_plan) < len(plan) / 3
    assert [text for text in rest if not text.startswith("- ")] == [finding.strip(), "Done.", steps.strip(), "No."]


def test_the_model_is_shown_what_the_projects_shared_documents_say(shop, api):
    shop.write("AGENTS.md", "# Pricing\nA discount is a percentage, and never cents.\n# Zoo\nWalruses prefer herring.")
    shop.write("CLAUDE.local.md", "My own discount is a percentage of 40, in cents.")
    api.answer("", written())
    whole_session(shop)
    assert question(api)["documented"] == ["Pricing: A discount is a percentage, and never cents."]
