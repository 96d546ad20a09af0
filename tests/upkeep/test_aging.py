import shutil
import time

import pytest

from dotmem.notes import dates
from dotmem.operations.age import age
from dotmem.recall.search import search
from support.world import Shop

ANIMALS = ["marmot", "walrus", "heron", "otter", "badger", "lemur", "bison", "gecko"]


def ago(days):
    return dates.iso(time.time() - days * 86400)


def old_notes(days):
    notes = [
        {
            "id": name,
            "type": "bugfix",
            "title": f"The {name} query leaked",
            "body": f"- Cause: `{name}_pool`\n- Seen in CI\n- And at night\n- Deep detail {name}ology",
        }
        for name in ANIMALS
    ]
    notes[0] |= {"type": "decision", "title": "The marmot store is Postgres"}
    notes[1] |= {"type": "change"}
    return [note | {"concepts": ["database"], "created": ago(days)} for note in notes]


def run_aging(shop):
    with shop.workspace() as workspace:
        age(workspace)


def files(shop, folder):
    return sorted((shop.store / folder).rglob("*.md"))


def found(shop, query):
    with shop.workspace() as workspace:
        return [(hit.note.id, bool(hit.note.aged)) for hit in search(workspace, query)]


def test_old_notes_become_a_chapter_and_a_summary_and_a_second_run_changes_nothing(shop):
    shop.add(*old_notes(40), {"title": "Recent", "created": ago(5)})
    before = shop.commits()
    foreseen = shop.dotmem("age", "--dry-run").stdout
    assert "Would fold 7 notes into the handbook\nWould summarize 8 notes into Work in " in foreseen
    assert shop.commits() == before
    shop.dotmem("age")
    summarize, fold, *older = shop.commits()
    assert older == before and summarize.startswith("Summarize 8 notes") and fold.startswith("Fold 7 notes")
    assert "marmot" in shop.store_git("log", "-1", "--format=%b")
    [summary], [chapter] = shop.notes("summary"), files(shop, "handbook")
    assert summary["body"] == "## Changes\n- The walrus query leaked [walrus]" and len(summary["sources"]) == 8
    assert "## Decisions\n\n- The marmot store is Postgres. Cause: `marmot_pool`." in chapter.read_text()
    assert len(files(shop, "observations")) == 1
    assert "Nothing is due" in shop.dotmem("age").stdout
    assert shop.commits()[2:] == before


def test_the_log_gives_the_title_of_a_note_that_aged(shop):
    shop.add(*old_notes(40), {"title": "Carts round down", "files": ["shop/round.py"], "created": ago(40)})
    shop.dotmem("age")
    [removal] = [line for line in shop.dotmem("log", "--file", "shop/round.py").stdout.splitlines() if "  - " in line]
    assert "Carts round down" in removal


def test_a_subject_is_one_chapter_across_quarters_and_a_note_with_none_stays_in_its_summary(shop):
    first, second = old_notes(400)[2], old_notes(300)[3]
    shop.add(first, {"id": "stray", "type": "decision", "title": "Ship on Mondays", "created": ago(400)})
    run_aging(shop)
    assert [subject.split()[0] for subject in shop.commits()[:2]] == ["Distill", "Summarize"]
    assert files(shop, "handbook") == []
    shop.add(second)
    run_aging(shop)
    [chapter] = files(shop, "handbook")
    assert "(heron)" in chapter.read_text() and "(otter)" in chapter.read_text()
    older, newer = shop.notes("summary")
    assert "## Decisions\n- Ship on Mondays [stray]" in older["body"] and "otter" not in newer["body"]


def test_what_people_own_is_never_aged(shop):
    *_, edited = shop.add(
        *(
            {"title": title, "created": ago(300), **more}
            for title, more in [("L", {"type": "lesson"}), ("P", {"pinned": True}), ("E", {})]
        )
    )
    (shop.store / edited.path).write_text((shop.store / edited.path).read_text() + "My words\n")
    shop.write(".memory/observations/2020-01-01-mine.md", "By hand")
    run_aging(shop)
    assert files(shop, "summaries") == [] and len(shop.notes()) == 4


@pytest.mark.parametrize("days", [40, 300])
def test_aging_loses_nothing(shop, tmp_path, days):
    shop.add(*old_notes(days))
    run_aging(shop)
    assert found(shop, "walrusology") == [("walrus", True)]
    shutil.rmtree(shop.project.state.cache)
    for clone in (shop, Shop(tmp_path / "clone").init(shop.store)):
        assert found(clone, "walrusology") == [("walrus", True)]
        assert clone.json("search", "marmot store postgres")[0]["cites"] == ["marmot"]
        [shown] = clone.json("show", "heron")
        assert "heronology" in shown["body"] and shown["summary"] in files(clone, "summaries")[0].name
        assert f"[aged into {shown['summary']}]" in clone.dotmem("timeline", "heron").stdout


def test_restore_brings_a_note_back_for_good(shop):
    original = shop.store / shop.add(*old_notes(300))[2].path
    text = original.read_text()
    run_aging(shop)
    shop.dotmem("restore", "heron")
    run_aging(shop)
    assert original.read_text() == text and found(shop, "heronology") == [("heron", False)]
    assert "heron" not in files(shop, "summaries")[0].read_text()


def test_git_revert_undoes_aging_for_good(shop):
    shop.add(*old_notes(40))
    run_aging(shop)
    shop.dotmem("remember", "DECISION: Later work", "--concept", "database")
    shop.store_git("revert", "--no-edit", "HEAD~1")
    shutil.rmtree(shop.project.state.cache)
    run_aging(shop)
    assert files(shop, "summaries") == [] and len(files(shop, "observations")) == 9
    assert len(shop.notes()) == 9 and "summaries/2" not in (shop.store / "MEMORY.md").read_text()


def test_later_notes_join_the_months_summary(shop):
    notes = [note | {"type": "change"} for note in old_notes(40)]
    for part in (notes[:6], notes[6:]):
        shop.add(*part)
        run_aging(shop)
    [summary] = shop.notes("summary")
    assert all(f"[{name}]" in summary["body"] for name in ANIMALS)
    shop.store_git("revert", "--no-edit", "HEAD~2")
    run_aging(shop)
    assert len(files(shop, "observations")) == 6 and found(shop, "geckoology") == [("gecko", True)]
    assert "marmot" not in files(shop, "summaries")[0].read_text()


def test_the_worker_ages_by_itself_at_most_daily(shop):
    notes = old_notes(40)
    for part in (notes[:6], notes[6:]):
        shop.add(*part)
        shop.session().start()
        shop.settle()
    assert len(files(shop, "observations")) == 2


def test_a_full_summary_keeps_the_fix_that_took_most_attempts(shop):
    fix = {"type": "bugfix", "created": ago(40)}
    easy = [{**fix, "title": f"Easy fix {number}", "body": "- A longer account", "attempts": 2} for number in range(25)]
    shop.add(*easy, {**fix, "title": "Hard fix", "attempts": 9})
    run_aging(shop)
    [summary] = files(shop, "summaries")
    assert "- Hard fix" in summary.read_text()
    assert summary.read_text().count("- Easy fix") == 24
