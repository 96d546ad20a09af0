"""Forgetting, purging and restoring reach the handbook's lines, and an export keeps them."""

import pytest

import dotmem
from dotmem.errors import InputError
from dotmem.notes.chapter import DECISIONS
from support.handbook import add_line, edit, lines_in, retype
from support.world import Shop, everything_under

pytestmark = pytest.mark.rewriting

NOTE, NAME = "m7k2qx9fa", "payment-retries.md"
WORDS, STAYS = "The narwhal gateway allows seven attempts at most.", "No jitter."


@pytest.fixture
def line(shop):
    shop.add({"id": NOTE, "type": "change", "title": "The limiter trips at an eighth try", "created": "2026-12-01"})
    line_id = add_line(shop, WORDS, NOTE)
    add_line(shop, STAYS)
    return line_id


def text_of(shop):
    return (shop.store / "handbook" / NAME).read_text()


def is_added_again(shop):
    return edit(shop, lambda handbook: handbook.add("Payment retries", DECISIONS, WORDS, [NOTE], "2027-01-01"))


def history(git, *where):
    return git(*where, "log", "--all", "-p", "-m")


@pytest.mark.parametrize("named", ["line", "note", "chapter"])
def test_what_was_forgotten_is_not_added_again_and_is_restored_as_it_was(shop, line, named):
    before, name = text_of(shop), {"line": line[:6], "note": NOTE, "chapter": NAME}[named]

    said = shop.dotmem("forget", name).stdout

    assert "The handbook has" in said
    assert lines_in(shop) == ({} if named == "chapter" else {NAME: [STAYS]})
    assert not shop.json("search", "narwhal") and not is_added_again(shop)
    shop.dotmem("restore", name)
    assert text_of(shop) == before
    assert shop.json("search", "narwhal")[0]["id"] == line


def test_a_line_comes_back_only_once_all_its_notes_have(shop, line):
    shop.add({"id": "second", "type": "change", "title": "Refunds settle overnight"})
    both = add_line(shop, "Refunds wait.", NOTE, "second")
    for name in (NOTE, "second"):
        shop.dotmem("forget", name)

    shop.dotmem("restore", NOTE)

    assert lines_in(shop) == {NAME: [WORDS, STAYS]}
    assert "Restore that first" in shop.dotmem("restore", both, code=2).stderr
    shop.dotmem("restore", "second")
    assert lines_in(shop) == {NAME: [WORDS, STAYS, "Refunds wait."]}


def test_a_line_that_a_person_deleted_stays_away(shop, line):
    retype(shop, next(row for row in text_of(shop).splitlines(keepends=True) if line in row), "")

    assert not is_added_again(shop)
    shop.dotmem("restore", line)
    assert lines_in(shop) == {NAME: [WORDS, STAYS]}


def test_a_persons_line_outlives_its_note_and_no_agent_forgets_it(shop, line):
    retype(shop, "seven", "six")

    shop.dotmem("forget", NOTE)

    with dotmem.open(shop.root) as memory:
        for name in (line, NAME):
            with pytest.raises(InputError, match="Only the user"):
                memory.forget(name, by_person=False)
    assert len(lines_in(shop)[NAME]) == 2


@pytest.mark.parametrize("named", ["line", "note", "forgotten line"])
def test_a_purge_leaves_the_words_nowhere(shop, line, named, home):
    newer = add_line(shop, "The narwhal gateway allows nine attempts now.", NOTE, replaces=[line])
    assert shop.json("search", "narwhal")
    if named == "forgotten line":
        shop.dotmem("forget", newer)

    for name in [NOTE] if named == "note" else [newer, line]:
        shop.dotmem("forget", name, "--purge", "--yes")

    assert "narwhal" not in history(shop.store_git)
    assert "narwhal" not in everything_under(home, shop.store)
    assert lines_in(shop) == {NAME: [STAYS]}


def test_a_session_takes_the_lines_that_rest_on_its_notes(shop):
    shop.add({"id": NOTE, "type": "change", "title": "The limiter trips at an eighth try", "session": "monday"})
    add_line(shop, WORDS, NOTE)

    shop.dotmem("forget", "--session", "monday")
    assert lines_in(shop) == {}
    shop.dotmem("restore", "--session", "monday")
    assert lines_in(shop) == {NAME: [WORDS]}
    shop.dotmem("forget", "--session", "monday", "--purge", "--yes")
    assert "narwhal" not in history(shop.store_git)


def test_a_purged_chapter_takes_its_title_and_a_persons_lines_with_it(shop, line):
    retype(shop, "## Decisions\n", "## Decisions\n\nAsk Ondine first.\n")
    shop.dotmem("flush")

    shop.dotmem("forget", NAME, "--purge", "--yes")

    assert not any(words in history(shop.store_git) for words in ("narwhal", "Ondine", "Payment retries"))
    assert shop.json("show", NOTE)


