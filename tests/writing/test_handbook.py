"""Edits to chapters are small, checked, and leave a person's words alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dotmem.notes.chapter import DECISIONS, HOW_TO, PITFALLS, Chapter, new_line
from dotmem.privacy.redactor import Redactor
from dotmem.store.change import Change
from dotmem.writing.handbook import Handbook

PATH = "handbook/payment-retries.md"
DAY = "2026-12-30"
TYPED = """Payment retries
===============

Ask finance first (carefully)

## Pitfalls
* The sandbox never
  rate-limits.
  * Not even at night.

```sh
- make replay
```
"""


@pytest.fixture
def handbook(shop):
    return Handbook(shop.project.store, Redactor())


def add(handbook, text, section=DECISIONS, title="Payment retries", date=DAY, replaces=()):
    return handbook.add(title, section, text, ["m7k2qx9fa"], date, replaces)


def files(handbook):
    change = Change("observe", "")
    handbook.put_into(change)
    return {path: data and data.decode() for path, data in change.files.items()}


def test_a_chapter_has_its_sections_in_order_and_a_line_is_replaced_in_place(handbook):
    handbook.start("Payment retries", "before changing retries")
    handbook.start("Nothing yet")
    how = add(handbook, "Run `make replay`.", HOW_TO)
    old, last = add(handbook, "Five attempts."), add(handbook, "No jitter.")
    new = add(handbook, "Seven attempts.", replaces=[old.id])
    assert files(handbook) == {
        PATH: "---\ntype: chapter\nread_when: before changing retries\n---\n# Payment retries\n\n"
        f"## Decisions\n\n- Seven attempts. (m7k2qx9fa) <!-- {new.id} {DAY} -->\n{last.markdown}\n\n"
        f"## How to\n\n{how.markdown}\n"
    }


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_what_a_person_typed_stays_and_does_not_freeze_the_rest(shop, encode):
    shop.write(f".memory/{PATH}", encode(TYPED))
    handbook = Handbook(shop.project.store, Redactor())
    typed = handbook.chapters[PATH].lines
    assert [line.text[:12] for line in typed] == ["Ask finance ", "The sandbox ", "```sh\n- make"]
    assert all(line.by_person and not line.cites for line in typed)
    line = add(handbook, "The sandbox does limit.", PITFALLS, replaces=[typed[1].id])
    assert not handbook.retire(typed[0].id)
    assert files(handbook)[PATH].replace("\r\n", "\n") == f"{TYPED}\n{line.markdown}\n"


def test_a_line_is_a_persons_once_its_words_change_but_not_after_a_formatter():
    line = new_line("Use *seven* attempts at most.", DECISIONS, ["m7k2qx9fa"], DAY)
    for typed, by_person in [("attempts\n  at", False), ("tries at", True)]:
        [read] = Chapter(PATH, line.markdown.replace("- ", "* ", 1).replace("attempts at", typed)).lines
        assert (read.id, read.cites, read.by_person) == (line.id, line.cites, by_person)


def test_an_edit_that_fails_a_check_changes_nothing(handbook):
    line = add(handbook, "Seven attempts.")
    before = files(handbook)
    assert not handbook.add("Payment retries", DECISIONS, "It cites nothing.", [], DAY)
    assert not add(handbook, "In no section.", "Gossip")
    assert not add(handbook, "Seven attempts.", title="Elsewhere")
    assert not add(handbook, "Five attempts.", date="2026-01-01", replaces=[line.id])
    assert files(handbook) == before


def test_a_title_is_never_a_path(handbook):
    add(handbook, "One.", title="../../.git/config")
    add(handbook, "Two.", title="NUL")
    assert sorted(files(handbook)) == ["handbook/git-config.md", "handbook/nul-chapter.md"]


def test_a_chapter_goes_with_its_last_line(shop):
    line = new_line("Seven attempts.", DECISIONS, ["m7k2qx9fa"], DAY)
    shop.write(f".memory/{PATH}", Chapter.start(PATH, "Payment retries").with_line(line).data)
    handbook = Handbook(shop.project.store, Redactor())
    handbook.move(line.id, "Payments")
    assert files(handbook)[PATH] is None
    assert line.markdown in files(handbook)["handbook/payments.md"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab `*_\\[]()<>#-&\n", "<!--", "-->", " (m7k2qx9fa)", "1. ", "```"]), max_size=12))
def test_any_words_read_back_as_one_line_of_dotmems_own(pieces):
    line = new_line("".join(["x", *pieces]), DECISIONS, ["1af6bb96deb7"], DAY)
    [read] = Chapter.start(PATH, "T").with_line(line).lines
    assert read._replace(rows=line.rows) == line
