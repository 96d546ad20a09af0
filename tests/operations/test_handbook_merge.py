"""Two teammates' edits to the handbook merge line by line, in a sync and after plain git."""

from functools import partial

import pytest

from dotmem.notes import chapter_merge
from dotmem.notes.chapter import DECISIONS, HOW_TO, PITFALLS, Chapter, new_line
from dotmem.store.git import Git
from dotmem.store.merge import text_merger
from support.handbook import add_line, edit, lines_in, retype

PATH, OTHER = "handbook/payment-retries.md", "handbook/refunds.md"


def line(text, section=DECISIONS):
    return new_line(text, section, ["m7k2qx9fa"], "2026-12-30")


def chapter(*lines, path=PATH, read_when="before changing retries"):
    made = Chapter.start(path, "Payment retries").with_read_when(read_when)
    for each in lines:
        made = made.with_line(each)
    return made


def typed(original, old, new):
    return Chapter(original.path, original.data.decode().replace(old, new))


def appended(original, block):
    return Chapter(original.path, f"{original.data.decode()}\n{block}\n")


A, B, C, D = map(line, ("Five attempts.", "No jitter.", "Seven attempts.", "Six attempts."))
TRAP, SNAG, HOW = line("The sandbox lies.", PITFALLS), line("Clocks drift.", PITFALLS), line("Run replay.", HOW_TO)
BASE = chapter(A, B, HOW)
NINE = partial(typed, old="Five", new="Nine")
TABLE = appended(BASE, "| Bank | Limit |\n|---|---|\n| Nord | 5 |\n| Sud | 6 |\n| Ost | 7 |\n| West | 8 |")
CASES = {
    "both add": ([BASE], [chapter(A, B, C, HOW)], [chapter(A, B, D, HOW)], [chapter(A, B, C, D, HOW)]),
    "both add a section": (
        [BASE],
        [chapter(A, B, TRAP, HOW)],
        [chapter(A, B, SNAG, HOW)],
        [chapter(A, B, TRAP, SNAG, HOW)],
    ),
    "both start it": ([], [chapter(A, TRAP)], [chapter(A, B, HOW, read_when="always")], [chapter(A, B, TRAP, HOW)]),
    "both replace": ([BASE], [chapter(C, B, HOW)], [chapter(D, B, HOW)], [chapter(C, D, B, HOW)]),
    "each retires one": ([BASE], [chapter(B, HOW)], [chapter(A, HOW)], [chapter(HOW)]),
    "retired and reworded": ([BASE], [chapter(B, HOW)], [NINE(BASE)], [NINE(BASE)]),
    "replaced and reworded": ([BASE], [chapter(C, B, HOW)], [NINE(BASE)], [NINE(chapter(C, A, B, HOW))]),
    "moved and reworded": (
        [BASE],
        [chapter(B, HOW), chapter(A, path=OTHER)],
        [NINE(BASE)],
        [chapter(B, HOW), NINE(chapter(A, path=OTHER))],
    ),
    "moved and retired": ([BASE], [chapter(B, HOW), chapter(A, path=OTHER)], [chapter(B, HOW)], [chapter(B, HOW)]),
    "deleted and added to": ([BASE], [], [chapter(A, B, C, HOW)], [chapter(C)]),
    "renamed and added to": (
        [BASE],
        [chapter(A, B, HOW, path=OTHER)],
        [chapter(A, B, C, HOW)],
        [chapter(A, B, C, HOW, path=OTHER)],
    ),
    "renamed and a typed line reworded": (
        [typed(BASE, "## How to\n\n", "## How to\n\n- Ask.\n")],
        [typed(chapter(A, B, HOW, path=OTHER), "## How to\n\n", "## How to\n\n- Ask.\n")],
        [typed(BASE, "## How to\n\n", "## How to\n\n- Ask finance.\n")],
        [typed(chapter(A, B, HOW, path=OTHER), "## How to\n\n", "## How to\n\n- Ask finance.\n")],
    ),
    "a heading renamed": (
        [BASE],
        [chapter(A, B, C, HOW)],
        [typed(BASE, "How to", "Recipes")],
        [typed(chapter(A, B, C, HOW), "How to", "Recipes")],
    ),
    "both add a field": (
        [BASE],
        [typed(BASE, "type: chapter", "type: chapter\nowner: Bo")],
        [typed(BASE, "type: chapter", "type: chapter\nteam:\n- pay")],
        [typed(typed(BASE, "type: chapter", "type: chapter\nowner: Bo"), "retries\n---", "retries\nteam:\n- pay\n---")],
    ),
    "a comment beside a new line": (
        [BASE],
        [chapter(A, B, HOW, line("Then wait.", HOW_TO))],
        [appended(BASE, "<!-- ask legal -->")],
        [appended(chapter(A, B, HOW, line("Then wait.", HOW_TO)), "<!-- ask legal -->")],
    ),
    "other rows of one table": (
        [TABLE],
        [typed(TABLE, "Nord | 5", "Nord | 50")],
        [typed(TABLE, "West | 8", "West | 80")],
        [typed(typed(TABLE, "Nord | 5", "Nord | 50"), "West | 8", "West | 80")],
    ),
    "formatted and reworded": (
        [appended(BASE, "Never on *Sundays*.")],
        [appended(BASE, "Never on _Sundays_.")],
        [appended(BASE, "Never on *Mondays*.")],
        [appended(BASE, "Never on *Mondays*.")],
    ),
    "saved on Windows": (
        [BASE],
        [chapter(A, B, C, HOW)],
        [NINE(typed(BASE, "\n", "\r\n"))],
        [NINE(chapter(A, B, C, HOW))],
    ),
}


