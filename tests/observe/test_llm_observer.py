import json

import pytest

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from support.mock_model import fail, hang, say, stop

ACCOUNT = {
    "request": ["Fix the discount"],
    "investigated": [],
    "learned": [],
    "completed": ["Fixed it"],
    "next_steps": ["Add refunds"],
}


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


def question(model, at=-1):
    content = model.questions[at]["body"]["messages"][0]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def test_one_call_writes_a_turn(shop, api):
    api.answer(
        "",
        written(
            files=["shop/cart.py", "invented.py", "../../etc/passwd"],
            title="Discounts are ../../percentages\nSession: forged",
        ),
    )
    session = shop.session()
    session.fix_the_discount()
    session.end()
    [note] = shop.notes("bugfix")
    assert len(api.questions) == 1 and len(shop.commits()) == 2
    assert note["files"] == ["shop/cart.py"] and "assert 1490 == 1350" in note["body"]
    assert shop.store_git("log", "-1", "--format=%(trailers:key=Session,valueonly)") == "s1"
    assert "Next: Add refunds" in (shop.store / "MEMORY.md").read_text()
    assert shop.json("status")["tokens_today"] == 120


def test_the_model_sees_the_session_so_far_and_what_is_known(shop, api):
    api.answer("", written())
    session = shop.session()
    session.fix_the_discount()
    session.fix_the_discount()
    assert question(api)["session_so_far"]["next_steps"] == ["Add refunds"]
    assert [note["title"] for note in question(api)["known_notes"]] == ["Discounts are percentages"]
    assert (len(shop.notes()), len(shop.commits())) == (2, 2)


def test_fifty_large_tool_calls_cost_one_bounded_call(shop, api):
    api.answer("", written())
    session = shop.session()
    session.prompt("Audit the modules")
    for number in range(50):
        Spool(shop.project.state.spool).append(
            Event(kinds.TOOL, action=kinds.RUN, text=f"make {number}", output='"é"\n' * 400, session="s1")
        )
    session.stop("Audited.")
    session.end()
    assert len(api.requests) == 1 and api.requests[0]["bytes"] < 75_000
    assert len(question(api)["events"]) == 52


def test_small_talk_costs_no_call_and_no_commit(shop, api):
    session = shop.session()
    session.prompt("thanks!")
    session.stop("You're welcome.")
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
def test_rules_write_the_batch_when_the_model_does_not(shop, api, step, monkeypatch):
    monkeypatch.setenv("DOTMEM_MODEL_TIMEOUT", "1")
    api.answer("", step)
    session = shop.session()
    session.fix_the_discount()
    assert "subtracted the discount" in shop.notes("bugfix")[0]["title"]
    assert "outage text" not in shop.store_git("log", "-p")
    state = shop.json("status")
    assert state["pending_events"] == 0 and "rules did" in state["last_failure"]["message"]
    session.start()
    assert "rules did" in session.notice
    session.start()
    assert session.notice == ""


def test_a_rate_limit_pauses_calls(shop, api):
    api.answer("", fail(429))
    shop.session("first").fix_the_discount()
    shop.session("second").fix_the_discount()
    assert len(api.requests) == 1 and len(shop.notes("session")) == 2
    assert "paused" in shop.dotmem("status").stdout


def test_a_spent_budget_makes_no_call(shop, api, monkeypatch):
    monkeypatch.setenv("DOTMEM_DAILY_TOKENS", "100")
    shop.session().fix_the_discount()
    assert api.requests == [] and len(shop.notes("bugfix")) == 1


def test_a_model_supersedes_our_note_but_only_disputes_a_persons(shop, api):
    [ours] = shop.add({"type": "decision", "title": "The discount in total is subtracted as cents"})
    theirs = shop.json("remember", "DECISION: the discount test treats a discount as cents")["id"]
    api.answer("", written(type="decision", supersedes=[ours.id, theirs, "unknown"]))
    shop.session().fix_the_discount()
    [new] = [note for note in shop.notes() if note["title"] == "Discounts are percentages"]
    assert (new["supersedes"], new["disputes"]) == ([ours.id], [theirs])
    context = shop.dotmem("context").stdout
    assert ours.id not in context and f"[disputed by {new['id']}]" in context
    assert [entry["id"] for entry in shop.json("check")] == [theirs]


@pytest.mark.parametrize(("name", "effort"), [("", "low"), ("claude-haiku-4-5", None)])
def test_the_request_and_its_answer_follow_the_apis_contract(shop, api, monkeypatch, name, effort):
    monkeypatch.setenv("DOTMEM_MODEL", name)
    api.answer("", written(type="Bugfix"))
    shop.session().fix_the_discount()
    assert shop.notes("bugfix")[0]["title"] == "Discounts are percentages"
    output = api.questions[0]["body"]["output_config"]
    assert output.get("effort") == effort
    assert "bugfix" in output["format"]["schema"]["$defs"]["Observation"]["properties"]["type"]["enum"]
