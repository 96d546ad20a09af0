import json
import time

import pytest

from dotmem.llm import budget
from dotmem.notes import dates
from dotmem.notes.compose import compose
from dotmem.operations import fold
from dotmem.store.change import Change
from dotmem.writing.transaction import writing
from support.world import Shop

OLD = dates.iso(time.time() - 40 * 86400)
STORE = {"id": "store", "type": "decision", "title": "Carts are kept in Postgres", "created": OLD}
LEAK = {"id": "leak", "type": "bugfix", "title": "The cart query leaked", "body": "- In `cart_pool`", "created": OLD}


def handbook(shop):
    return "".join(path.read_text() for path in sorted(shop.store.glob("handbook/*.md")))


def line(text, *sources, **more):
    return {"chapter": "Storage", "section": "Decisions", "text": text, "sources": list(sources), **more}


def asked(api):
    return json.loads(api.questions[-1]["body"]["messages"][0]["content"])


def fixes(number, **fields):
    return [LEAK | {"id": f"fix{at}", "title": f"Leak {at} was closed", **fields} for at in range(number)]


@pytest.mark.parametrize(
    ("proposed", "believed"),
    [
        (line("We chose Postgres for carts, and `cart_pool` leaked.", "store", "leak"), True),
        (line("We chose Postgres for carts in shop/invented.py.", "store"), False),
        (line("We chose Postgres for carts, and `cart_pool` leaked.", "store"), False),
        (line("We chose Postgres for carts.", "store", "unknown"), False),
        (line("We chose to close the pool.", "store"), False),
    ],
    ids=["faithful", "invented path", "another note's identifier", "invented source", "only cited"],
)
def test_a_models_line_is_checked_against_its_sources_and_no_decision_is_dropped(shop, api, proposed, believed):
    shop.add(STORE, LEAK)
    api.answer("", {"lines": [proposed], "chapters": [{"title": "Storage", "read_when": "before a migration"}]})
    shop.dotmem("age")
    [summary] = shop.notes("summary")
    assert ("We chose" in shop.store_git("log", "-p")) is believed
    assert ("read_when: before a migration" in handbook(shop) and "(store, leak)" in handbook(shop)) is believed
    assert ("Carts are kept in Postgres [store]" in summary["body"]) is not believed
    assert shop.json("status")["upkeep_tokens_today"] == 120


def test_a_model_is_shown_the_chapter_and_may_change_only_dotmems_own_older_lines(shop, api):
    earlier = STORE | {"concepts": ["storage"], "created": "2020-01-01"}
    shop.add(earlier | {"title": "Carts are kept in Redis"}, earlier | {"id": "ttl", "title": "Carts expire in Redis"})
    shop.dotmem("remember", "DECISION: Cart queries never leak", "--concept", "storage")
    ids = [row.split()[-3] for row in handbook(shop).splitlines() if row.startswith("- ")]
    shop.add(STORE | {"id": "moved", "title": "Carts are kept in Postgres, and not Redis", "created": dates.iso()})
    moved = line("Carts are kept in Postgres, which replaced Redis.", "moved", replaces=[ids[0]])
    api.answer("", {"lines": [moved], "retired": [{"line": name, "sources": ["moved"]} for name in ids[1:]]})
    shop.dotmem("fold", "--yes")
    assert [note["id"] for note in asked(api)["notes"]] == ["moved"]
    assert list(asked(api)["contents"]) == ["Storage"] and len(asked(api)["handbook"]["Storage"]) == 3
    rows = [row.partition(" (")[0] for row in handbook(shop).splitlines() if row.startswith("- ")]
    assert rows == [f"- {moved['text']}", "- Cart queries never leak."]


def test_a_model_is_shown_what_has_happened_since(shop, api):
    old = {"type": "decision", "created": OLD, "session": "old"}
    shop.add(
        {**old, "id": "first", "title": "Keep carts in Redis"},
        {**old, "id": "second", "title": "Keep carts in Postgres", "supersedes": ["first"], "files": ["shop/db.py"]},
        {**old, "type": "rule", "title": "Add no new servers"},
    )
    shop.dotmem("age")
    [note] = asked(api)["notes"]
    assert (note["date"], note["stale"]) == (OLD[:10], "shop/db.py is gone")
    assert note["replaces"] == ["Keep carts in Redis"]
    assert [each["text"] for each in asked(api)["user_corrections"]] == ["Add no new servers"]


