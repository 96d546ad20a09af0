import time

import pytest
import time_machine

from dotmem.mcp.server import Session as McpSession
from dotmem.notes import dates
from support.transcript import Talk, bring


def ago(days):
    return dates.iso(time.time() - days * 86400)


def test_a_recap_tells_each_thing_once_under_its_heading(shop):
    session = "## Completed\n- Add gift wrap\n- Committed: feat: wrap\n- Renamed the <b>cart</b>\n- Edited a.py"
    session += "\n## Next steps\n- Price the ribbon"
    shop.add(
        {"type": "feature", "title": "Add gift wrap", "session": "s", "created": ago(1)},
        {"type": "session", "title": "Wrap", "session": "s", "body": session, "created": ago(0.5)},
        {"type": "decision", "title": "Use Redis", "id": "old", "created": ago(3)},
        {"type": "decision", "title": "Use Postgres", "supersedes": ["old"], "created": ago(2)},
        {"type": "lesson", "title": "Freeze the clock", "created": ago(2)},
        {"type": "bugfix", "title": "An old leak", "created": ago(20)},
        {"type": "todo", "title": "Port the importer", "created": ago(20)},
    )
    shop.dotmem("done", shop.json("remember", "TODO: Call the bank")["id"])
    [recap] = shop.json("recap")
    assert {name: [item["text"] for item in recap[name]] for name in ("done", "decided", "learned", "still_open")} == {
        "done": ["Add gift wrap", "Renamed the <b>cart</b>", "Call the bank"],
        "decided": ["Use Postgres"],
        "learned": ["Freeze the clock"],
        "still_open": ["Port the importer", "Price the ribbon"],
    }
    assert "- Renamed the \\<b>cart" in shop.dotmem("recap").stdout
    said, failed = McpSession(str(shop.root)).call("recap", {"since": "30d", "until": "10d"})
    assert not failed and "An old leak" in said and "gift wrap" not in said and "bank" not in said
    assert "not a date" in shop.dotmem("recap", "--all-projects", "--since", "soon", code=2).stderr


def test_the_next_steps_are_those_of_the_latest_session(shop):
    older = {"title": "Wrap", "body": "## Next steps\n- Price the ribbon", "created": ago(4), "updated": ago(3)}
    newer = {"title": "Cards", "body": "## Next steps\n- Print the cards", "created": ago(1)}
    shop.add(older | {"type": "session", "session": "s1"}, newer | {"type": "session", "session": "s2"})
    assert [item["text"] for item in shop.json("recap")[0]["still_open"]] == ["Print the cards"]


def test_after_a_break_it_tells_of_the_last_week_of_work(shop):
    shop.add({"title": "Add gift wrap", "created": ago(12)}, {"title": "Add coupons", "created": ago(40)})
    said = shop.dotmem("recap").stdout
    assert "gift wrap" in said and "coupons" not in said and dates.day(ago(19)) in said
    assert dates.day(ago(3)) in shop.dotmem("recap", "--since", "3d").stderr
    assert shop.dotmem("recap", "--all-projects").stdout == ""


@pytest.mark.parametrize("live", [True, False])
def test_a_session_of_several_days_is_told_by_its_days(shop, live):
    work = {ago(10): "Add gift wrap", ago(3): "Round the totals", ago(2): "", ago(1): "Translate the banner"}
    talk = Talk(shop, live=live)
    for number, (when, subject) in enumerate(work.items()):
        with time_machine.travel(dates.epoch(when)):
            talk.prompt("Do the next thing").edit(f"shop/part{number}.py")
            if subject:
                talk.run(f"git commit -am '{subject}'", f"[main 001011{number}] {subject}")
            talk.answer("Done.")
    if not live:
        bring(shop, talk.path)
    for when, subject in work.items():
        [recap] = shop.json("recap", "--since", dates.day(when), "--until", dates.day(when))
        assert [item["text"] for item in recap["done"]] == [subject or "Edited shop/part2.py"]


def test_a_start_after_the_end_is_refused(shop):
    for command in ("recap", "search", "log"):
        refused = shop.dotmem(command, "--since", "2026-03-02", "--until", "2026-03-01", code=2)
        assert "is after the end" in refused.stderr
        shop.dotmem(command, "--since", "2026-03-01", "--until", "2026-03-01")
