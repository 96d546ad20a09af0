import pytest
from markdown_it import MarkdownIt

from dotmem.notes.markdown import as_text


def shown(text):
    """Return the pieces of a title as a reader sees them within a link, with code in braces."""
    [_, *pieces, _] = MarkdownIt().parseInline(f"[{as_text(text, 200)}](note.md)")[0].children
    assert {piece.type for piece in pieces} <= {"text", "code_inline"}
    return "".join(piece.content if piece.type == "text" else f"{{{piece.content}}}" for piece in pieces)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("`items[0]` and `len(items)` differ", "{items[0]} and {len(items)} differ"),
        ("Quote ``a`b`` before `c`", "Quote {a`b} before {c}"),
        ("A ``` fence and `code`", "A ``` fence and {code}"),
        ("`x](other.md)` then `y`", "`x](other.md)` then {y}"),
        ("Use #<N>, a < b and `List<T>`", "Use #<N>, a < b and {List<T>}"),
        ("__init__ turns &lt; into *stars* and ` [more]", "__init__ turns &lt; into *stars* and ` [more]"),
    ],
)
def test_a_title_reads_as_it_was_written(title, expected):
    assert shown(title) == expected
