"""Notes that were written under a clock set ahead do not pass for the newest."""

import shutil
import time

from dotmem.notes import dates
from dotmem.operations import misdated
from dotmem.writing import pages

YEAR = 365 * 86400


def test_later_work_leads_on_every_clone(shop, monkeypatch):
    ahead, earlier = dates.iso(time.time() + YEAR), dates.iso(time.time() - 86400)
    shop.add({"type": "change", "title": "Work of yesterday", "created": earlier})
    shop.add(
        {"type": "session", "title": "Skewed session", "created": ahead, "body": "## Completed\n- Gift wrap"},
        {"type": "change", "title": "Skewed work", "created": ahead},
    )
    typed = f"---\ntype: change\ncreated: {ahead}\n---\nTyped words\n"
    shop.write(".memory/observations/mine.md", typed)
    shop.session().fix_the_discount()
    page = (shop.store / "MEMORY.md").read_text()
    left_off = shop.session("next").start().lower().partition("left off")[2].partition("\n## ")[0]
    assert "subtracted the discount" in left_off and "skewed" not in left_off
    recent = page.partition("## Recent")[2]
    assert recent.index("subtracted") < recent.index("Skewed work") < recent.index("Work of yesterday")
    shop.settle()
    assert (shop.store / "observations/mine.md").read_text() == typed
    shutil.rmtree(shop.project.state.cache)
    monkeypatch.setattr(time, "time", lambda: dates.epoch(ahead) + YEAR)
    with shop.workspace() as workspace:
        assert pages.render(workspace.library) == page
        assert not any(entry.by_person for entry in workspace.catalog.of_type("session"))


def test_a_clock_that_is_behind_changes_no_date_and_no_order(shop, monkeypatch):
    shop.add(
        *(
            {"type": "change", "title": f"Day {day}", "created": dates.iso(time.time() - day * 86400)}
            for day in range(4)
        )
    )
    page, now = (shop.store / "MEMORY.md").read_text(), time.time()
    monkeypatch.setattr(time, "time", lambda: now - YEAR)
    with shop.workspace() as workspace:
        misdated.mark(workspace)
    assert "future date" in shop.commits()[0] and (shop.store / "MEMORY.md").read_text() == page
