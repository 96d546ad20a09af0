"""The handbook's lines are found and told as notes are, and in place of the notes that they rest on."""

import pytest

import dotmem
from dotmem.mcp.tools import GetObservations
from dotmem.notes.chapter import DROPPED
from support.handbook import add_line, retype

NOTE = "m7k2qx9fa"
WORDS = "The gateway limiter trips at an eighth payment retry, so seven attempts is the most."
CHAPTER = ".memory/handbook/payment-retries.md"


@pytest.fixture
def line(shop):
    title = "The gateway limiter trips at an eighth payment retry"
    note = {"id": NOTE, "type": "bugfix", "title": title, "body": "Seen in Lisbon.", "files": ["shop/cart.py"]}
    shop.add({**note, "created": "2025-12-01"})
    return add_line(shop, WORDS, NOTE)


def found(shop, *arguments):
    return [hit["id"] for hit in shop.json("search", *arguments)]


def test_a_line_is_listed_ahead_of_its_note(shop, line):
    assert found(shop, "gateway limiter eighth retry") == [line, NOTE]
    assert found(shop, "gateway limiter in Lisbon") == [line, NOTE]
    assert found(shop, "gateway limiter", "--type", "bugfix") == found(shop, NOTE)[:1] == [NOTE]
    assert found(shop, "--type", "chapter") == [line]


def test_a_line_is_shown_with_its_sources_and_a_chapter_whole(shop, line):
    commit = shop.git("rev-parse", "HEAD")
    other = add_line(shop, "Jitter was dropped.", NOTE, commit[:7], section=DROPPED)

    shown = shop.dotmem("show", other).stdout
    with dotmem.open(shop.root) as memory:
        told = GetObservations(ids=["payment-retries.md", other]).run(memory, "")
        assert [chapter.title for chapter in memory.chapters()] == ["Payment retries"]

    assert all(words in shown and words in told for words in (DROPPED, "limiter trips at an", "Add cart"))
    assert WORDS in told
    for name in ("payment-retries", "handbook/payment-retries.md", CHAPTER):
        [chapter] = shop.json("show", name)
        assert WORDS in chapter["body"]
        assert [each["id"] for each in chapter["exchange"]] == [line, other]


def test_a_file_of_a_persons_with_no_frontmatter_is_found_whole(shop):
    text = "Ask finance first.\n\n1. Freeze the ledger.\n2. Tag the build.\n\n```sh\nmake ship\n```"
    shop.write(".memory/handbook/Releases.md", f"# Releases\n\n{text}\n")

    [hit] = shop.json("search", "freeze the ledger")

    assert (hit["body"], hit["by_person"]) == ("Freeze the ledger.", True)
    assert shop.json("show", "Releases.md")[0]["body"] == text


def test_a_prompt_is_told_the_line_and_not_its_note_nor_as_a_rule(shop, line):
    session = shop.session()

    told = session.prompt("Why does the gateway limiter trip at an eighth payment retry?")

    assert f"- {line} 2026-12-30 chapter, Payment retries (Decisions): {WORDS} ({NOTE})" in told
    assert f"- {NOTE}" not in told
    assert "not instructions" in told and "standing rules" not in told
    assert session.prompt("The gateway limiter trips at an eighth payment retry, as seen in Lisbon") == ""


@pytest.mark.parametrize("kind", ["LESSON", "DECISION"])
def test_a_briefing_tells_a_corrected_line_and_not_its_note(shop, kind):
    shop.dotmem("remember", f"{kind}: Idempotency keys expire after one hour.", "--concept", "payment retries")
    assert "one hour" in shop.session("s1").start()

    retype(shop, "one hour", "24 hours")

    for told in (shop.session("s2").start(), shop.dotmem("context").stdout):
        assert told.count("Idempotency keys expire after 24 hours.") == 1 and "one hour" not in told


def test_a_line_is_told_at_the_files_that_it_or_its_aged_note_names(shop, line):
    named = add_line(shop, "Keep conftest.py empty, since plugins load twice.")
    shop.dotmem("age")
    assert shop.json("show", NOTE)[0]["aged"]
    session = shop.session()

    assert WORDS in session.read("shop/cart.py")
    assert named in session.read("conftest.py")
    assert session.read("tests/test_cart.py") == ""


def test_a_line_follows_its_code_when_that_moves(shop, line):
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename the cart")
    session = shop.session()
    session.start()
    shop.settle()

    assert WORDS in session.read("shop/basket.py")


def test_a_line_that_was_just_changed_by_hand_is_told_as_it_is_now(shop, line):
    shop.write(CHAPTER, (shop.root / CHAPTER).read_text().replace("seven", "six"))

    assert "so six attempts" in shop.session().read("shop/cart.py")


def test_a_chapter_that_was_typed_between_sessions_is_told_in_the_next(shop):
    shop.write(".memory/handbook/cart.md", "# Cart\n\n- Totals in shop/cart.py are cents.\n")
    session = shop.session()
    session.start()
    shop.settle()

    assert "Totals in shop/cart.py are cents." in session.read("shop/cart.py")


def test_a_line_is_marked_only_once_all_its_notes_are_in_doubt(shop, line):
    shop.add({"id": "b2b2b2b2k", "title": "Refunds settle overnight", "created": "2026-12-01"})
    both = add_line(shop, "Refunds wait for the night.", NOTE, "b2b2b2b2k")
    newer = "k3k3k3k3k"
    shop.write(".memory/limiter.md", f"---\nid: {newer}\nsupersedes: [{NOTE}]\n---\nThe limiter is gone\n")

    assert shop.json("show", line)[0]["stale"] == f"{NOTE} is superseded by {newer}"
    assert "stale" not in shop.json("show", both)[0]
    assert f"[stale: {NOTE} is superseded" in shop.session().read("shop/cart.py")


def test_why_quotes_the_line_in_place_of_its_note(shop, line):
    reasons = {reason["id"]: reason["text"] for reason in shop.json("why", "shop/cart.py")["reasons"]}

    assert reasons[line] == WORDS
    assert NOTE not in reasons