def test_aging_folds_notes_as_they_are_when_the_model_fails(shop, api):
    shop.add(*fixes(2, concepts=["pools"]))
    api.answer("", {"nonsense": True})
    shop.dotmem("age")
    assert "- Leak 0 was closed. In `cart_pool`. (fix0)" in handbook(shop)


def test_fold_shows_its_cost_first_resumes_after_the_budget_and_then_does_nothing(shop, api, monkeypatch, tmp_path):
    monkeypatch.setattr(fold, "NOTES_PER_CALL", 2)
    shop.add(*fixes(4))
    api.answer("", {"lines": [line("Close `cart_pool` after use.", "fix0")]})
    before = shop.commits()
    assert "A model would read 4 notes in 2 calls, for about " in shop.dotmem("fold", "--dry-run").stdout
    assert "--yes accepts the cost" in shop.dotmem("fold", code=1).stderr
    assert api.questions == [] and shop.commits() == before

    def spend_the_rest(*arguments):
        folded = by_model(*arguments)
        budget.reserve("observe", 10**6, 10**7)
        return folded

    by_model = fold.by_model
    with monkeypatch.context() as patch:
        patch.setattr(fold, "by_model", spend_the_rest)
        assert "Stopped with 2 notes left" in shop.dotmem("fold", "--yes").stdout
    monkeypatch.setenv("DOTMEM_DAILY_TOKENS", str(10**7))
    assert shop.json("fold", "--yes")["notes"] == 2 and len(api.questions) == 2
    assert "Close `cart_pool` after use. (fix0)" in handbook(shop)
    for clone in (shop, Shop(tmp_path / "clone").init(shop.store)):
        before = clone.commits()
        assert clone.dotmem("fold").stdout == "There is nothing to fold in.\n"
        assert clone.commits() == before and len(api.questions) == 2


def test_fold_takes_in_what_an_earlier_release_aged_and_joins_its_summaries(shop):
    notes = shop.add(*fixes(2, files=["src/pools/open.py"]), LEAK | {"type": "change", "title": "Rename a thing"})
    with shop.workspace() as workspace, writing(workspace) as writer:
        change = Change("summarize", "Summarize", files={note.path: None for note in notes})
        for subject, told in (("src", notes[:2]), ("other work", notes[2:])):
            fields = {"period": OLD[:7], "subject": subject, "sources": [note.id for note in told], "created": OLD}
            change.put(compose(writer.redactor, type="summary", title=subject, **fields))
        writer.commit(change)
    assert "2 notes could go into the handbook. `dotmem fold`" in shop.dotmem("status").stdout
    assert "Rewrote 2 summaries" in shop.dotmem("fold").stdout
    [summary] = shop.notes("summary")
    assert summary["body"] == "## Changes\n- Rename a thing [leak]" and "# Pools" in handbook(shop)
    assert shop.json("show", "fix1")[0]["summary"] == summary["id"]
    assert "dotmem fold" not in shop.dotmem("status").stdout and "nothing to fold" in shop.dotmem("fold").stdout


def test_an_import_recommends_a_fold_and_a_reverted_fold_stays_undone(shop):
    file = shop.write("notes.jsonl", "".join(json.dumps(note) + "\n" for note in fixes(2, concepts=["pools"])))
    assert "`dotmem fold`" in shop.dotmem("import", file).stdout
    assert "Folded 2 notes" in shop.dotmem("fold").stdout
    shop.store_git("revert", "--no-edit", "HEAD")
    shop.dotmem("age")
    assert handbook(shop) == "" and "nothing to fold" in shop.dotmem("fold").stdout


def test_reverted_work_is_not_folded_in_as_if_it_held(shop):
    shop.write("shop/cart.py", "pass\n")
    commit = shop.commit("Close the pool")
    shop.git("revert", "--no-edit", "HEAD")
    shop.add(*fixes(2, concepts=["pools"], files=["shop/cart.py"], commit=commit[:12]))
    assert "nothing to fold" in shop.dotmem("fold").stdout


def test_a_decision_that_the_model_finds_overtaken_gets_no_line(shop, api):
    shop.add(STORE | {"concepts": ["storage"], "agent": "claude-code", "passages": ["p1"]})
    shop.write(".memory/handbook/storage.md", "- Carts are no longer kept in Postgres, but in files.\n")
    api.answer("", {"lines": [], "overtaken": ["store"]})
    shop.dotmem("age")
    assert "but in files" in asked(api)["handbook"]["storage"][0]["text"]
    assert handbook(shop).count("\n") == 1
