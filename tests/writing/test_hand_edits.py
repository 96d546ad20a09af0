import shutil
import sys

import pytest

from dotmem.store.layout import PAGE_MARK
from support.world import everything_under

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def titles(shop, query):
    return [hit["title"] for hit in shop.json("search", query)]


def test_hand_edits_are_committed_alone_as_the_persons_with_their_bytes(shop):
    data = "# Café rule\r\n\r\nNever  reheat. \r\n".encode("utf-16")
    path = shop.write(".memory/lessons/café rule.md", data)
    for litter in (
        ".obsidian/app.md",
        "lessons/.rule.md.swp",
        "lessons/rule.md~",
        "lessons/#rule.md#",
        "lessons/~$rule.md",
    ):
        shop.write(f".memory/{litter}", "litter")
    assert "Café rule" in shop.session("earlier").start()
    shop.session().fix_the_discount()
    assert shop.store_git("log", "-2", "--format=%an: %s").splitlines()[1] == "Dev: Add lesson: Café rule"
    assert path.read_bytes() == data
    assert titles(shop, "litter") == [] and "litter" not in shop.store_git("log", "-p")


def test_a_copied_file_is_a_note_of_its_own(shop):
    [note] = shop.add({"type": "lesson", "title": "The marmot rule"})
    original = shop.store / note.path
    shop.write(".memory/lessons/a.md", original.read_text().replace("marmot", "walrus"))
    assert shop.json("show", note.id)[0]["title"] == "The marmot rule"
    assert shop.json("search", "walrus")[0]["id"] != note.id
    original.unlink()
    assert shop.json("show", note.id)[0]["title"] == "The walrus rule"


def test_a_file_that_cannot_be_understood_stops_nothing(shop):
    broken = shop.write(".memory/lessons/broken.md", "---\ntitle: x\nthe marmot line\n---\n")
    shop.write(".memory/lessons/fine.md", "The walrus rule")
    shop.dotmem("flush")
    assert "lessons/broken.md: line 3: expected `key: value`" in shop.dotmem("status").stdout
    assert titles(shop, "marmot") == ["x"] and titles(shop, "walrus")
    assert "left untouched" in shop.dotmem("pin", "lessons/broken.md", code=2).stderr
    assert broken.read_text() == "---\ntitle: x\nthe marmot line\n---\n"


def test_symlinks_are_not_followed(shop, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "diary.md").write_text("The marmot diary")
    (shop.store / "link.md").symlink_to(outside / "diary.md")
    shutil.rmtree(shop.store / "lessons")
    (shop.store / "lessons").symlink_to(outside)
    assert titles(shop, "marmot") == []
    assert "symlink" in shop.dotmem("remember", "LESSON: x", code=1).stderr
    shop.dotmem("remember", "Other notes go on")
    assert [path.name for path in outside.iterdir()] == ["diary.md"]


def add_topic_page(shop, path):
    """Commit a page as an earlier release does."""
    shop.write(f".memory/{path}", f"# Lessons\n\n{PAGE_MARK} -->\n\n_Nothing yet._\n")
    shop.store_git("add", "-A")
    shop.store_git("commit", "-qm", "Bring MEMORY.md up to date\n\nDotmem: index")


def test_topic_pages_go_with_the_next_commit_and_a_persons_own_file_stays(shop):
    shop.write(".memory/topics/mine.md", "Feed the marmot")
    add_topic_page(shop, "topics/lessons.md")
    before = shop.commits()
    shop.dotmem("flush")
    assert shop.commits() == before and shop.store_git("status", "--porcelain") == ""
    shop.dotmem("remember", "Something later")
    assert shop.store_git("ls-files", "topics") == "topics/mine.md" and titles(shop, "marmot") == ["Feed the marmot"]


