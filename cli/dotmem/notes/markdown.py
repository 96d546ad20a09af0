"""Reading markdown in a way that does not depend on how a formatter has laid it out."""

import re

from dotmem.text import one_line

_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_CODE_SPAN = r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
_MARKUP = r"`+|[\\\[\]<*]|&(?=#?\w+;)|\b_+"  # An underscore within a word starts no emphasis.


def logical_lines(text: str) -> list[str]:
    """Split text into lines, with their line ends, but keep a wrapped list item in one piece."""
    lines: list[str] = []
    for line in text.splitlines(keepends=True):
        indented = line.startswith((" ", "\t")) and bool(line.strip())
        if indented and lines and _BULLET.match(lines[-1]) and not _BULLET.match(line):
            lines[-1] += line
        else:
            lines.append(line)
    return lines


def item_text(line: str) -> str:
    """Return a logical line on one line, without its bullet."""
    return " ".join(re.sub(r"^\s*[-*+]\s+", "", line).split())


def as_text(text: str, limit: int) -> str:
    """Return a note's words as one line of markdown that shows them and does nothing."""
    return re.sub(f"{_CODE_SPAN}|{_MARKUP}", _escaped, one_line(text, limit))


def _escaped(found: re.Match[str]) -> str:
    """A code span already shows its text as it is. But one that holds a link would be read back as a line's own."""
    if found["ticks"] and "](" not in found[0]:
        return found[0]
    return re.sub(r"[\\\[\]<*`_&]", r"\\\g<0>", found[0])


def without_escapes(markdown: str) -> str:
    """Undo `as_text`."""
    return re.sub(rf"\\(?P<sign>[^\w\s]|_)|{_CODE_SPAN}", lambda found: found["sign"] or found[0], markdown)


def means_the_same(one: str, other: str) -> bool:
    """Return True if two texts differ only in ways that a markdown formatter would change."""
    return _rendered(one) == _rendered(other)


def _rendered(text: str) -> str:
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    # Formatters also restyle the code in a fence that names its language.
    html = re.sub(r'(?s)<code class="language-.*?</code>', lambda code: re.sub(r"&quot;|[';,]", "", code[0]), html)
    return re.sub(r"</?p>|\s", "", html)
