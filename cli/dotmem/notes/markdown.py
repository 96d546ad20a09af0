"""Reading markdown in a way that does not depend on how a formatter has laid it out."""

import re

from dotmem.text import one_line

_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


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
    pieces = re.split(r"(`[^`\[\]]+`)", one_line(text, limit))  # code spans already show their text as it is
    return "".join(piece if at % 2 else re.sub(r"([\\\[\]<*`])", r"\\\1", piece) for at, piece in enumerate(pieces))


def means_the_same(one: str, other: str) -> bool:
    """Return True if two texts differ only in ways that a markdown formatter would change."""
    return _rendered(one) == _rendered(other)


def _rendered(text: str) -> str:
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    # Formatters also restyle the code in a fence that names its language.
    html = re.sub(r'(?s)<code class="language-.*?</code>', lambda code: re.sub(r"&quot;|[';,]", "", code[0]), html)
    return re.sub(r"</?p>|\s", "", html)
