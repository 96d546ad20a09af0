"""Works out, inside a hook, which route the Claude Code session that runs the hook is using."""

import os
import sys

from dotmem import folders, quickjson
from dotmem.llm import route as routes
from dotmem.llm.route import HELPER, KEY, TOKEN, Route
from dotmem.project.checkout import ancestors


def find(folder: str, project_root: str) -> tuple[Route, str]:
    """Return the route of the session that was started in `folder`, and any reason to doubt that it is right."""
    route = Route(folder)
    doubt = _doubt_from_settings(route, project_root) or _doubt_from_process(route)
    # Only Claude Code's terminal interface asks before it uses a key. `claude -p` uses even one that was declined.
    entry_point = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    if KEY in route.variables() and entry_point in ("cli", ""):
        answer = route.answer_on_key()
        if answer == "rejected":
            route.decline_key()
        elif entry_point and not answer:
            doubt = doubt or f"it is not known whether the session accepted {KEY}"
    return route, doubt


def _doubt_from_settings(route: Route, project_root: str) -> str:
    """Return a reason for doubt if the settings differ from the variables that the hook inherited."""
    for name, value in (route.variables() | route.from_project).items():
        inherited = os.environ.get(name, "")
        if inherited != value and (inherited or name in route.from_project):
            return f"the session's {name} is not the one in Claude Code's settings"
        if name.endswith("_FILE_DESCRIPTOR"):
            return "the session was handed its credential by the program that started it"
    for folder in {project_root, *ancestors(route.folder)} - {route.folder, os.path.expanduser("~")}:
        helper = routes.commands_of(routes.project_settings(folder)).get(HELPER)
        if helper and helper != route.commands.get(HELPER):
            return f"it is not known whether the session uses the {HELPER} of a folder above it"
    return ""


def _doubt_from_process(route: Route) -> str:
    """Return a reason for doubt if the session was started with a credential or settings that a hook cannot see.

    Claude Code keeps some credentials from its hooks, and takes settings on its command line too. dotmem does not take
    a credential that was kept from it: it notes only that the variable was set, and leaves the session to rules.
    """
    pid = os.environ.get("CLAUDE_PID", "")
    if not pid.isdecimal():
        return ""
    try:
        names, arguments = _started_with(int(pid))
    except OSError:
        return "it could not be seen how the session was started"
    variables, cloud = route.variables(), routes.uses_cloud(route.environment)
    if route.provider() or TOKEN in variables or (KEY in variables and route.answer_on_key() != "rejected"):
        names.discard("CLAUDE_CODE_OAUTH_TOKEN")  # these win over it
    for name in sorted(names):
        if routes.bears_on_route(name, cloud) and name not in route.environment:
            return f"the session uses {name}, which Claude Code keeps from hooks"
    sources = _option(arguments, "--setting-sources")
    if sources is not None and not {"user", "project", "local"} <= set(sources.split(",")):
        settings = folders.read_state(os.path.join(route.config_dir, "settings.json"))
        if route.needs_project or route.commands or routes.variables_of(settings).keys() & variables.keys():
            return "the session was started with --setting-sources"
    extra = _option(arguments, "--settings")
    if extra is not None and _may_hold_credential(extra, route.folder):
        return "the session may have its credential from --settings"
    return ""


def _may_hold_credential(given: str, folder: str) -> bool:
    """Return True if the value of `--settings` may hold a credential. It is JSON, or a path that may be gone."""
    try:
        settings = dict(quickjson.loads(given))
    except (ValueError, TypeError):
        settings = folders.read_state(os.path.join(folder, given))
        if not settings:
            return True
    withheld = routes.variables_of(settings).keys() - os.environ.keys()
    return bool(withheld or routes.commands_of([settings]))


def _option(arguments: list[str], name: str) -> str | None:
    value = None
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if argument == name:
            value = following
        elif argument.startswith(f"{name}="):
            value = argument.partition("=")[2]
    return value


def _started_with(pid: int) -> tuple[set[str], list[str]]:
    """Return the names of the variables that a process was started with, and its arguments, or raise OSError."""
    if sys.platform == "linux":  # without psutil, which takes longer to import than the rest of a hook
        with open(f"/proc/{pid}/environ", "rb") as file:
            pairs = [entry.partition(b"=") for entry in file.read().split(b"\0")]
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            arguments = os.fsdecode(file.read()).split("\0")
        return {os.fsdecode(name) for name, _, value in pairs if value}, arguments
    try:
        import psutil

        process = psutil.Process(pid)
        return {name for name, value in process.environ().items() if value}, process.cmdline()
    except Exception as error:  # psutil has errors of its own, and is missing while the plugin installs itself
        raise OSError from error
