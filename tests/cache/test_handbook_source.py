"""The handbook's lines in their catalog."""

import pytest

from support.handbook import add_line, retype

CHAPTER = ".memory/handbook/payment-retries.md"


def test_each_line_is_a_passage_and_no_chapter_is_a_note(shop):
    line_id = add_line(shop, "Seven attempts at most in shop/cart.py, since an eighth trips the limiter.", "m7k2qx9fa")
    add_line(shop, "Refunds are never retried.")

    with shop.workspace() as workspace:
        handbook = workspace.library.handbook
        [line] = handbook.citing(["m7k2qx9fa"])
        assert handbook.contents() == [
            ("handbook/payment-retries.md", "Payment retries", "before changing payment retries", 2, line.created)
        ]
    assert (line.id, line.type, line.heading, line.files) == (line_id, "chapter", "Decisions", ("shop/cart.py",))
    assert (line.created[:10], line.by_person) == ("2026-12-30", False)
    assert shop.notes() == []


def test_an_edit_by_hand_is_the_persons_and_its_commit_names_the_chapter(shop):
    line_id = add_line(shop, "Seven attempts at most.")
    shop.write(CHAPTER, (shop.root / CHAPTER).read_text().replace("Seven", "Five").replace("2026-12-30", "2026-13-45"))

    shop.dotmem("remember", "Prices are in cents")

    assert shop.commits()[1] == "Edit chapter: Payment retries"
    with shop.workspace() as workspace:
        line = workspace.library.handbook.get(line_id)
    assert (line.body, line.by_person) == ("Five attempts at most.", True)


def test_a_note_that_a_person_keeps_in_the_folder_is_still_a_note(shop):
    shop.write(".memory/handbook/friday.md", "---\ntype: rule\n---\n# Never deploy on a Friday\n\nNobody is on call.\n")
    shop.write(".memory/handbook/bare.md", "# Ask Priya about invoices\n")

    assert {note["title"] for note in shop.notes()} == {"Never deploy on a Friday", "Ask Priya about invoices"}


@pytest.mark.parametrize(("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")])
def test_a_chapter_reads_the_same_however_it_is_saved(shop, newline, encoding):
    add_line(shop, "Zoë allows seven attempts.")
    shop.write(CHAPTER, (shop.root / CHAPTER).read_text().replace("\n", newline).encode(encoding))

    add_line(shop, "No jitter.")

    lines = [(hit["title"], hit["body"], hit["by_person"]) for hit in shop.json("show", CHAPTER)[0]["exchange"]]
    assert lines == [("Payment retries", words, False) for words in ("Zoë allows seven attempts.", "No jitter.")]


def test_words_typed_after_the_comment_leave_the_line_its_sources(shop):
    line_id = add_line(shop, "Seven attempts.", "m7k2qx9fa")
    retype(shop, "-->", "--> Not for refunds.")

    [line] = shop.json("show", line_id)

    assert (line["body"], line["cites"], line["by_person"]) == ("Seven attempts. Not for refunds.", ["m7k2qx9fa"], True)