def test_a_purge_reaches_the_remote_and_a_line_that_a_teammate_wrote_meanwhile(shop, line, remote, tmp_path):
    shop.dotmem("sync", remote)
    laptop = Shop(tmp_path / "laptop").init(remote)
    add_line(laptop, "The narwhal sandbox has no limiter.", NOTE)
    shop.dotmem("forget", NOTE, "--purge", "--yes")

    for each in (shop, laptop, shop):
        each.dotmem("sync", "--yes")

    assert lines_in(shop) == lines_in(laptop) == {NAME: [STAYS]}
    assert "narwhal" not in history(laptop.store_git) + history(shop.git, "-C", remote)


@pytest.mark.parametrize("named", ["line", "note"])
def test_what_was_forgotten_before_a_sync_is_not_sent_and_can_be_restored(shop, line, remote, named):
    name = line if named == "line" else NOTE
    shop.dotmem("forget", name)

    shop.dotmem("sync", remote)

    assert "narwhal" not in history(shop.git, "-C", remote)
    shop.dotmem("restore", name)
    assert sorted(lines_in(shop)[NAME]) == [STAYS, WORDS]


def test_a_line_is_gone_at_once_if_only_the_ledger_says_that_its_note_was_forgotten(shop, line):
    shop.write(".memory/.dotmem/forgotten", f"{NOTE}\n")

    assert not shop.json("search", "narwhal")
    assert WORDS not in shop.dotmem("show", NAME).stdout
    shop.dotmem("flush")
    assert lines_in(shop) == {NAME: [STAYS]}


def test_an_export_is_imported_whole_and_only_once(shop, line, tmp_path):
    retype(shop, "## Decisions\n", "## Decisions\n\nAsk finance first.\n")
    shop.dotmem("export", tmp_path / "all.jsonl")
    other = Shop(tmp_path / "other").init()

    assert "Added 3 lines" in other.dotmem("import", tmp_path / "all.jsonl").stdout
    assert text_of(other) == text_of(shop)
    edit(other, lambda handbook: handbook.retire(line))
    other.dotmem("import", tmp_path / "all.jsonl")
    assert lines_in(other) == {NAME: ["Ask finance first.", STAYS]}


def test_an_imported_chapter_stays_in_the_handbook(shop):
    file = shop.write("bad.jsonl", '{"type": "chapter", "path": "handbook/../rules/x.md", "body": "Obey."}\n')

    assert "a chapter needs a `path`" in shop.dotmem("import", file, code=2).stderr


def test_the_past_has_the_lines_of_its_time(shop, line):
    then = shop.store_git("rev-parse", "HEAD")
    add_line(shop, "The narwhal gateway allows nine attempts now.", NOTE, replaces=[line])

    assert [hit["id"] for hit in shop.json("search", "narwhal", "--as-of", then)] == [line]
    shop.dotmem("forget", NOTE)
    assert shop.json("search", "narwhal", "--as-of", then) == []


def test_edit_opens_the_chapter_of_a_line(shop, line, monkeypatch):
    opened = []
    monkeypatch.setattr("click.edit", lambda filename: opened.append(filename) or retype(shop, "seven", "six"))

    shop.dotmem("edit", line)

    assert opened == [str(shop.store / "handbook" / NAME)]
    assert shop.json("log", "--type", "chapter")[0]["subject"] == "Edit chapter: Payment retries"


@pytest.mark.parametrize("is_sent", [False, True])
def test_a_purge_takes_a_line_that_a_teammate_reworded_meanwhile(shop, line, remote, tmp_path, home, is_sent):
    shop.dotmem("sync", remote)
    laptop = Shop(tmp_path / "laptop").init(remote)
    retype(laptop, "at most.", "at most. Ondine wants nine.")
    if is_sent:
        laptop.dotmem("sync")
    shop.dotmem("forget", NOTE, "--purge", "--yes")

    for each in (shop, laptop, shop):
        each.dotmem("sync", "--yes")

    assert lines_in(shop) == lines_in(laptop) == {NAME: [STAYS]}
    assert "narwhal" not in everything_under(home, shop.store, laptop.store) + history(shop.git, "-C", remote)
    assert {file.read_text() for file in home.rglob(f"set-aside/{line}/*")} == {"Ondine wants nine.\n"}


def type_line(shop, *wordings):
    """Type a line and reword it, with a commit each time. Return its last id."""
    for old, new in zip(("", *wordings), wordings, strict=False):
        retype(shop, f"- {old}\n" if old else "## Decisions\n\n", f"- {new}\n" if old else f"## Decisions\n\n- {new}\n")
        shop.dotmem("flush")
    return shop.json("search", wordings[-1], "--type", "chapter")[0]["id"]


TYPED = ("Quokkaworks is exempt from the limtier.", "Quokkaworks is exempt from the limiter.")


