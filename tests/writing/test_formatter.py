"""A markdown formatter, run over the store, changes no meaning."""

import pytest

from dotmem.notes.markdown import means_the_same
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.worker.main import flush
from support.clients import client
from support.sharing import OLD, converge, do
from support.world import run

LONG = 'The flag was *stale* because the nightly job of the warehouse wrote it before the "export" had finished'
BODY = f"* {LONG}\n* See a * b and snake_case\n\n|a|b|\n|-|-|\n|1|2|\n\n```js\nlet a = 'b'\n```"


@pytest.mark.parametrize("wrap", ["preserve", "always"])
@pytest.mark.parametrize("how", ["saved", "committed", "pushed by a teammate"])
@pytest.mark.client
def test_prettier_changes_no_meaning(pair, wrap, how):
    shop, mate = pair
    shop.add(*({"id": f"old{n}", "type": "bugfix", "title": f"{n}: {LONG}", "created": OLD} for n in range(2)))
    do(shop, age)
    files = [f"shop/a_rather_long_folder_name/module_{number}.py" for number in range(5)]
    shop.add(
        {"id": "due", "type": "bugfix", "title": LONG, "body": BODY, "files": files, "created": OLD},
        {"id": "init", "type": "lesson", "title": "Keep *.py and café_au_lait", "body": "See shop/__init__.py"},
        {"type": "session", "title": "Work", "body": f"## Next steps\n- {LONG}\n- Ship"},
    )
    converge(shop, mate)

    def meaning():
        kept = ("id", "type", "title", "files", "sources", "pinned", "by_person")
        notes = [{name: note.get(name) for name in kept} for note in shop.notes()]
        return notes, (shop.store / "MEMORY.md").read_text().replace("_stale_", "*stale*").replace("\\*", "*")

    before = meaning()
    formatted = mate if how == "pushed by a teammate" else shop
    run(client("prettier"), "--write", "--prose-wrap", wrap, ".", cwd=formatted.store)
    assert "_stale_" in formatted.store_git("diff")
    if how != "saved":
        formatted.store_git("commit", "-qam", "Format")
        formatted.store_git("push", "-q")
    shop.dotmem("sync")
    assert meaning()[0] == before[0] and (shop.store / ".dotmem/unlisted").read_text() == ""
    assert meaning()[1].replace("\\_", "_").replace("_stale_", "*stale*") == before[1]
    assert shop.json("show", "init")[0]["body"] == "See shop/__init__.py"
    assert "_stale_" in shop.json("show", "due")[0]["body"]
    do(shop, forget, "old0")
    do(shop, age)
    [summary] = shop.notes("summary")
    assert not list(shop.store.glob("observations/*/*")) and "due" in summary["sources"]
    assert "0: The flag" not in summary["body"] and "had finished [old1]" in summary["body"]


@pytest.mark.parametrize("edited", ["The limit is >= *five*", "The limit is > **five**", "The limit is > five"])
def test_a_small_edit_is_still_a_persons(shop, edited):
    [note] = shop.add({"title": "Limit", "body": "The limit is > *five*"})
    path = shop.store / note.path
    path.write_text(path.read_text().replace(note.body, edited))
    do(shop, flush)
    assert shop.notes()[0]["by_person"] and not means_the_same(note.body, edited)
