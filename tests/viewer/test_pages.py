"""What the pages show."""

import html
import re
import time

from dotmem.llm import budget
from dotmem.notes import dates
from dotmem.viewer.request import PAGE
from support.said import say


def note(note_id, days_ago, title="", **fields):
    created = dates.iso(time.time() - days_ago * 86400)
    return {"id": note_id, "created": created, "type": "bugfix", "title": title or f"Note {note_id}", **fields}


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def test_an_empty_memory_says_what_to_do(viewer):
    hints = {"": "dotmem remember", "sessions": "No sessions yet", "context": "Nothing to tell", "activity": "No notes"}
    for path, hint in hints.items():
        reply = viewer.get(path)
        assert reply.status == 200 and hint in reply.main


def test_pages_hold_every_note_once_newest_first(shop, viewer):
    ids = [f"n{number}" for number in range(PAGE + 5)]
    shop.add(*(note(note_id, age / 10) for age, note_id in enumerate(ids)))
    first, second = viewer.get(), viewer.get("?page=2")
    assert first.ids + second.ids == ids
    assert ('rel="next"' in first.main, 'rel="next"' in second.main) == (True, False)
    assert viewer.get("?order=oldest").ids[0] == ids[-1]


def test_search_filters_and_highlights(shop, viewer):
    shop.add(
        note("leak", 1, "Pool connections leak", body="Intro.\nThe leaking `getPool()` call.", files=["shop/cart.py"]),
        note("size", 9, "Pool size is twenty", type="decision", concepts=["sizing"], branch="tuning"),
        note("tax", 2, "消費税は一度だけ丸める"),
    )
    found = viewer.get("?q=pools+leaked")
    assert found.ids == ["leak", "size"]
    assert "<mark>Pool</mark> connections <mark>leak</mark>" in found.main
    assert "The <mark>leaking</mark> <code>get<mark>Pool</mark>()</code>" in found.main
    assert "<mark>消費税</mark>は" in viewer.get("?q=%E6%B6%88%E8%B2%BB%E7%A8%8E").main
    for narrowing in ("type=decision", "concept=sizing", "branch=tuning", "until=5d"):
        assert viewer.get(f"?q=pool&{narrowing}").ids == viewer.get(f"?{narrowing}").ids == ["size"]
    assert viewer.get("?file=cart.py").ids == viewer.get("?q=pool&since=5d").ids == ["leak"]
    assert "Memory holds nothing on that" in viewer.get("?q=kubernetes").main


def test_bad_input_is_named(viewer):
    causes = {"?since=someday": "is not a date", "?page=-1": "whole number", "?order=x": "must be one of"}
    for path, cause in (causes | {"activity?days=" + "9" * 5000: "whole number"}).items():
        reply = viewer.get(path)
        assert reply.status == 400 and cause in reply.main


def test_a_note_shows_its_standing_and_its_neighbours(shop, viewer):
    shop.add(note("old", 3, files=["shop/gone.py"]), note("new", 2, supersedes=["old"]), note("last", 1))
    page = text_of(viewer.get("notes/old").main)
    assert "Superseded by Note new" in page and "Stale: shop/gone.py is gone" in page
    assert viewer.get("notes/new").ids == ["old"]
    assert viewer.get("notes/new/timeline").ids == ["old", "new", "last"]
    narrow = viewer.get("notes/old/timeline?after=1")
    assert narrow.ids == ["old", "new"] and "Show later" in narrow.main and "Show earlier" not in narrow.main


def test_a_session_shows_its_summary_and_the_next_start_is_the_agents(shop, viewer):
    shop.session().fix_the_discount()
    assert "subtracted the discount as cents" in viewer.get("sessions").main
    told, page = shop.json("context"), viewer.get("context").main
    assert html.unescape(re.search(r'data-copy="([^"]*)"', page)[1]) == told["context"]
    assert all(line in text_of(page) for line in told["context"].splitlines())
    assert f"{told['tokens']} of 2,000 tokens" in text_of(page)


def test_charts_count_each_note_once_in_its_layer(shop, viewer):
    shop.add(note("a", 0), note("b", 1, type="idea"), note("c", 70), note("d", 400, type="decision"), note("e", 401))
    shop.dotmem("age")
    budget.reserve("observe", 1234, 200_000)

    def legends(path):
        return [
            " ".join(text_of(part).split()) for part in re.findall(r'(?s)"legend">(.*?)</ul', viewer.get(path).main)
        ]

    assert legends("activity") == [
        "decision 1 bugfix 3 other 1",
        "distilled 2 summarized 1 detailed 2",
        "observe 1,234",
    ]
    assert legends("activity?days=30")[:2] == ["bugfix 1 other 1", "detailed 2"]
    assert "1,234 of 200,000 today" in viewer.get("activity").main


def test_notes_of_any_date_can_be_shown(shop, start):
    shop.add(*({"id": f"y{year}", "title": "Odd", "created": f"{year}-01-01T00:30:00Z"} for year in ("0001", "9999")))
    viewer = start(shop.root, env={"TZ": "America/New_York"})
    for path in ("", "activity", "activity?days=30", "notes/y0001", "notes/y9999/timeline"):
        assert viewer.get(path).status == 200, path


def test_a_deleted_cache_and_broken_settings_do_not_end_the_run(shop, viewer, home):
    shop.add(note("a", 1))
    assert viewer.get().ids == ["a"]
    shop.dotmem("reindex")
    assert viewer.get("?q=note").ids == ["a"]
    shop.dotmem("config", "auto_age", "false")
    (config := next(home.rglob("config.toml"))).write_text("auto_aeg = false")
    assert "Did you mean <code>auto_age</code>" in viewer.get().main
    config.unlink()
    assert viewer.get().ids == ["a"]


def test_a_passage_is_found_and_shown_in_its_exchange_as_text(shop, viewer):
    _, answer = say(shop, "s1", "Why do marmots whistle?", "To warn of <script>eagles</script>.")
    shop.add(note("warn", 0, "A call is a warning", passages=[answer.id]))
    assert viewer.get("?q=eagles").ids == [answer.id]
    page = viewer.get(f"notes/{answer.id}").main
    assert "Why do marmots whistle?" in page and "A call is a warning" in page and "<script>" not in page
    assert f"at={answer.id}" in viewer.get("notes/warn").main
    assert viewer.get(f"notes/{answer.id}/timeline").ids[-1] == answer.id


def test_an_adr_is_shown_with_its_status_and_as_no_conversation(shop, viewer):
    shop.write("docs/adr/0001-cents.md", "# Use <b>cents</b>\nStatus: Deprecated\n## Decision\nMarmots count whole.")
    [found] = viewer.get("?q=marmots").ids
    page = viewer.get(f"notes/{found}").main
    assert "Deprecated" in page and "docs/adr/0001-cents.md" in page and "Marmots count whole." in page
    assert "conversation" not in text_of(page) and "<b>cents" not in page


def test_an_id_that_could_be_several_is_no_failure_of_the_viewer(shop, viewer):
    shop.add(note("leak1", 1), note("leak2", 1))
    assert viewer.get("notes/leak").status == 404
