"""The addresses, and the way from a request to its page: find the project, borrow its memory, explain any failure."""

from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from dotmem.api import Memories
from dotmem.errors import BusyError, InputError, NoStoreError, NotFoundError
from dotmem.project import health
from dotmem.project.registry import Personal, Project, all_projects
from dotmem.viewer import (
    actions,
    edit_page,
    handbook_pages,
    note_pages,
    pages,
    review_pages,
    session_pages,
    settings_page,
    why_page,
)
from dotmem.viewer.guard import HEALTH
from dotmem.viewer.outcomes import Outcomes
from dotmem.viewer.request import Layout, PageRequest, address_of, head_of, tag_of

Page = Callable[[PageRequest], Response]
POLL_SECONDS = 0.25
PAGES: dict[tuple[str, str], Page] = {
    ("GET", ""): pages.notes,
    ("GET", "/handbook"): handbook_pages.contents,
    ("GET", "/review"): review_pages.new,
    ("GET", "/todo"): review_pages.open_work,
    ("GET", "/recap"): review_pages.recap,
    ("GET", "/forgotten"): review_pages.forgotten,
    ("GET", "/sessions"): session_pages.sessions,
    ("GET", "/session"): session_pages.session,
    ("GET", "/why"): why_page.show,
    ("GET", "/context"): pages.context,
    ("GET", "/activity"): pages.activity,
    ("GET", "/settings"): settings_page.show,
    ("POST", "/settings"): settings_page.save,
    ("GET", "/notes/{note}"): note_pages.note,
    ("GET", "/notes/{note}/history"): note_pages.history,
    ("GET", "/notes/{note}/timeline"): note_pages.timeline,
    ("GET", "/notes/{note}/edit"): edit_page.show,
    ("POST", "/notes/{note}/edit"): edit_page.submit,
    ("POST", "/act"): actions.act,
    ("POST", "/undo"): actions.undo,
}
_STATUSES: dict[type[Exception], int] = {InputError: 400, NotFoundError: 404, NoStoreError: 404, BusyError: 409}


class Viewer:
    """`home` is the project that the command was started in, if any. Streams end once `stopping` says so."""

    def __init__(self, home: Project | None, stopping: Callable[[], bool]) -> None:
        self.home = home
        self.stopping = stopping
        self.memories = Memories()
        self.outcomes = Outcomes()

    def app(self) -> Starlette:
        routes = [
            Route(HEALTH, lambda _: JSONResponse({"status": "ok"})),
            Route("/", self._endpoint(pages.notes) if self.home else self._projects),
            Route("/projects", self._projects),
            Route("/p/{project}/personal", self._personal),
            Route("/p/{project}/commits", self._commits),
            *(
                Route("/p/{project}" + path, self._endpoint(page), methods=[method])
                for (method, path), page in PAGES.items()
            ),
        ]
        return Starlette(routes=routes, exception_handlers={404: self._nowhere, 405: self._nowhere})

    def close(self) -> None:
        self.memories.close()

    def _layout(self, request: Request) -> Layout:
        """Return what surrounds the page. The home project keeps the worktree that it was opened from."""
        projects = sorted(all_projects(), key=lambda project: (project.name.lower(), project.root))
        if Personal().store.exists():
            projects.append(Personal())
        if home := self.home:
            projects = [home if (found.key, found.root) == (home.key, home.root) else found for found in projects]
        tag = request.path_params.get("project", tag_of(home) if home else "").rpartition("-")[2]
        current = next((project for project in projects if tag_of(project) == tag), None)
        return Layout(request, projects, current, self.outcomes)

    def _endpoint(self, page: Page) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            form = QueryParams(await request.body() if request.method == "POST" else b"")
            return await anyio.to_thread.run_sync(self._answer, page, request, form, abandon_on_cancel=True)

        return endpoint

    def _answer(self, page: Page, request: Request, form: QueryParams) -> Response:
        layout = self._layout(request)
        try:
            if not layout.project:
                raise NoStoreError("None of your projects has this address. `dotmem init` in a project turns it on.")
            memory = self.memories.of(layout.project)
            with memory.workspace() as workspace:
                return page(PageRequest(layout, memory, workspace, form))
        except Exception as error:
            status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
            return layout.show("error", status, code=status, message=health.describe(error))

    def _projects(self, request: Request) -> Response:
        return self._layout(request).show("projects")

    def _personal(self, request: Request) -> Response:
        if Personal().store.exists():
            return RedirectResponse(address_of(Personal()), 303)
        return self._layout(request).show("no_personal")

    def _nowhere(self, request: Request, _error: Exception) -> Response:
        return self._layout(request).show("error", 404, code=404, message="The viewer has no page at this address.")

    def _commits(self, request: Request) -> Response:
        """Stream the store's newest commit as server-sent events, now and whenever it changes."""
        if not (project := self._layout(request).project):
            return Response(status_code=404)

        async def events() -> AsyncIterator[str]:
            sent = None
            while not self.stopping():
                if (head := head_of(project)) != sent:
                    yield f"data: {(sent := head)}\n\n"
                await anyio.sleep(POLL_SECONDS)

        return StreamingResponse(events(), media_type="text/event-stream")
