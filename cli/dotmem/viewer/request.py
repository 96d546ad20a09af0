"""One request for one project's page: what it asks for, and the ways to answer it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.datastructures import URL, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dotmem.api import Memory
from dotmem.errors import InputError
from dotmem.notes.note import slug
from dotmem.project.checkout import Checkout
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.viewer import templating
from dotmem.viewer.outcomes import Outcome, Outcomes

PAGE = 40  # notes


def tag_of(project: Project) -> str:
    """Return a name for a project that survives renames.

    Its key would too, but that vouches for the store and so is not for sharing.
    """
    return hashlib.sha256(project.key.encode()).hexdigest()[:8]


def address_of(project: Project) -> str:
    return f"/p/{quote(slug(project.name, 30) or 'project')}-{tag_of(project)}"


def head_of(project: Project) -> str:
    """Return what changes with each commit to the project's memory, or to the personal memory that it shows."""
    stores = [store for store in (project.store, project.personal) if store.exists()]
    return "".join(Checkout(store.path).head()[1] for store in stores)


@dataclass
class Layout:
    """What surrounds any page. Some pages belong to no project."""

    request: Request
    projects: list[Project]
    project: Project | None
    outcomes: Outcomes

    def __post_init__(self) -> None:
        self.base = address_of(self.project) if self.project else ""
        self.head = head_of(self.project) if self.project else ""  # before any read, so that no commit is missed

    def link(self, **changes: object) -> str:
        """Return this page's query with some values changed, from its first page unless `page` is among them."""
        kept = {
            name: value
            for name, value in self.request.query_params.items()
            if name not in ("token", "done", "page", "at")
        }
        return "?" + urlencode({name: value for name, value in (kept | changes).items() if value})

    def label(self, project: Project) -> str:
        """Return a project's name, with as much of its path as tells it from the others of that name."""
        namesakes = [Path(other.root).parts for other in self.projects if other.name == project.name]
        parts = Path(project.root).parts
        for length in range(1, len(parts)):
            if sum(other[-length:] == parts[-length:] for other in namesakes) <= 1:
                return "/".join([*parts[-length:-1], project.name])
        return project.root

    def show(self, template: str, /, status: int = 200, **values: object) -> Response:
        around = {
            "project": self.project,
            "projects": [(project, address_of(project)) for project in self.projects],
            "base": self.base,
            "head": self.head,
            "link": self.link,
            "asked": self.request.query_params,
            "label": self.label(self.project) if self.project else "",
            "done": self.outcomes.get(self.request.query_params.get("done", "")),
        }
        return HTMLResponse(templating.render(template, **around, **values), status)


class PageRequest:
    def __init__(self, layout: Layout, memory: Memory, workspace: Workspace, form: QueryParams) -> None:
        self.memory = memory
        self.workspace = workspace
        self.form = form
        self.base = layout.base
        self.show = layout.show
        self.outcomes = layout.outcomes
        self.query = layout.request.query_params
        self.note_name: str = layout.request.path_params.get("note", "")

    def number(self, name: str, default: int, maximum: int, minimum: int = 1) -> int:
        text = self.query.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 10 and minimum <= int(text) <= maximum):
            raise InputError(f"`{name}` must be a whole number from {minimum} to {maximum:,}.")
        return int(text)

    def page(self) -> int:
        return self.number("page", 1, 1_000_000)

    def finished(self, outcome: Outcome, path: str = "") -> Response:
        """Go on to the page that the form names as `back`, or else to `path`. That page says what was done."""
        back = self.form.get("back", "")
        address = back if back.startswith("/p/") else self.base + path
        return RedirectResponse(str(URL(address).include_query_params(done=self.outcomes.add(outcome))), 303)
