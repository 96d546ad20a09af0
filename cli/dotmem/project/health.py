"""Failures in the background: a log, the last one for `status`, and one line for the user at the next start."""

import contextlib
import os
import time

from dotmem import folders, settings
from dotmem.errors import DotmemError
from dotmem.project.registry import Project
from dotmem.text import one_line, printable

MAX_LOG_BYTES = 500_000  # and as much again in the one before


def describe(error: BaseException) -> str:
    """Return an error's cause. A bug's own message may quote raw text, so only its type and place are kept."""
    if isinstance(error, DotmemError | OSError):
        return str(error)
    place = "".join(f" at {frame}" for frame in _frames(error)[-1:])
    return f"unexpected {type(error).__name__}{place}. Please report it with `dotmem doctor --report`."


def _frames(error: BaseException) -> list[str]:
    """Return the file and line of each of dotmem's calls that led to an error. They hold none of the user's text."""
    frames = []
    traceback = error.__traceback__
    while traceback:
        file = traceback.tb_frame.f_code.co_filename
        if "dotmem" in file:
            frames.append(f"{os.path.basename(file)}:{traceback.tb_lineno}")
        traceback = traceback.tb_next
    return frames


def record(project: Project, doing: str, cause: BaseException | str) -> str:
    """Log a failure, and return its message. This never raises, since things are already going wrong."""
    from dotmem.privacy.redactor import Redactor

    redactor = Redactor()
    with contextlib.suppress(DotmemError, OSError):
        redactor = Redactor(settings.load(project.key).secret_patterns)
    detail = cause if isinstance(cause, str) else describe(cause)
    message = one_line(redactor.redact(printable(f"{doing}: {detail}")), 500)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with contextlib.suppress(OSError):
        folders.write_state(project.state.last_failure, {"time": now, "message": message, "shown": False})
        with open(project.state.log, "a", encoding="utf-8") as log:
            log.write(f"{now} {message}\n")
            if not isinstance(cause, str | DotmemError | OSError):
                log.write(f"    through {', '.join(_frames(cause))}\n")
        if os.path.getsize(project.state.log) > MAX_LOG_BYTES:
            os.replace(project.state.log, project.state.log + ".1")
    return message


def last_failure(project: Project) -> dict[str, str] | None:
    state = folders.read_state(project.state.last_failure)
    return {"time": state["time"], "message": state["message"]} if "message" in state else None


def withdraw(project: Project, doing: str) -> None:
    """Drop the last failure if it is this one, once it has been mended."""
    if folders.read_state(project.state.last_failure).get("message", "").startswith(doing):
        folders.remove(project.state.last_failure)


def take_notice(project: Project) -> str:
    """Return the last failure, the first time that it is asked for."""
    state = folders.read_state(project.state.last_failure)
    if state.get("shown", True):
        return ""
    folders.write_state(project.state.last_failure, {**state, "shown": True})
    return str(state["message"])
