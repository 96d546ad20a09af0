import pytest

from support.world import Shop


def chapters(shop):
    return {path.stem: path.read_text() for path in shop.store.glob("handbook/*.md")}


def decide(shop, text, *options):
    return shop.json("remember", f"DECISION: {text}", *options)["id"]


def decisions(*titles, **fields):
    return [{"type": "decision", "title": title, "agent": "claude-code", **fields} for title in titles]


def test_a_decision_on_a_subject_that_a_person_named_is_gathered_in_the_same_commit(shop):
    before = shop.commits()
    note = decide(shop, "Retry seven times. An eighth trips the limiter.", "--concept", "payment-retries")
    line = f"# Payment retries\n\n## Decisions\n\n- Retry seven times. An eighth trips the limiter. ({note}) <!--"
    assert line in chapters(shop)["payment-retries"]
    assert shop.commits()[1:] == before and shop.store_git("status", "--porcelain") == ""


def test_one_stray_line_starts_no_chapter_and_a_second_brings_it_in(shop):
    shop.add(*decisions("Bill in arrears", files=["src/billing/invoice.py"], id="n1"))
    assert chapters(shop) == {}
    shop.add({"type": "lesson", "title": "Invoices are sent twice on retry", "files": ["src/billing/send.py"]})
    [(name, text)] = chapters(shop).items()
    assert name == "billing" and "read_when: before changing src/billing/" in text
    assert "## Decisions\n\n- Bill in arrears. (n1)" in text and "## Pitfalls\n\n- Invoices are sent twice" in text


def test_a_line_that_leaves_out_some_of_its_note_says_so(shop):
    tiers = "".join(f"\n- Tier {number} gets {number}%" for number in range(1, 10))
    note = decide(shop, f"Discounts go by tier.{tiers}", "--concept", "discounts")
    assert f"Tier 3 gets 3%. … ({note})" in chapters(shop)["discounts"]


@pytest.mark.parametrize("concept", ["C++", ".NET"])
def test_a_person_may_name_a_subject_in_any_spelling(shop, concept):
    decide(shop, "Warnings are errors.", "--concept", concept)
    assert len(chapters(shop)) == 1


def test_a_line_is_not_written_into_a_block_of_code_that_was_left_open(shop):
    shop.write(".memory/handbook/tests.md", "# Tests\n\n## Decisions\n\n```sh\nmake test\n")
    decide(shop, "Tests run in one process.", "--concept", "tests")
    assert "make test\n```\n\n- Tests run" in chapters(shop)["tests"]


def test_a_note_with_no_files_goes_by_the_paths_that_it_spells_out(shop):
    shop.add(*decisions("shop/cart.py counts in cents", "Round last in shop/cart.py", "Use Node.js", "Pin Node.js"))
    assert list(chapters(shop)) == ["cart"]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"files": ["src/app/page.tsx"], "concepts": ["page"]},
        {"files": ["src/hooks/useFolder.ts"], "concepts": ["usefolder"]},
        {"files": ["shop/__init__.py"]},
        {"concepts": ["gotcha", "how-it-works"]},
        {"concepts": ["billing"], "passages": ["p23456789"]},
    ],
    ids=["prose", "layout", "a file's name", "the whole project", "claude-mem's kinds", "left to the model"],
)
def test_what_is_no_subject_gets_no_chapter(shop, fields):
    shop.add(*decisions("Billing is in arrears", "Billing is monthly", "Billing is in cents", **fields))
    assert chapters(shop) == {}


@pytest.mark.parametrize("whose", ["--private", "--personal"])
def test_a_note_of_ones_own_is_in_no_chapter(shop, whose):
    shop.dotmem("remember", "LESSON: The staging box is mine on Fridays", "--concept", "staging", whose)
    assert chapters(shop) == {} and list(shop.root.parent.rglob("handbook/*.md")) == []


def test_a_superseded_notes_line_is_replaced_in_its_chapter_or_goes(shop):
    first = decide(shop, "Keep carts in Redis", "--concept", "storage")
    second = decide(shop, "Keep carts in Postgres", "--supersedes", first)
    text = chapters(shop)["storage"]
    assert f"- Keep carts in Postgres. ({second})" in text and "Redis" not in text
    shop.dotmem("remember", "RULE: Keep no carts", "--supersedes", second)
    assert chapters(shop) == {}


def test_a_line_that_a_person_deleted_is_not_added_again_on_any_clone(shop, tmp_path):
    shop.add(*decisions("Bill in arrears", "Bill in cents", concepts=["billing"]))
    rows = chapters(shop)["billing"].splitlines(keepends=True)
    shop.write(".memory/handbook/billing.md", "".join(row for row in rows if "arrears" not in row))
    decide(shop, "Bill monthly", "--concept", "billing")
    clone = Shop(tmp_path / "clone").init(shop.store)
    decide(clone, "Bill by mail", "--concept", "billing")
    assert chapters(clone)["billing"].count("\n- Bill ") == 3 and "arrears" not in chapters(clone)["billing"]


def test_two_clones_write_the_same_chapter(shop, tmp_path):
    other = Shop(tmp_path / "other").init()
    notes = decisions("Bill in *arrears*", "Bill in cents", concepts=["billing"], created="2026-03-01")
    notes = [note | {"id": f"n{at}"} for at, note in enumerate(notes)]
    shop.add(*notes)
    other.add(*reversed(notes))
    assert chapters(shop) == chapters(other) != {}


def test_a_person_may_name_a_subject_that_is_also_a_usual_folder(shop):
    shop.dotmem("remember", "DECISION: No hook waits for a model", "--concept", "hooks")
    assert "No hook waits" in (shop.store / "handbook/hooks.md").read_text()