@pytest.mark.parametrize("page", ["MEMORY.md", "topics/lessons.md"])
@pytest.mark.parametrize("how", ["saved", "committed", "utf-16"])
def test_text_typed_into_a_page_becomes_a_pinned_note(shop, page, how):
    shop.add({"type": "lesson", "title": "Already here"})
    if page != "MEMORY.md":
        add_topic_page(shop, page)
    path = shop.store / page
    path.write_bytes(
        f"{path.read_text()}\n- Deploy on Tuesdays\n\n## Staging\n\nIt resets\nevery night.\n".encode(
            "utf-16" if how == "utf-16" else "utf-8"
        )
    )
    if how == "committed":
        shop.store_git("commit", "-qam", "My edit")
    if page != "MEMORY.md":
        shop.dotmem("flush")
    context = shop.session().start()
    assert "Deploy on Tuesdays" in context and "It resets every night." in context
    shop.settle()
    assert sorted(note["title"] for note in shop.notes() if note.get("pinned") and note["by_person"]) == [
        "Deploy on Tuesdays",
        "Staging",
    ]
    assert shop.store_git("status", "--porcelain") == "" and not (shop.store / "topics").exists()
    shop.dotmem("forget", shop.json("search", "Tuesdays")[0]["id"])
    shop.dotmem("reindex")
    shop.dotmem("flush")
    assert len(shop.notes()) == 2


def test_a_pruned_line_stays_out_and_its_note_stays_searchable(shop):
    shop.add({"title": "Keep me"})
    shop.dotmem("remember", "The marmot is noisy")
    page = shop.store / "MEMORY.md"
    page.write_text("".join(line for line in page.read_text().splitlines(True) if "marmot" not in line))
    shop.dotmem("remember", "Something later")
    shop.dotmem("reindex")
    for text in (page.read_text(), shop.dotmem("context").stdout):
        assert "marmot" not in text and "Keep me" in text
    assert "The marmot is noisy" in titles(shop, "marmot")


def test_saving_an_outdated_copy_of_the_page_prunes_nothing(shop):
    page = shop.store / "MEMORY.md"
    open_in_editor = page.read_text()
    shop.add({"title": "Written meanwhile"})
    page.write_text(open_in_editor + "Typed late\n")
    shop.dotmem("flush")
    assert "Written meanwhile" in page.read_text()
    assert sorted(note["title"] for note in shop.notes()) == ["Typed late", "Written meanwhile"]


@pytest.mark.parametrize("wiped", ["", None])
def test_a_wiped_page_is_only_made_again(shop, wiped):
    shop.add({"title": "Keep me"})
    page = shop.store / "MEMORY.md"
    before = page.read_text()
    page.unlink() if wiped is None else page.write_text(wiped)
    shop.dotmem("flush")
    assert page.read_text() == before and shop.store_git("status", "--porcelain") == ""


@pytest.mark.parametrize("where", ["lessons/deploy.md", "MEMORY.md"])
def test_a_secret_typed_by_hand_is_held_back_until_allowed(shop, home, where):
    path = shop.store / where
    shop.write(f".memory/{where}", (path.read_text() if path.exists() else "") + f"Deploy with {TOKEN} only\n")
    shop.write(".memory/lessons/fine.md", "The walrus rule")
    shop.dotmem("flush")
    session = shop.session()
    told = session.start() + shop.dotmem("search", "deploy").stdout + shop.dotmem("export").stdout
    assert "holds a secret" in session.notice
    shop.settle()
    assert TOKEN not in told + everything_under(home, shop.store / ".git")
    assert "walrus" in shop.store_git("show", "HEAD:lessons/fine.md")
    [held] = shop.json("status")["problems"]
    assert TOKEN in (shop.store / held).read_text()
    shop.dotmem("allow", held)
    assert TOKEN in shop.store_git("show", f"HEAD:{held}") and shop.json("status")["problems"] == {}


