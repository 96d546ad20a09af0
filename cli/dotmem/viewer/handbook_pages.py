"""The handbook's pages: its contents, a chapter, and one line with its sources."""

from markupsafe import Markup
from starlette.responses import Response

from dotmem.notes.passage import Passage
from dotmem.recall import lines, use_report
from dotmem.viewer import markup
from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.request import PageRequest


def contents(request: PageRequest) -> Response:
    return request.show("handbook", chapters=request.memory.chapters())


def chapter(request: PageRequest, whole: Passage) -> Response:
    library = request.workspace.library
    held = library.handbook.of_file(whole.path)
    rows = [
        (marked, _as_html(line), lines.sources(library, line))
        for line, marked in zip(held, lines.marked(library, held), strict=True)
    ]
    return request.show("chapter", note=whole, rows=rows)


def line(request: PageRequest, passage: Passage) -> Response:
    body = _as_html(passage, Highlighter(request.query.get("q", "")))
    use = use_report.of_entry(request.workspace, passage)
    return request.show("line", note=passage, body=body, use=use, sources=request.memory.sources(passage))


def _as_html(line: Passage, highlighter: Highlighter | None = None) -> Markup:
    """Render a person's line as markdown. In dotmem's own lines, only backticks mean anything."""
    if line.by_person:
        return markup.markdown(line.body, lambda _: "", highlighter)
    return markup.inline(line.body, highlighter)
