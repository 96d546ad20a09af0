"""The record of use: what sessions were told, what they did with it, and what that changes."""

import json
import os
import time
from pathlib import Path

import pytest

from dotmem.capture import cursor as cursors
from dotmem.project import use_log
from dotmem.recall import use
from dotmem.text import tokens

CART = "kq7m2x4ab"
ERROR = "ModuleNotFoundError: No module named 'marmot_feed'"
LONG = "\n\n".join(f"Paragraph {number} says much more about the cart and its prices." for number in range(12))


def lesson(note_id=CART, title="Mind the cart", **fields):
    return {"id": note_id, "type": "lesson", "title": title, "files": ["shop/cart.py"], **fields}


def decision(*arguments, **fields):
    """A model's note. Two others on one subject would be gathered into the handbook, and told as its lines."""
    return lesson(*arguments, type="decision", agent="claude-code", passages=["p1"], **fields)


def visit(shop, name, answer="Looked."):
    """Run a session that touches the cart, and return what it was told there."""
    session = shop.session(name)
    session.prompt("ok")
    told = session.read("shop/cart.py")
    session.stop(answer)
    return told


def outcomes(shop, session="s1"):
    return {each["id"]: each["outcomes"] for each in shop.json("stats", "--session", session)["told"]}


def log(shop):
    return Path(shop.project.state.use_log).read_text()


def test_stats_give_what_was_told_by_which_cue_and_at_what_cost_and_the_log_has_no_text(shop):
    assert "No session has been told" in shop.dotmem("stats").stdout
    shop.add(lesson())
    session = shop.session()
    briefing, reminder = session.start(), session.read("shop/cart.py")
    stats = shop.json("stats")
    costs = [(each["cue"], each["told"], each["used"], each["tokens"]) for each in stats["cues"]]
    assert costs == [("start", 1, 0, tokens(briefing)), ("file", 1, 0, tokens(reminder))]
    assert stats["tokens"] == tokens(briefing) + tokens(reminder) and stats["sessions"] == 1
    listed = shop.dotmem("stats", "--session", "last").stdout
    assert "One of its files was touched" in listed and f"{CART} lesson: Mind the cart" in listed
    assert "cart" not in log(shop)
    assert "no session `other`" in shop.dotmem("stats", "--session", "other", code=None).stderr


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (lambda session, path: session.tool("mcp__dotmem__get_observations", {"ids": [CART]}, "Mind"), ["opened"]),
        (lambda session, path: session.run(f"dotmem show {CART[:4]} --json", "Mind"), ["opened"]),
        (lambda session, path: session.run(f"cd . && dotmem show {CART}", "Mind"), ["opened"]),
        (lambda session, path: session.read(path), ["opened"]),
        (lambda session, path: session.run(f"cat {path}", "Mind"), ["opened"]),
        (lambda session, path: session.run(f"git commit -m 'As {CART} says'", "[main 1a2b3c4] As it says"), ["cited"]),
        (lambda session, path: session.stop(f"I followed [{CART}]."), ["cited"]),
        (lambda session, path: session.tool("mcp__dotmem__search", {"query": "cart"}, f"{CART} Mind"), []),
        (lambda session, path: session.prompt(f"What is {CART}?"), []),
    ],
)
def test_what_counts_as_use(shop, step, expected):
    shop.add(lesson())
    session = shop.session()
    session.prompt("ok")
    session.read("shop/cart.py")
    step(session, next(shop.store.glob("lessons/*.md")).relative_to(shop.root))
    session.stop("Done.")
    assert outcomes(shop) == {CART: expected}
    assert [each["id"] for each in shop.json("stats")["most_used"]] == ([CART] if expected else [])


