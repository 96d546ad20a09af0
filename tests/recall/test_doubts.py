"""Memory that events have overtaken, and what an agent may do about it."""

import pytest

from dotmem.mcp.server import Session
from dotmem.notes.chapter import new_line

REFUSED = "psycopg.OperationalError: connection refused on port 5433"
OLD = "2026-01-05"


def doubts(shop):
    return {each["id"]: each.get("doubt") or each.get("stale") or "pair" for each in shop.json("check")}


def update(shop, fails=False, **arguments):
    said, failed = Session(str(shop.root)).call("update_memory", arguments, "asking")
    assert failed == fails, said
    return said


def run_tests(shop, name, *steps):
    session = shop.session(name)
    session.prompt("Run the tests")
    for command, error in steps:
        session.fail(command, error) if error else session.run(command)
    session.stop("Done.")
    session.end()


@pytest.mark.parametrize(
    ("worked", "failed"),
    [
        ([("make db-up", ""), ("pytest -q", "")], [("make db-up", "make: *** No rule to make target 'db-up'.")]),
        ([("make db-up", ""), ("pytest -q", "")], [("make db-up", ""), ("pytest -q", REFUSED)]),
        ([("PORT=5432 pytest -q", "")], [("PORT=5432 pytest -q tests", REFUSED)]),
    ],
)
def test_a_remedy_is_doubted_while_it_fails(shop, worked, failed):
    for name in ("one", "two"):
        run_tests(shop, name, ("pytest -q", REFUSED), *worked)
    [lesson] = shop.notes("lesson")
    run_tests(shop, "other", *worked[:-1], (worked[-1][0], "FAILED tests/test_cart.py::test_discount - assert 1 == 2"))
    assert not doubts(shop)
    run_tests(shop, "three", *failed)
    assert "remedy failed" in doubts(shop)[lesson["id"]] and "remedy failed" in shop.session("next").start()
    run_tests(shop, "four", *worked)
    assert not doubts(shop)


@pytest.mark.parametrize(
    ("message", "is_doubted"),
    [
        ("Add pagination to the orders endpoint", True),
        ("feat(orders): add cursor pagination", True),
        ("Implement pagination for the orders endpoint (#12)", True),
        ("Release 2\n\n* Paginate the orders endpoint\n* Fix a typo", True),
        ("Add logging to the orders endpoint", False),
        ("Add pagination to the users endpoint", False),
        ("Tidy the orders", False),
    ],
)
def test_open_work_that_a_commit_names(shop, message, is_doubted):
    work = shop.json("remember", "TODO: Add pagination to the orders endpoint")["id"]
    shop.write("orders.py", "page = 1\n")
    shop.commit(message)
    assert ("may have finished it" in shop.session().start()) == is_doubted == (work in doubts(shop))


def test_a_commit_from_before_the_work_was_noted_does_not_finish_it(shop):
    shop.write("orders.py", "page = 1\n")
    shop.commit("Add pagination to the orders endpoint")
    shop.json("remember", "TODO: Add pagination to the orders endpoint")
    assert not doubts(shop)


@pytest.mark.parametrize("path", ["AGENTS.md", ".claude/rules/js/tools.md", "web/CLAUDE.md"])
def test_a_newer_instruction_on_a_rules_subject_is_quoted_until_the_rule_is_confirmed(shop, path):
    rule = shop.json("remember", "--private", "RULE: Always use npm for installing packages")["id"]
    text = "\ufeff# Conventions\r\n\r\n- Always use tabs.\r\n- Install packages with pnpm.\r\n"
    shop.write(path, text)
    shop.commit("Write down conventions")
    doubt = f"{path} has a newer instruction on the same subject: “Install packages with pnpm.”"
    assert doubts(shop) == {rule: doubt}
    assert doubt in shop.session().start() and doubt in update(shop)

    update(shop, id=rule, action="confirm")
    shop.write(path, text + "- Keep commits small.\r\n")
    assert update(shop) == "Nothing is in doubt."
    shop.write(path, text.replace("pnpm", "yarn"))
    assert "yarn" in doubts(shop)[rule]


def test_an_instruction_that_is_older_than_a_rule_casts_no_doubt(shop):
    shop.write("AGENTS.md", "- Install packages with pnpm.\n")
    shop.commit("Write down conventions")
    shop.json("remember", "RULE: Always use npm for installing packages")
    shop.write("AGENTS.md", "- Install packages with pnpm.\n- Keep commits small.\n")
    assert not doubts(shop)


def test_an_agent_settles_dotmems_own_notes(shop):
    titles = ["Rates are cached", "Rates are rounded", "Rates are public"]
    shop.add(
        *({"id": f"n{at}", "title": title, "files": ["rates.py"], "created": OLD} for at, title in enumerate(titles))
    )
    assert len(doubts(shop)) == 3
    update(shop, id="n0", action="confirm")
    update(shop, id="n1", action="correct", text="Rates are truncated. See shop/cart.py.")
    update(shop, id="n2", action="retire")
    assert not doubts(shop)
    assert {note["title"]: note["by_person"] for note in shop.json("search")} == {
        titles[0]: False,
        "Rates are truncated": False,
    }
    assert "`text`" in update(shop, fails=True, id="n0", action="correct")
    assert "`action`" in update(shop, fails=True, id="n0")


def test_a_persons_words_change_only_with_a_quotation(shop):
    note = shop.json("remember", "Staging is rebuilt nightly")["id"]
    rule = shop.json("remember", "RULE: Deploy on Fridays")["id"]
    shop.write(".memory/handbook/staging.md", "# Staging\n\n- It has two hosts.\n- It has no backups.\n")
    first, second = (hit["id"] for hit in sorted(shop.json("search", "--type", "chapter"), key=lambda hit: hit["text"]))
    shop.session("asking").prompt("Yes, go ahead and change those")
    for name in (note, rule, first):
        for action in ("correct", "retire"):
            assert "person's" in update(shop, fails=True, id=name, action=action, text="Other words")
            assert "not typed" in update(
                shop, fails=True, id=name, action=action, text="Other words", quote="do it all"
            )

    quote = "go ahead and change those"
    update(shop, id=note, action="correct", text="Staging is rebuilt weekly", quote=quote)
    update(shop, id=rule, action="correct", text="Deploy on Mondays", quote=quote)
    update(shop, id=second, action="correct", text="It has three hosts.", quote=quote)
    update(shop, id=first, action="retire", quote=quote)
    assert shop.json("show", note)[0]["title"] == "Staging is rebuilt weekly"
    assert [each["title"] for each in shop.rules()] == ["Deploy on Mondays"]
    [line] = shop.json("search", "--type", "chapter")
    assert "three hosts" in line["text"] and line["by_person"]


def test_a_corrected_line_is_no_longer_doubted_for_the_note_that_it_cites(shop):
    shop.add({"id": "m7k2qx9fa", "title": "Rates are cached", "files": ["rates.py"], "created": OLD})
    line = new_line("Rates are kept for an hour.", "Decisions", ["m7k2qx9fa"], OLD)
    shop.write(".memory/handbook/rates.md", f"# Rates\n\n## Decisions\n\n{line.markdown}\n")
    assert doubts(shop)[line.id] == "rates.py is gone"
    update(shop, id=line.id, action="correct", text="Rates are fetched for each order.")
    assert list(doubts(shop)) == ["m7k2qx9fa"]
    assert "- Rates are fetched for each order. (m7k2qx9fa)" in (shop.store / "handbook/rates.md").read_text()
