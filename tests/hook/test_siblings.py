"""A turn that works in another project's files leaves its finding in that project's memory, and nothing else."""

import pytest

from support.world import Shop, everything_under

FINDING = "Fixed: `round_half()` rounded towards zero because it used int()."


@pytest.fixture
def library(shop, tmp_path):
    library = Shop(tmp_path / "library").init()
    library.write("money.py", "def round_half(x): ...\n")
    yield library
    library.settle()


def stored(project):
    project.settle()
    return everything_under(project.store)


@pytest.mark.parametrize("way", ["absolute", "cd", "cd and back"])
def test_the_finding_goes_to_the_project_that_was_edited(shop, library, way):
    session = shop.session()
    session.prompt("The walrus launch needs the rounding bug fixed")
    if way != "absolute":
        session.fields["cwd"] = str(library.root)
    session.edit(library.root / "money.py", "int(x)", "round(x)")
    if way == "cd and back":
        session.fields["cwd"] = str(shop.root)
    session.stop(FINDING)
    session.end()
    assert "walrus" not in stored(library) and "round_half" not in stored(shop)
    [note] = library.notes("bugfix")
    assert "rounded towards zero" in note["title"] and note["files"] == ["money.py"]


def test_an_answer_about_both_is_divided(shop, library):
    session = shop.session()
    session.prompt("Sort out the totals")
    session.edit("shop/cart.py", "a", "b")
    session.edit(library.root / "money.py", "int(x)", "round(x)")
    session.fail("cd ../library && pytest", "FAILED test_money.py::test_half")
    session.stop(
        "Added the walrus discount to cart.py. Fixed: in money.py, halves now round up. Auditors wanted it so."
    )
    theirs, ours = stored(library), stored(shop) + everything_under(shop.project.state.conversations)
    assert "halves now round up" in theirs and "Auditors" in theirs and "walrus" not in theirs
    assert "walrus discount" in ours and "halves" not in ours and "test_half" not in ours


def test_a_folder_with_its_own_memory(shop):
    folder = shop.write("billing/money.py", "").parent
    shop.dotmem("init", "--here", "--agent", "none", cwd=folder)
    session = shop.session()
    session.prompt("Fix the rounding")
    session.edit("billing/money.py", "int(x)", "round(x)")
    session.stop(FINDING)
    shop.dotmem("flush", cwd=folder)
    assert [note["files"] for note in shop.json("search", "--type", "bugfix", cwd=folder)] == [["money.py"]]
    assert "round_half" not in stored(shop)


def test_a_project_that_records_nothing_is_recorded_nowhere(shop, library, monkeypatch):
    monkeypatch.delenv("DOTMEM_OBSERVER")
    shop.dotmem("config", "observer", "rules", "--project")
    library.dotmem("config", "observer", "off", "--project")
    session = shop.session()
    session.prompt("Why is the rounding wrong? Fix it")
    session.edit(library.root / "money.py", "int(x)", "round(x)")
    session.stop(FINDING)
    session.end()
    assert "round_half" not in stored(library) + stored(shop)


def test_a_secret_met_in_one_project_is_removed_in_the_other(shop, library):
    session = shop.session()
    session.prompt("Connect with DB_PASSWORD=Wq7marmot2Zx and fix the rounding")
    session.edit(library.root / "money.py", "int(x)", "round(x)")
    session.stop("Fixed: rounding failed for Wq7marmot2Zx because it used int(). <private>One. Two cart.py</private>")
    assert "Rounding failed" in stored(library)
    assert "Wq7marmot2Zx" not in stored(library) and "Two" not in stored(library) + stored(shop)
