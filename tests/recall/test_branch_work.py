"""Work from a branch is marked wherever it has not landed, also on a clone that never had the branch."""

import time

import pytest

from support.world import Shop, run

CODE = "def total(prices):\n    return sum(prices) + surcharge_for_large_orders(prices)\n"


def work_on_a_branch(shop, answer):
    shop.commit("Ignore the memory")
    shop.git("switch", "-qc", "spike")
    session = shop.session()
    session.prompt("Try a surcharge")
    shop.write("shop/cart.py", CODE)
    session.edit("shop/cart.py", "a", "b")
    sha = shop.commit("Add a surcharge")
    session.run("git commit -am 'Add a surcharge'", f"[spike {sha[:7]}] Add a surcharge")
    session.stop(answer)


@pytest.fixture
def spike(shop):
    """A note on work that is committed on the branch `spike`, which is still checked out."""
    work_on_a_branch(shop, "Cause: Large orders had no surcharge.")
    return shop


def marks_on_a_clone(shop, remote, tmp_path):
    shop.dotmem("sync", remote)
    run("git", "clone", "-q", "--no-local", "--single-branch", "-b", "main", shop.root, tmp_path / "clone")
    return [note["stale"] for note in Shop(tmp_path / "clone").init(remote).json("check")]


@pytest.mark.parametrize("fate", ["abandoned", "squashed", "squashed and rewritten"])
def test_a_clone_without_the_branch_can_tell(spike, remote, tmp_path, fate):
    spike.git("switch", "-q", "main")
    if fate != "abandoned":
        spike.git("merge", "-q", "--squash", "spike")
        spike.commit("Pricing (#12)")
    if fate != "squashed":
        spike.write("shop/cart.py", "def total(prices):\n    return 0\n")
        spike.commit("Rewrite the cart")
    expected = ["from branch spike, which is not in this checkout"] if fate == "abandoned" else []
    assert marks_on_a_clone(spike, remote, tmp_path) == expected


def test_an_older_note_is_marked_if_nothing_has_touched_its_files_since(shop):
    note = {"type": "feature", "branch": "spike", "commit": "abcdef123456", "files": ["shop/cart.py"]}
    shop.add(note | {"title": "Before", "created": "2020-01-01"}, note | {"title": "After", "created": "2099-01-01"})
    assert [note["title"] for note in shop.json("check")] == ["After"]


@pytest.mark.parametrize("has_landed", [False, True])
def test_a_summary_says_so_whichever_branch_is_checked_out(spike, has_landed):
    if has_landed:
        spike.git("branch", "-f", "main", "spike")
    time.sleep(1)  # Times are in whole seconds, and a note from this very second is not yet old.
    spike.dotmem("age", env={"DOTMEM_SUMMARIZE_AFTER_DAYS": "0"})
    [summary] = spike.notes("summary")
    assert "Large orders had no surcharge" in summary["body"]
    assert ("Never landed (branch spike): Large orders had no surcharge" in summary["body"]) != has_landed


def test_work_that_has_only_its_sessions_note_is_marked_too(shop):
    work_on_a_branch(shop, "Done.")
    assert [note["type"] for note in shop.notes()] == ["session"]
    assert "- Add a surcharge [" in shop.dotmem("recap").stdout
    shop.git("switch", "-q", "main")
    shop.git("branch", "-D", "spike")
    assert "- Add a surcharge (from branch spike, which is not in this checkout)" in shop.dotmem("recap").stdout
    shop.dotmem("age", env={"DOTMEM_SUMMARIZE_AFTER_DAYS": "0"})
    assert "Never landed (branch spike): Add a surcharge" in shop.notes("summary")[0]["body"]