def test_a_staged_secret_is_not_swept_into_our_commit(shop):
    shop.write(".memory/lessons/deploy.md", f"Deploy with {TOKEN}")
    shop.write(".memory/.env", "MODE=x")
    shop.store_git("add", "-A")
    shop.dotmem("remember", "Something else")
    assert not {"lessons/deploy.md", ".env"} & set(shop.store_git("ls-tree", "-r", "--name-only", "HEAD").split())


@pytest.mark.parametrize("operation", ["merge", "rebase", "detach"])
def test_dotmem_waits_while_a_person_is_in_the_middle_of_something(shop, operation):
    for branch in (["checkout", "-qb", "side"], ["checkout", "-q", "main"]):
        shop.store_git(*branch)
        shop.write(".memory/lessons/rule.md", f"The rule from {branch[-1]}\n")
        shop.store_git("add", "-A")
        shop.store_git("commit", "-qm", "Rule")
    begin, end = (
        (["checkout", "-q", "--detach"], ["checkout", "-q", "main"])
        if operation == "detach"
        else ([operation, "side"], [operation, "--abort"])
    )
    shop.store_git(*begin, code=None)
    state = shop.store_git("status"), shop.store_git("log", "--all")
    shop.session().fix_the_discount()
    assert "<<<" not in shop.session().start() + shop.dotmem("show", "lessons/rule.md").stdout
    assert "under way" in shop.dotmem("flush", code=5).stderr
    shop.settle()
    assert (shop.store_git("status"), shop.store_git("log", "--all")) == state
    shop.store_git(*end)
    shop.dotmem("flush")
    assert len(shop.notes("bugfix")) == 1


def test_an_edited_session_note_is_never_overwritten(shop):
    session = shop.session()
    session.fix_the_discount()
    [path] = shop.store.glob("sessions/*/*.md")
    path.write_text(edited := path.read_text() + "\nMy remark\n")
    session.prompt("Add refunds to the cart")
    session.edit("shop/cart.py", "a", "b")
    session.stop("Added refunds to the cart module.")
    assert path.read_text() == edited and len(shop.notes("session")) == 2


def test_edit_and_pin_work_by_id(shop, tmp_path):
    [note] = shop.add({"title": "The marmot rule"})
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nopen(sys.argv[1], 'a').write('And the walrus.')")
    shop.dotmem("edit", note.id[:4], env={"EDITOR": f"{sys.executable} {editor}"})
    shop.dotmem("pin", note.id[:4])
    [shown] = shop.json("show", note.id)
    assert (shown["body"], shown["pinned"], shown["by_person"]) == ("And the walrus.", True, True)
    assert shop.commits()[:2] == ["Pin: The marmot rule", "Edit discovery: The marmot rule"]


def test_a_deleted_or_reverted_note_does_not_come_back_with_a_repeated_import(shop):
    first, second = {"title": "Deleted"}, {"title": "Reverted"}
    (shop.store / shop.add(first)[0].path).unlink()
    shop.add(second)
    shop.store_git("revert", "--no-edit", "HEAD")
    assert shop.add(first, second) == [] == shop.notes()


def test_log_filters_by_date_type_and_file(shop):
    shop.session().fix_the_discount()
    shop.dotmem("remember", "DECISION: no floats")

    def subjects(*filters):
        return [commit["subject"].split(":")[0] for commit in shop.json("log", *filters)]

    assert subjects("--type", "decision") == ["Decision"]
    assert subjects("--file", "shop/cart.py") == ["Bugfix"]
    assert subjects("--until", "2001-01-01") == [] and len(subjects("--since", "1d")) == 3


def test_a_new_store_has_a_folder_to_drop_lessons_into(shop):
    (shop.store / "lessons" / "first.md").write_text("Feed the marmot")
    assert [note["type"] for note in shop.json("search", "marmot")] == ["lesson"]


def test_a_locale_that_cannot_spell_a_title_still_saves_it(shop):
    ascii_only = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shop.dotmem("remember", "-", stdin="连接池 leaks at the café", env=ascii_only)
    assert [note["title"] for note in shop.notes()] == ["连接池 leaks at the café"]