def test_use_is_read_from_a_transcript_too(shop, tmp_path):
    shop.add(lesson())
    transcript = tmp_path / "s1.jsonl"
    transcript.write_text("")
    session = shop.session(transcript_path=str(transcript), prompt_id="p1")
    session.prompt("Look at the cart")
    session.read("shop/cart.py")
    call = {"type": "tool_use", "id": "t1", "name": "mcp__dotmem__get_observations", "input": {"ids": [CART]}}
    messages = [
        ("user", "Look at the cart"),
        ("assistant", [call]),
        ("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "Mind the cart"}]),
        ("assistant", [{"type": "text", "text": "Looked."}]),
    ]
    common = {
        "sessionId": "s1",
        "promptId": "p1",
        "cwd": str(shop.root),
        "timestamp": time.strftime("%FT%TZ", time.gmtime()),
    }
    rows = [
        {**common, "type": role, "uuid": f"u{at}", "parentUuid": f"u{at - 1}" if at else None}
        | {"message": {"role": role, "content": content}}
        for at, (role, content) in enumerate(messages)
    ]
    transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
    session.stop("Looked.")
    assert outcomes(shop) == {CART: ["opened"]}


def test_reading_a_document_that_was_told_opens_it(shop):
    shop.write("docs/adr/0001-cents.md", "# Use cents\n\n## Decision\n\n`shop/cart.py` counts in cents.\n")
    shop.commit("Decide")
    shop.dotmem("flush")
    session = shop.session()
    session.prompt("ok")
    assert "counts in cents" in session.read("shop/cart.py")
    session.read("docs/adr/0001-cents.md")
    session.stop("Done.")
    assert list(outcomes(shop).values()) == [["opened"]]


def test_a_mistake_comes_back_only_after_its_lesson_was_told(shop):
    shop.add(lesson(body=f"- `make` failed: `{ERROR}`", files=[]))
    assert "Mind the cart" in shop.session("first").fail("make", ERROR)
    assert shop.json("stats")["came_back"] == []
    briefed = shop.session("briefed")
    briefed.start()
    briefed.fail("make", ERROR)
    briefed.fail("make", ERROR)
    [found] = shop.json("stats")["came_back"]
    assert (found["id"], found["told"], found["came_back"]) == (CART, 2, 1)
    assert "came back in 1" in shop.dotmem("stats").stdout


def test_use_lifts_a_lesson_and_being_shown_does_not(shop):
    shop.add(lesson(created="2020-01-01T00:00:00Z"))
    shop.add(*({"type": "lesson", "title": f"Newer lesson {number}"} for number in range(12)))
    assert "Mind the cart" in visit(shop, "shown")
    before = shop.dotmem("context").stdout
    assert "Mind the cart" not in before
    visit(shop, "using", f"As {CART} says.")
    after = shop.dotmem("context").stdout
    assert after.index("Mind the cart") < after.index("Newer lesson") and after.count("Newer lesson") == 7
    os.remove(shop.project.state.use_log)
    assert shop.dotmem("context").stdout.count("Newer lesson") == 8


@pytest.mark.parametrize(("body", "is_lowered"), [(LONG, True), ("Count in cents.", False)])
def test_only_what_needed_opening_is_lowered_for_being_ignored(shop, body, is_lowered):
    shop.dotmem("config", "auto_age", "false")
    shop.add(decision(body=body), decision("zz7m2x4ab", "An older one", created="2020-01-01T00:00:00Z"))
    for number in range(5):
        told = visit(shop, f"s{number}")
    assert (told.index("An older one") < told.index("Mind the cart")) == is_lowered
    assert CART in [each["id"] for each in shop.json("stats")["never_needed"]]


def test_noise_is_not_told_until_the_mark_is_taken_off_and_a_rule_cannot_be_noise(shop):
    shop.add(lesson(), {"id": "rule1", "type": "rule", "title": "Use pnpm"})
    assert "Marked “Mind the cart” as noise" in shop.dotmem("noise", CART[:4]).stdout
    session = shop.session()
    assert "Mind the cart" not in session.start() + session.read("shop/cart.py")
    assert shop.json("search", "mind the cart")[0]["id"] == shop.json("stats")["noise"][0]["id"] == CART
    shop.dotmem("noise", CART, "--off")
    assert "Mind the cart" in visit(shop, "later")
    assert "is a rule, and so is always told" in shop.dotmem("noise", "rule1", code=None).stderr


def test_a_line_shares_the_use_and_the_mark_of_the_note_that_it_stands_for(shop):
    shop.add(lesson(), lesson("zz7m2x4ab", "Another one"))
    assert " chapter, " in visit(shop, "s1", f"As {CART} says.")
    assert sorted(outcomes(shop).values()) == [[], ["cited"]]
    assert {each["type"] for each in shop.json("stats")["most_used"]} == {"chapter", "lesson"}
    shop.dotmem("noise", CART)
    assert "Mind the cart" not in visit(shop, "s2")


def test_nothing_is_logged_off_the_record(shop):
    shop.add(lesson())
    visit(shop, "open")
    session = shop.session("secret")
    session.prompt("dotmem:off")
    assert "Mind the cart" in session.read("shop/cart.py")
    session.run(f"dotmem show {CART}", "Mind the cart")
    session.stop(f"As {CART} says.")
    assert {row.session for row in use.rows(shop.project)} == {"open"}


def test_a_turn_that_goes_off_the_record_takes_its_rows_along(shop):
    shop.add(lesson())
    session = shop.session()
    session.prompt("Look at the cart, please")
    session.read("shop/cart.py")
    session.stop("Looked.")
    assert CART in log(shop)
    with cursors.editing(shop.project, "s1") as cursor:
        cursor.withdraw(cursor.hook_recorded, "2020-01-01T00:00:00Z")
    shop.dotmem("flush")
    assert log(shop) == ""


def test_a_purge_takes_a_note_or_a_session_out_of_the_log(shop):
    shop.add(decision(), decision("zz7m2x4ab", "Another one"))
    visit(shop, "first", f"As {CART} says.")
    visit(shop, "second")
    shop.dotmem("forget", "--session", "second", "--purge", "--yes")
    assert "first" in log(shop) and "second" not in log(shop)
    shop.dotmem("forget", CART, "--purge", "--yes")
    assert CART not in log(shop) and "zz7m2x4ab" in log(shop) and use_log.lifts(shop.project) == {}


def test_the_log_is_bounded_and_damage_is_passed_over(shop):
    lines = [use_log.line(f"s{number}", use_log.TOLD, CART, "lesson", 9, "file") for number in range(use.MAX_ROWS + 1)]
    use_log.add(shop.project, [*lines, "1700000000 cart", "\0\t\t", f"1\told\ttold\t{CART}\tlesson\tfile\t9"])
    use.settle(shop.project)
    rows = use.rows(shop.project)
    assert use.MAX_ROWS / 2 < len(rows) < use.MAX_ROWS and rows[-1].session == f"s{use.MAX_ROWS}"
