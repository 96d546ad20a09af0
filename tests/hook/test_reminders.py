import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dotmem.text import tokens

LESSON = {
    "id": "cents",
    "type": "lesson",
    "title": "Prices are integer cents",
    "body": "Floats lose money.",
    "files": ["shop/cart.py"],
}
POOL = {"type": "bugfix", "title": "Postgres pool connections leak unless closed in a finally block"}


def test_a_prompt_is_met_with_what_bears_on_it_once(shop):
    shop.add(LESSON, POOL, {"title": "The logo is a PNG"})
    session = shop.session()
    for unrelated in ("yes", "continue", "Write a haiku about the sea", "Add a dark mode toggle"):
        assert session.prompt(unrelated) == ""
    told = session.prompt("why do the postgres pool connections leak?")
    assert "finally block" in told and "cents" not in told
    assert session.prompt("why do the postgres pool connections leak?") == ""


def test_an_error_seen_before_brings_its_fix(shop):
    shop.session("first").fix_the_discount()
    session = shop.session("second")
    assert session.fail("pytest", "FAILED tests/test_tax.py::test_rate - assert 1 == 2") == ""
    told = session.fail("pytest -x", "FAILED tests/test_cart.py::test_discount - assert 990 == 900")
    assert "instead of a percentage" in told


def test_first_touch_of_a_file_brings_its_lessons_and_decisions(shop):
    shop.add(LESSON, {"type": "change", "title": "A mere change", "files": ["shop/cart.py"]})
    session = shop.session()
    assert session.read("tests/test_cart.py") == ""
    told = session.read("shop/cart.py")
    assert "Floats lose money" in told and "mere change" not in told
    assert session.edit("shop/cart.py", "a", "b") == ""
    assert "Floats" in shop.session("other").run("cat shop/cart.py")


def test_a_reminder_rechecks_its_note_and_never_rebuilds(shop):
    [note] = shop.add(LESSON)
    path = shop.store / note.path
    path.write_text(path.read_text().replace("Floats", "Doubles"))
    assert "Doubles lose" in shop.session("a").read("shop/cart.py")
    path.unlink()
    assert shop.session("b").read("shop/cart.py") == ""
    shutil.rmtree(shop.project.state.cache)
    assert shop.session("c").prompt("are prices integer cents?") == ""
    assert not Path(shop.project.state.cache).exists()


@pytest.mark.processes
def test_the_budget_holds_across_parallel_hooks_and_compaction_renews_it(shop):
    files = [f"shop/f{number}.py" for number in range(24)]
    shop.add(
        *(
            {
                "type": "lesson",
                "title": f"Lesson on {name}",
                "body": "\n".join(f"- {'word ' * 45}{line}" for line in range(3)),
                "files": [name],
            }
            for name in files
        )
    )
    session = shop.session()
    with ThreadPoolExecutor(4) as pool:
        told = list(filter(None, pool.map(session.read, files[:10] * 2)))
    assert 1000 < sum(map(tokens, told)) <= 2000 and len(set(told)) == len(told)
    assert session.read(files[20]) == ""
    session.start("compact")
    assert files[21] in session.read(files[21])
    assert files[20] in session.read(files[20])  # it did not fit before


@pytest.mark.parametrize("setting", ["false", "true"])
def test_a_setting_turns_it_off(shop, monkeypatch, setting):
    shop.add(LESSON)
    monkeypatch.setenv("DOTMEM_JUST_IN_TIME", setting)
    assert bool(shop.session().read("shop/cart.py")) == (setting == "true")


def test_a_renamed_file_keeps_its_lessons(shop):
    shop.dotmem("remember", "LESSON: totals are pure", "--file", "shop/cart.py")
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename")
    assert [note["title"] for note in shop.json("search", "--file", "shop/basket.py")] == ["totals are pure"]
    session = shop.session()
    session.start()
    shop.settle()
    assert "totals are pure" in session.read("shop/basket.py")


def test_what_every_prompt_says_recalls_nothing_in_a_small_store(shop):
    shop.session().fix_the_discount()
    assert shop.session("s2").prompt("fix the failing go test") == ""
