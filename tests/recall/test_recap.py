import time

from dotmem.mcp.server import Session as McpSession
from dotmem.notes import dates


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
