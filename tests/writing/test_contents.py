"""MEMORY.md and the briefing as the handbook's table of contents."""

from dotmem.notes.chapter import DECISIONS
from dotmem.text import tokens
from support.handbook import add_line, edit

LINE = "- [Payment retries](handbook/payment-retries.md): before changing payment retries\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def page(shop):
    return (shop.store / "MEMORY.md").read_text(encoding="utf-8")


def add_chapters(shop, number, words):
    def add(handbook):
        for at in range(number):
            handbook.start(f"Subject {at}", words)
            handbook.add(f"Subject {at}", DECISIONS, f"Fact {at}", ["a1b2c3d"], "2026-12-30")

    edit(shop, add)


def test_chapters_take_the_place_of_the_lists_of_notes(shop):
    shop.add(
        {"type": "rule", "title": "Use gettext"},
        {"type": "todo", "title": "Port the importer"},
        {"type": "decision", "title": "Seven attempts"},
        {"type": "bugfix", "title": "A leak"},
        {"type": "lesson", "title": "Mind the limiter", "id": "m7k2qx9fa"},
        {"type": "lesson", "title": "In no chapter"},
        {"title": "Staging", "body": "It resets every night.", "pinned": True},
    )
    always = ["Use gettext", "It resets every night.", "In no chapter", "Port the importer"]
    until_then = ["Seven attempts", "A leak", "Mind the limiter"]
    assert all(words in page(shop) for words in always + until_then)
    add_line(shop, "An eighth attempt trips the limiter.", "m7k2qx9fa")
    assert sorted(always, key=page(shop).index) == always and page(shop).endswith(LINE)
    assert not any(words in page(shop) for words in until_then)


def test_the_page_keeps_to_its_limits_and_says_what_it_left_out(shop):
    for words in ("soon", "価格の計算を変える前に " * 12):
        add_chapters(shop, 120, words)
        shop.add(*({"type": kind, "title": f"{kind} {at} {words}"} for kind in ("rule", "todo") for at in range(50)))
        assert page(shop).count("\n") <= 200 and len(page(shop).encode()) <= 25_000
        left_out = 120 - page(shop).count("](handbook/")
        assert 0 < left_out < 110
        assert f"Left out: {left_out} more. To list them, run `ls .memory/handbook`" in page(shop)
        assert "](rules/" in page(shop) and "`dotmem todo --all`" in page(shop)


def test_a_deleted_chapter_line_stays_out_and_the_chapter_stays(shop):
    add_line(shop, "Seven attempts at most.")
    add_line(shop, "Prices are cents.", title="Money")
    shop.write(".memory/MEMORY.md", page(shop).replace(LINE, ""))
    edit(shop, lambda handbook: handbook.start("Payment retries", "on a timeout"))
    for text in (page(shop), shop.dotmem("context").stdout):
        assert "money.md" in text and "payment-retries.md" not in text
    assert (shop.store / "handbook/payment-retries.md").exists() and shop.notes() == []


def test_a_squash_makes_no_note_of_the_table(shop):
    add_line(shop, "Seven attempts at most.")
    shop.store_git("reset", "-q", shop.store_git("commit-tree", "HEAD^{tree}", "-m", "Squashed"))
    (shop.store / "handbook/payment-retries.md").unlink()
    shop.dotmem("flush")
    assert shop.notes() == [] and "Nothing yet" in page(shop)


def test_a_chapter_typed_by_hand_is_listed_unless_it_is_held_back(shop):
    shop.write(".memory/handbook/my notes.md", "# Tax [EU] <b>\n\n- Round half up.\n")
    shop.write(".memory/handbook/deploys.md", f"# Deploy with {TOKEN}\n\n- On Tuesdays.\n")
    told = shop.session().start()
    assert "- my notes.md: Tax [EU] <b>" in told and TOKEN not in told
    shop.settle()
    assert "- [Tax \\[EU\\] \\<b>](handbook/my%20notes.md)\n" in page(shop) and "deploys" not in page(shop)


def test_the_briefing_says_when_to_read_a_chapter_and_where_it_is(shop):
    add_line(shop, "Seven attempts at most.")
    session = shop.session()
    for told in (session.start(), shop.session(agent_id="a1").send("SubagentStart")):
        assert f"{shop.store / 'handbook'}\n- payment-retries.md: before changing payment retries" in told
    assert "payment-retries" not in session.start("resume")
    assert "payment-retries" in session.start("compact")


def test_the_briefing_shortens_the_table_to_fit(shop, monkeypatch):
    add_chapters(shop, 40, "before changing anything at all that has to do with this subject")
    shop.add({"type": "lesson", "title": "Mind the limiter"})
    told = shop.session().start()
    assert all(f"subject-{at}.md" in told for at in range(40)) and "before changing" not in told
    monkeypatch.setenv("DOTMEM_CONTEXT_TOKENS", "450")
    told = shop.session("next").start()
    assert tokens(told) <= 450 and "Mind the limiter" in told
    assert f"and {40 - told.count('subject-')} more in that folder" in told


def test_a_store_with_no_chapter_says_how_many_notes_it_left_out(shop):
    shop.add(*({"type": kind, "title": f"{kind} {at}"} for kind in ("lesson", "decision") for at in range(25)))
    for kind in ("lesson", "decision"):
        assert f"Left out: 5 more. To list them, run `dotmem search --type {kind}`." in page(shop)
