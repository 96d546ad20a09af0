"""A note's text as HTML in which it is still only text: no raw HTML, no image, and links only to the web or to mail."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from dotmem.notes.note import ID
from dotmem.viewer.highlight import Highlighter, Span

MAX_FORMATTED = 100_000  # characters; a longer note is shown as it was typed
_SCHEMES = {"http", "https", "mailto"}
_TAGS = "a blockquote br code em h2 h3 h4 h5 h6 hr li mark ol p pre s span strong table tbody td th thead tr ul"
_MAX_SKIPPED = 2000  # characters of markup between two texts, such as the address of a link
_CITATION = re.compile(rf"(?<!\S)\[({ID})\](?!\w)")


def _marked(text: str, highlighter: Highlighter | None) -> Markup:
    if not highlighter:
        return Markup.escape(text)
    pieces: list[str] = []
    done = 0
    for start, end in highlighter.spans(text):
        pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, text[done:]])


def inline(text: str, highlighter: Highlighter | None = None) -> Markup:
    """Return HTML for a title or an excerpt, where only backticks mean anything."""
    pieces = [_marked(piece, highlighter) for piece in re.split(r"`([^`]+)`", text)]
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces)
    )


@dataclass
class _Marker:
    """Marks a query's words, and one stretch of the source.

    The parser does not say where a text was in the source, so each is looked for after the last one.
    """

    source: str
    highlighter: Highlighter | None
    stretch: Span
    position: int = 0

    def html(self, text: str) -> Markup:
        return Markup().join(map(self._line, text.splitlines(keepends=True)))

    def _line(self, line: str) -> Markup:
        words = line.rstrip("\n")
        found = self.source.find(words, self.position, self.position + len(words) + _MAX_SKIPPED)
        start, end = (max(edge - max(found, self.position), 0) for edge in self.stretch)
        if found >= 0:
            self.position = found + len(words)
        before, within, after = (
            _marked(each, self.highlighter) for each in (line[:start], line[start:end], line[end:])
        )
        if within:
            within = Markup('<span class="passage">{}</span>').format(within)
        return before + within + after


def _text(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    pieces = []
    for place, piece in enumerate(_CITATION.split(tokens[at].content)):
        if place % 2 == 0:
            pieces.append(env["marker"].html(piece))
        elif address := env["address_of"](piece):
            pieces.append(Markup('<a class="citation" href="{}">{}</a>').format(address, piece))
        else:
            pieces.append(escape(f"[{piece}]"))
    return "".join(pieces)


def _code(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    return f"<code>{env['marker'].html(tokens[at].content)}</code>"


def _block(renderer: object, tokens: Sequence[Token], at: int, options: object, env: dict[str, Any]) -> str:
    return f"<pre>{_code(renderer, tokens, at, options, env)}</pre>\n"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        scheme, colon, _ = url.partition(":")
        return bool(colon) and scheme.lower() in _SCHEMES


_parser = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_parser.add_render_rule("text", _text)
_parser.add_render_rule("code_inline", _code)
_parser.add_render_rule("code_block", _block)
_parser.add_render_rule("fence", _block)
_cleaner = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}},
    allowed_classes={"a": {"citation"}, "span": {"passage"}},
    url_schemes=_SCHEMES,
    link_rel="noopener noreferrer",
)


def _keep_code_literal(tokens: list[Token]) -> None:
    """Turn emphasis back into its signs where it is likely code, as in `__init__.py`, `2*3*4` or `src/*.py, */x`."""
    opened = []
    for at, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(at)
        elif token.type in ("em_close", "strong_close"):
            start = opened.pop()
            before = tokens[start - 1].content[-1:] if start else ""
            after = tokens[at + 1].content[:2] if at + 1 < len(tokens) else ""
            inside = "".join(each.content for each in tokens[start:at])
            is_in_a_word = re.search(r"[\w/.]", before, re.ASCII) or re.match(r"[\w/]|\.\w", after, re.ASCII)
            if is_in_a_word or token.markup == "__" or inside.startswith(("/", ".")):
                for each in (tokens[start], token):
                    each.type, each.content = "text", each.markup


def markdown(
    body: str, address_of: Callable[[str], str], highlighter: Highlighter | None = None, stretch: Span = (0, 0)
) -> Markup:
    """Return a note's text as safe HTML.

    `address_of` gives the page of a note that is cited as `[id]`, or nothing if there is no such note.
    `stretch` is the part of the text to set off.
    """
    marker = _Marker(body, highlighter, stretch)
    if len(body) > MAX_FORMATTED:
        return Markup("<pre>{}</pre>").format(marker.html(body))
    tokens = _parser.parse(body)
    for token in tokens:
        token.tag = "h2" if token.tag == "h1" else token.tag  # the title is the page's one h1
        _keep_code_literal(token.children or [])
    html = _parser.renderer.render(tokens, _parser.options, {"address_of": address_of, "marker": marker})
    return Markup(_cleaner.clean(html))
