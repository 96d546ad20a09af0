"""A note's text stays text."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.markup import MAX_FORMATTED, inline, markdown


def rendered(text, query=""):
    return markdown(text, lambda name: "/notes/known" if name == "known" else "", Highlighter(query))


@pytest.mark.parametrize(
    "text",
    [
        "Twice here. Twice `here` too. Twice here.",
        "- a &amp; b\n\n  ```\n  Twice\n  Twice `here` too.\n  ```",
        "| Twice | b |\n|---|---|\n| Twice `here` too. | Twice |",
    ],
)
def test_only_the_stretch_is_set_off(text):
    start = text.index("Twice `")
    page = BeautifulSoup(markdown(text, lambda _: "", None, (start, text.index("too.") + 4)), "html.parser")
    assert "".join(each.text for each in page.select(".passage")).replace("`", "") == "Twice here too."


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src="x" onerror="alert(1)">',
        "<!-- hidden -->",
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt:alert(1))",
        "<javascript:alert(1)>",
        "[a](data:text/html,x)",
        "[a](file:notes.txt)",
        "[a](//example.com)",
        "[a](/p/shop/settings)",
        "[unknown]",
    ],
)
def test_is_shown_as_typed(text):
    page = BeautifulSoup(rendered(text), "html.parser")
    assert [tag.name for tag in page.find_all()] == ["p"]
    assert page.text.strip() == text


def test_an_image_is_only_a_link():
    assert rendered("![map](https://example.com/a.png)").startswith('<p>!<a href="https://example.com/a.png" rel="no')


def test_markdown_and_citations_are_formatted():
    page = BeautifulSoup(rendered("# Why\n- *Pools* leak [known], `[known]`\n\n|a|\n|-|\n|1|", "pool"), "html.parser")
    assert (page.h2.text, page.select_one("li em mark").text, page.td.text) == ("Why", "Pools", "1")
    assert [link["href"] for link in page.find_all("a")] == ["/notes/known"]


def test_a_very_long_note_is_shown_whole_and_plain():
    assert rendered("*<" * MAX_FORMATTED) == f"<pre>{'*&lt;' * MAX_FORMATTED}</pre>"


@given(st.lists(st.sampled_from(["<b>", "&amp;", "amp", "mark", "getPool", "消費税", "İ", " ", '"'])).map("".join))
def test_highlighting_changes_no_text(text):
    page = BeautifulSoup(f"<pre>{inline(text, Highlighter('amp mark b pool 消費'))}</pre>", "html.parser")
    assert page.text == text
    assert {tag.name for tag in page.pre.find_all()} <= {"mark"}


@pytest.mark.parametrize(
    "text", ["shop/__init__.py", "__name__ is set", "2*3*4", "src/*.py and tests/*.py", "**/*.ts, **/*.js", "a_b_c"]
)
def test_code_that_looks_like_emphasis_stays_as_it_is(text):
    assert markdown(f"{text} is **bold** and *not* plain", str).startswith(
        f"<p>{text} is <strong>bold</strong> and <em>"
    )