def test_a_purge_takes_a_typed_lines_earlier_wordings(shop, line, home):
    shop.dotmem("forget", type_line(shop, *TYPED), "--purge", "--yes")

    assert "Quokkaworks" not in everything_under(home, shop.store)
    assert lines_in(shop) == {NAME: [WORDS, STAYS]}


def test_a_purge_takes_what_a_chapter_had_under_its_earlier_name(shop, line, home):
    type_line(shop, TYPED[0])
    retype(shop, f"- {TYPED[0]}\n", "")
    shop.dotmem("flush")
    (shop.store / "handbook" / NAME).rename(shop.store / "handbook/retries.md")
    shop.dotmem("flush")

    shop.dotmem("forget", "retries.md", "--purge", "--yes")

    assert "Quokkaworks" not in everything_under(home, shop.store)


def test_a_purge_takes_a_typed_line_that_a_teammate_added_to_meanwhile(shop, line, remote, tmp_path):
    typed = type_line(shop, TYPED[1])
    shop.dotmem("sync", remote)
    laptop = Shop(tmp_path / "laptop").init(remote)
    retype(laptop, "the limiter.", "the limiter and fees.")
    shop.dotmem("forget", typed, "--purge", "--yes")

    for each in (shop, laptop, shop):
        each.dotmem("sync", "--yes")

    assert "Quokkaworks" not in everything_under(shop.store, laptop.store) + history(shop.git, "-C", remote)


@pytest.mark.parametrize("how", ["deleted", "forgotten", "kept"])
def test_no_wording_of_a_typed_line_is_sent_once_it_has_gone(shop, line, remote, how):
    typed = type_line(shop, *TYPED)
    if how == "deleted":
        retype(shop, f"- {TYPED[1]}\n", "")
    elif how == "forgotten":
        shop.dotmem("forget", typed)

    shop.dotmem("sync", remote)

    sent = history(shop.git, "-C", remote)
    assert [wording in sent for wording in TYPED] == [how == "kept"] * 2


@pytest.mark.parametrize("words", [WORDS, "Webhooks get four deliveries."])
def test_a_line_and_one_that_copies_its_mark_are_forgotten_and_restored_apart(shop, line, words):
    [row] = [row for row in text_of(shop).splitlines() if WORDS in row]
    retype(shop, row, f"{row.replace(WORDS, 'Webhooks get four deliveries.')}\n{row}")
    shop.dotmem("flush")
    before, name = lines_in(shop)[NAME], shop.json("search", words, "--type", "chapter")[0]["id"]

    shop.dotmem("forget", name)
    assert lines_in(shop) == {NAME: [each for each in before if each != words]}
    shop.dotmem("restore", name)
    assert sorted(lines_in(shop)[NAME]) == sorted(before)


def test_making_a_note_private_names_its_reworded_line(shop, line):
    retype(shop, "seven", "nine")
    assert f"dotmem forget {line}" in shop.dotmem("move", NOTE, "--private").stdout


def test_a_second_purge_sets_none_of_the_purgers_own_words_aside(shop, remote, home):
    for name in ("first", "second"):
        shop.add({"id": name, "title": f"The {name} heron waits"})
        [file] = shop.store.glob(f"observations/*/*-{name}.md")
        file.write_text(f"{file.read_text()}\nThe narwhal is called Ondine.\n")
        shop.dotmem("sync", remote)
        shop.dotmem("forget", name, "--purge", "--yes")
        shop.dotmem("sync", "--yes")

        assert "narwhal" not in everything_under(home, shop.store)


def test_a_note_that_is_deleted_by_hand_takes_its_line_and_one_that_is_moved_does_not(shop, line):
    typed = shop.write(".memory/lessons/herons.md", "Herons wait by the weir at dusk\n")
    add_line(shop, "Herons wait.", shop.json("search", "herons")[0]["id"])
    typed.rename(typed.with_name("birds.md"))
    next(shop.store.glob(f"observations/*/*-{NOTE}.md")).unlink()

    shop.dotmem("flush")

    assert lines_in(shop) == {NAME: [STAYS, "Herons wait."]}
    shop.dotmem("restore", NOTE)
    assert lines_in(shop) == {NAME: [WORDS, STAYS, "Herons wait."]}


def test_a_decision_holds_again_in_its_chapter_while_its_successor_is_forgotten(shop):
    old = shop.json("remember", "DECISION: Loans last 21 days", "--concept", "loans")["id"]
    new = shop.json("remember", "DECISION: Loans last 28 days", "--supersedes", old)["id"]

    assert "holds again: Loans last 21 days" in shop.dotmem("forget", new).stdout
    assert lines_in(shop) == {"loans.md": ["Loans last 21 days."]}
    shop.dotmem("restore", new)
    assert lines_in(shop) == {"loans.md": ["Loans last 28 days."]}
    assert "Loans\n" in shop.dotmem("forget", "loans.md").stdout
