"""One request for one project's page: what it asks for, and the ways to answer it."""

import hashlib
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dotmem.api import Memory
from dotmem.errors import InputError
from dotmem.notes.note import slug
from dotmem.project.checkout import Checkout
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.viewer import templating

PAGE = 40  # notes
_DONE = {
    "edit": "Saved and committed.",
    "pin": "Pinned. Every session is told of it.",
    "unpin": "Unpinned.",
    "restore": "Restored as a file.",
    "forget": "Forgotten. It stays in git history.",
    "settings": "Settings saved.",
}


def tag_of(project: Project) -> str:
    """Return a name for a project that survives renames.

    Its key would too, but that vouches for the store and so is not for sharing.
    """
    return hashlib.sha256(project.key.encode()).hexdigest()[:8]


def address_of(project: Project) -> str:
    return f"/p/{quote(slug(project.name, 30) or 'project')}-{tag_of(project)}"


def head_of(project: Project) -> str:
    return Checkout(project.store.path).head()[1]


@dataclass
class Layout:
    """What surrounds any page. Some pages belong to no project."""

    request: Request
    projects: list[Project]
    project: Project | None

    def __post_init__(self) -> None:
        self.base = address_of(self.project) if self.project else ""
        self.head = head_of(self.project) if self.project else ""  # before any read, so that no commit is missed

    def link(self, **changes: object) -> str:
        """Return this page's query with some values changed, from its first page unless `page` is among them."""
        kept = {
            name: value for name, value in self.request.query_params.items() if name not in ("token", "done", "page")
        }
        return "?" + urlencode({name: value for name, value in (kept | changes).items() if value})

    def show(self, template: str, /, status: int = 200, **values: object) -> Response:
        around = {
            "project": self.project,
            "projects": [(project, address_of(project)) for project in self.projects],
            "base": self.base,
            "head": self.head,
            "link": self.link,
            "asked": self.request.query_params,
            "done": _DONE.get(self.request.query_params.get("done", "")),
        }
        return HTMLResponse(templating.render(template, **around, **values), status)


class PageRequest:
    def __init__(self, layout: Layout, memory: Memory, workspace: Workspace, form: QueryParams) -> None:
        self.memory = memory
        self.workspace = workspace
        self.form = form
        self.base = layout.base
        self.show = layout.show
        self.query = layout.request.query_params
        self.note_name: str = layout.request.path_params.get("note", "")

    def number(self, name: str, default: int, maximum: int, minimum: int = 1) -> int:
        text = self.query.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 10 and minimum <= int(text) <= maximum):
            raise InputError(f"`{name}` must be a whole number from {minimum} to {maximum:,}.")
        return int(text)

    def page(self) -> int:
        return self.number("page", 1, 1_000_000)

    def finished(self, action: str, path: str) -> Response:
        """Go on to the page at `path`, which says what was done."""
        return RedirectResponse(f"{self.base}{path}?done={action}", 303)
