"""Keeps each session's text with the account that the session itself uses.

The process that writes notes may have been started by another session, by git or from a terminal. So hooks record a
digest of each session's route, and a model is asked only by a process that arrives at the same digest.
"""

from __future__ import annotations

import os

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import safe_name
from dotmem.llm import logins, session_route
from dotmem.llm import route as routes
from dotmem.llm.errors import ModelError
from dotmem.llm.route import BASE_URL, KEY, TOKEN, Route
from dotmem.project.registry import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


CLAUDE_CODE = "claude-code"
# The back end of each agent's own vendor, which is the only one that `auto` gives its sessions to.
OWN_BACKENDS = {CLAUDE_CODE: "claude", "codex": "codex", "gemini": "gemini"}
# No session's file has a dot in its name.
_LATEST = "latest.any"
_LATEST_OF = {agent: f"latest.{agent}" for agent in OWN_BACKENDS}
_UNRECORDED = "no session has recorded which account it uses"
_DIFFERS = "the session's account or endpoint is not the one in this environment"


class Origin:
    """Where the text for a model comes from.

    Text of no one session, such as old notes or a person's commit, goes by the project's latest session of an
    agent that has a back end. `automatic` says that no person asked for the call.
    """

    def __init__(
        self, project: Project, agent: str = "", session: str | None = None, *, automatic: bool = False
    ) -> None:
        self.project = project
        self.agent = agent or _latest_agent(project)
        self.session = session
        self.automatic = automatic


def _latest_agent(project: Project) -> str:
    files = {agent: os.path.join(project.state.routes, name) for agent, name in _LATEST_OF.items()}
    times = {agent: os.path.getmtime(path) for agent, path in files.items() if os.path.exists(path)}
    return max(times, key=times.__getitem__, default=CLAUDE_CODE)


def record(project: Project, event: Event) -> None:
    """Record the route of the session whose hook is running.

    A later record replaces an earlier one, since each prompt sends the whole conversation by the new route. Merely
    resuming a session sends nothing, and so changes nothing.
    """
    if event.kind == kinds.START and event.text in ("resume", "fork", "compact"):
        return
    names = [safe_name(event.session), _LATEST, *filter(None, [_LATEST_OF.get(event.agent)])]
    if event.agent == CLAUDE_CODE:
        route, doubt = session_route.find(os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd, project.root)
    else:
        route, doubt = _route_outside_a_session(), ""
    state: dict[str, Any] = {
        "claude": route.digest(project.key),
        "folder": route.folder,
        "declined_key": route.declined_key,
        "doubt": doubt,
        "api_url": _digest_of(project, BASE_URL),
        "api_key": _digest_of(project, KEY, TOKEN),
    }
    if event.agent in logins.AGENTS:
        provider = logins.codex_provider(event.transcript) if event.agent == "codex" else ""
        state["login"] = {"digest": logins.digest(event.agent, project.key), "provider": provider}
        state["login"]["doubt"] = logins.doubt(event)
    for name in names:
        path = os.path.join(project.state.routes, name)
        try:
            folders.write_state(path, state)
        except OSError:  # the hook has more to do, and an earlier record must not stand in for this one
            if os.access(project.state.routes, os.W_OK):
                folders.remove(path)


def claude_route(origin: Origin | None, *, chosen: bool) -> Route:
    """Return the route on which `claude` may be sent `origin`'s text, or raise a ModelError that says why not.

    `chosen` says that the user set `observer` to `claude`, and did not leave it at `auto`.
    """
    if origin is None:
        return _route_outside_a_session()
    recorded = _recorded(origin, _LATEST_OF[CLAUDE_CODE])
    if not recorded:
        if origin.session is not None or (origin.automatic and not chosen):
            raise ModelError(_UNRECORDED)
        # A project's settings can name any server or command, so they count only once a session has used them.
        if Route(origin.project.here).needs_project:
            raise ModelError("the project's Claude Code settings choose an account, and no session has used it yet")
        return _route_outside_a_session()
    if recorded.get("doubt"):
        raise ModelError(str(recorded["doubt"]))
    route = Route(str(recorded.get("folder", "")))
    if recorded.get("declined_key"):
        route.decline_key()
    if route.digest(origin.project.key) != recorded.get("claude"):
        raise ModelError(_DIFFERS)
    return route


def check_login(agent: str, origin: Origin | None, provider: str = "") -> None:
    """Raise ModelError if Codex or Gemini CLI would take one of its own sessions' text to another account."""
    if origin is None or origin.agent != agent:
        return
    login = _recorded(origin, _LATEST_OF[agent]).get("login")
    if not login:
        if origin.session is not None:
            raise ModelError(_UNRECORDED)
        return
    if login["doubt"]:
        raise ModelError(login["doubt"])
    if (login["digest"], login["provider"]) != (logins.digest(agent, origin.project.key), provider):
        raise ModelError(_DIFFERS)


def check_api(origin: Origin | None, base_url: str) -> None:
    """Raise ModelError if `api` would part the key from its URL, or take `origin`'s text to another account."""
    inherited = os.environ.get(BASE_URL, "")
    if base_url and inherited and base_url.rstrip("/") != inherited.rstrip("/"):
        raise ModelError(f"the key belongs to {BASE_URL}, and `base_url` names another address")
    if origin is None:
        return
    recorded = _recorded(origin, _LATEST)
    if not recorded and (origin.session is None or base_url):
        return
    if not recorded:
        raise ModelError(_UNRECORDED)
    if not base_url and recorded.get("api_url", "") != _digest_of(origin.project, BASE_URL):
        raise ModelError(_DIFFERS)
    if recorded.get("api_key") and recorded["api_key"] != _digest_of(origin.project, KEY, TOKEN):
        raise ModelError(_DIFFERS)


def shares_account(origin: Origin, session: str) -> bool:
    """Return True if a session is known to have used the account that `origin`'s text goes to."""
    theirs = _recorded(Origin(origin.project, session=session), _LATEST)
    if not theirs or theirs.get("doubt"):
        return False
    if origin.agent in logins.AGENTS:
        ours = _recorded(origin, _LATEST_OF[origin.agent])
        if theirs.get("login") != ours.get("login"):
            return False
    for_claude, for_api = _recorded(origin, _LATEST_OF[CLAUDE_CODE]), _recorded(origin, _LATEST)
    is_same_key = all(theirs.get(name) == for_api.get(name) for name in ("api_url", "api_key"))
    return is_same_key and theirs.get("claude") == (for_claude or for_api).get("claude")


def _route_outside_a_session() -> Route:
    """Return the route that `claude` would use if the user started it now, outside any project."""
    route = Route()
    if KEY in route.variables() and route.answer_on_key() == "rejected":
        route.decline_key()
    return route


def _recorded(origin: Origin, latest: str) -> dict[str, Any]:
    name = latest if origin.session is None else safe_name(origin.session)
    return folders.read_state(os.path.join(origin.project.state.routes, name))


def _digest_of(project: Project, *names: str) -> str:
    """Return a digest of these variables' values, or nothing if none is set."""
    values = [os.environ.get(name, "") for name in names]
    return routes.digest(project.key, values) if any(values) else ""
