"""Notes and episodes follow their code through renames and splits."""

import shutil

import pytest

from dotmem.project.reminder_files import earlier_paths
from dotmem.recall import following, renames
from support.transcript import Talk

# The part that stays, the part that moves and calls it, and how one file imports from the other.
LANGUAGES = {
    "py": (
        "def netPrice(prices):\n    return sum(prices) - rebate(prices)\n",
        "def applyCoupon(code, prices):\n    found = lookup(code)\n    return netPrice(prices) - found\n",
        "from other import {}\n",
    ),
    "ts": (
        "export function netPrice(prices) {\n  return sum(prices) - rebate(prices);\n}\n",
        "export const applyCoupon = (code, prices) => {\n  return netPrice(prices) - lookup(code);\n};\n",
        'import {{ {} }} from "./other";\n',
    ),
    "go": (
        "func (c *Cart) netPrice() int {\r\n\treturn c.sum() - c.rebate()\r\n}\r\n",
        "func (c *Cart) applyCoupon(code string) int {\r\n\treturn c.netPrice() - lookup(code)\r\n}\r\n",
        "// See {}.\r\n",
    ),
}
STAYS, MOVES, _ = LANGUAGES["py"]
REST = "".join(f"SETTING_NUMBER_{number} = {number}\n" for number in range(30))


def found_at(shop, path):
    return {note["title"] for note in shop.json("search", "--file", path, "--type", "lesson")}


def told_at(shop, path):
    session = shop.session(path)
    session.start()
    shop.settle()
    return session.read(path)


def write_notes(shop, path, text):
    shop.write(path, text)
    shop.commit("Add prices")
    for lesson in ("`applyCoupon` is slow", "`netPrice` is in cents", "A coupon lookup may fail", "Rebates are rare"):
        shop.dotmem("remember", f"LESSON: {lesson}", "--file", path)


@pytest.mark.parametrize(("ending", "is_committed"), [("py", True), ("ts", False), ("go", True)])
def test_a_split_takes_along_only_the_notes_on_what_moved(shop, ending, is_committed):
    stays, moves, imports = LANGUAGES[ending]
    old, new = f"prices.{ending}", f"off ers.{ending}"
    write_notes(shop, old, stays + moves)
    shop.write(old, imports.format("applyCoupon") + stays)
    shop.write(new, imports.format("netPrice") + moves)
    if is_committed:
        shop.commit("Split")
    assert shop.json("check") == []
    assert found_at(shop, new) == {"`applyCoupon` is slow", "A coupon lookup may fail"}
    told = told_at(shop, new)
    assert "is slow" in told and "may fail" in told and "cents" not in told and "stale" not in told
    assert "cents" in told_at(shop, old)


@pytest.mark.parametrize("depth", [1000, 1])
def test_a_chain_of_moves_is_followed_with_no_cache(shop, monkeypatch, depth):
    monkeypatch.setattr(following, "DEPTH", depth)
    write_notes(shop, "a.py", STAYS + MOVES + REST)
    shop.git("mv", "a.py", "b.py")
    shop.commit("Rename")
    shop.write("b.py", STAYS + REST)
    shop.write("c.py", MOVES)
    shop.commit("Split")
    shop.git("mv", "c.py", "d.py")
    shop.commit("Rename the part")
    shutil.rmtree(shop.project.state.cache)
    assert "`applyCoupon` is slow" in found_at(shop, "d.py") - found_at(shop, "b.py")
    assert "`netPrice` is in cents" in found_at(shop, "b.py") - found_at(shop, "d.py")
    assert {"a.py", "c.py"} <= set(earlier_paths(shop.project, "d.py"))
    assert shop.json("check") == []


def test_a_function_that_is_copied_first_and_deleted_later_is_followed(shop):
    write_notes(shop, "a.py", STAYS + MOVES)
    shop.write("b.py", MOVES)
    shop.write("NEWS.md", "We have moved applyCoupon.\n")
    shop.commit("Copy")
    shop.write("a.py", STAYS)
    shop.commit("Delete")
    assert "is slow" in told_at(shop, "b.py")
    assert found_at(shop, "NEWS.md") == set()


def test_odd_names_in_a_note_do_no_harm(shop):
    shop.write(".memory/lessons/x.md", '---\nfiles: ["*.py", "-p", "../x", "a\\0b"]\nsymbols: ["x_\\0y"]\n---\nOdd')
    shop.dotmem("flush")
    assert [note["stale"] for note in shop.json("check")] == ["-p is gone"]


def test_a_note_holds_while_one_of_its_files_is_left(shop):
    shop.add({"type": "lesson", "title": "Prices are in cents", "files": ["shop/cart.py", "gone.py"]})
    assert shop.json("check") == []


def test_a_conversation_about_a_file_is_found_by_its_new_name(shop):
    shop.session().fix_the_discount()
    shop.settle()
    shop.commit("Fix the discount")
    before = shop.json("search", "--file", "shop/cart.py", "--type", "conversation")
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    assert before and shop.json("search", "--file", "shop/basket.py", "--type", "conversation") == before
    with shop.workspace() as workspace:
        renames.record(workspace)
    assert earlier_paths(shop.project, "shop/basket.py") == ["shop/cart.py"]


def test_an_episode_is_told_at_the_file_that_took_its_code(shop):
    shop.write("prices.py", STAYS + MOVES)
    Talk(shop).prompt("Round the marmot totals").edit("prices.py").answer("Halves go to the customer.").hooks.end()
    shop.write("prices.py", STAYS + MOVES)
    shop.commit("Add prices")
    shop.write("prices.py", STAYS)
    shop.write("offers.py", MOVES)
    shop.dotmem("flush")
    session = shop.session("s2")
    assert session.prompt("Auditors in Lisbon dispute the marmot totals on printed invoices") == ""
    assert "Halves go to the customer." in session.read("offers.py")


def test_why_tells_a_note_where_its_function_is_now(shop):
    shop.write("shop/prices.py", STAYS + MOVES + REST)
    shop.commit("Add prices")
    shop.dotmem("remember", "LESSON: `applyCoupon` is slow", "--file", "shop/prices.py")
    shop.write("shop/prices.py", STAYS + REST)
    shop.write("shop/coupons.py", MOVES)
    shop.commit("Split")
    shop.dotmem("flush")
    assert "is slow" in shop.dotmem("why", "shop/coupons.py:2").stdout
    assert "is slow" not in shop.dotmem("why", "shop/prices.py:2").stdout