def texts(chapters):
    return {each.path: sorted((one.section, one.text) for one in each.lines) for each in chapters}


@pytest.mark.parametrize("case", CASES)
def test_two_versions_merge(case, tmp_path):
    base, ours, theirs, wanted = ({each.path: each for each in side} for side in CASES[case])
    (tmp_path / ".git").mkdir()
    git = Git.of(str(tmp_path))
    git.run("init", "-q")

    merged = chapter_merge.merge(base, ours, theirs, text_merger(git))
    swapped = chapter_merge.merge(base, theirs, ours, text_merger(git))

    assert {path: each.data for path, each in merged.items()} == {path: each.data for path, each in wanted.items()}
    assert texts(swapped.values()) == texts(wanted.values())
    assert all(sorted(each.headings) == sorted(wanted[path].headings) for path, each in swapped.items())


def test_two_peoples_wordings_of_one_line_are_both_kept():
    sides = ({PATH: each} for each in (BASE, NINE(BASE), typed(BASE, "Five", "Ten")))

    merged = chapter_merge.merge(*sides, lambda base, ours, theirs: ours)

    assert {each.text for each in merged[PATH].lines if each.by_person} == {"Nine attempts.", "Ten attempts."}


def sync(*shops):
    for each in shops:
        each.dotmem("sync")


def test_a_sync_merges_a_split_with_an_edit_by_hand(pair):
    desk, laptop = pair
    moved = add_line(desk, "Five attempts.")
    add_line(laptop, "No jitter.")
    sync(desk, laptop, desk)
    edit(desk, lambda handbook: handbook.move(moved, "Limits"))
    retype(laptop, "Five", "Nine")

    sync(desk, laptop, desk)

    assert lines_in(desk) == lines_in(laptop) == {"limits.md": ["Nine attempts."], "payment-retries.md": ["No jitter."]}


def test_a_plain_pull_has_no_conflict_and_the_next_write_mends_it(pair):
    desk, laptop = pair
    old = add_line(desk, "Five attempts.")
    sync(desk, laptop)
    add_line(desk, "Seven attempts.", replaces=[old])
    add_line(laptop, "No jitter.")
    for shop, text in ((desk, "Prices are cents."), (laptop, "Round half up.")):
        edit(shop, lambda handbook, text=text: handbook.start("Money", text) and handbook.add("Money", *line_of(text)))
    sync(desk)

    laptop.store_git("pull", "--no-edit")
    laptop.dotmem("flush")

    assert {name: sorted(found) for name, found in lines_in(laptop).items()} == {
        "money.md": ["Prices are cents.", "Round half up."],
        "payment-retries.md": ["No jitter.", "Seven attempts."],
    }
    money = (laptop.store / "handbook/money.md").read_text()
    assert [money.count(row) for row in ("read_when", "type:", "# Money", "## Decisions")] == [1] * 4
    assert laptop.store_git("status", "--porcelain") == ""


def line_of(text):
    return DECISIONS, text, ["m7k2qx9fa"], "2026-12-30"


def test_a_reverted_replacement_is_undone_though_a_later_line_is_next_to_it(shop):
    old = add_line(shop, "Five attempts.")
    add_line(shop, "Seven attempts.", replaces=[old])
    add_line(shop, "No jitter.")

    shop.store_git("revert", "--no-edit", "HEAD^")
    shop.dotmem("flush")

    assert sorted(lines_in(shop)["payment-retries.md"]) == ["Five attempts.", "No jitter."]
    assert edit(shop, lambda handbook: handbook.add("Payment retries", *line_of("Seven attempts."))) is None


def test_two_wordings_of_one_line_are_named_until_one_goes(pair):
    desk, laptop = pair
    line_id = add_line(desk, "Five attempts.")
    sync(desk, laptop)
    retype(desk, "Five", "Nine")
    retype(laptop, "Five", "Ten")
    sync(desk)

    assert f"two wordings of line {line_id}" in laptop.dotmem("sync").stdout
    assert list(laptop.json("status")["problems"]) == [PATH]
    retype(laptop, next(row for row in (laptop.store / PATH).read_text().splitlines() if "Nine" in row), "")
    assert not laptop.json("status")["problems"]
