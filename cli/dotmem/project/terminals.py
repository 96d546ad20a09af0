"""Which session each running agent is in, so that the next one can tell a `/clear` or a crash from a neighbour.

Only Claude Code tells its hooks which process it is. For other agents nothing is known.
"""

import os

from dotmem import folders, processes
from dotmem.project.registry import Project

_PROCESS = "CLAUDE_PID"
CLIENT = "DOTMEM_CLIENT_PID"  # names the agent to a server that it did not start directly


def _path(project: Project, process: str = "") -> str:
    process = process or os.environ.get(_PROCESS, "")
    return os.path.join(project.state.terminals, process) if process.isdecimal() and len(process) < 10 else ""


def process_of_server() -> str:
    """Return the process of the agent that started this MCP server. An inherited `CLAUDE_PID` is another agent's."""
    return os.environ.get(CLIENT) or str(os.getppid())


def last_session(project: Project, process: str = "") -> str:
    """Return the session that last had a prompt in an agent's process, by default the one that runs this hook."""
    path = _path(project, process)
    return folders.read_line(path) if path else ""


def record(project: Project, session: str) -> None:
    path = _path(project)
    if path and session.isprintable() and folders.read_line(path) != session:
        folders.private_dir(project.state.terminals)
        folders.write_atomic(path, session)


def running_elsewhere(project: Project) -> set[str]:
    """Return the sessions of the other agents that are still running."""
    return {session for path, session in _running(project).items() if path != _path(project)}


def is_shared(project: Project, session: str) -> bool:
    """Return True if a session is open in several terminals."""
    return list(_running(project).values()).count(session) > 1


def _running(project: Project) -> dict[str, str]:
    """Return the session of each running agent, by its file. Those that have ended are forgotten."""
    sessions = {}
    for name in folders.list_dir(project.state.terminals):
        path = os.path.join(project.state.terminals, name)
        if name.isdecimal() and processes.is_running(int(name)):
            sessions[path] = folders.read_line(path)
        elif path != _path(project):
            folders.remove(path)
    return sessions
