"""Finding and starting programs.

Every hook loads this module, and importing `subprocess` takes longer than all else that a tool hook does. So it is
imported only where a program is really started.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


# Inside a git hook these name the project's repository, and would redirect every git call to it.
GIT_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE"),
    *("GIT_GRAFT_FILE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
)

NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0  # subprocess.CREATE_NO_WINDOW, without the import

_deadline = float("inf")  # see `limit_time`


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in GIT_REPOSITORY_VARIABLES}


def scratch_environment(home: str) -> dict[str, str]:
    """Return the variables for a dotmem that keeps all in `home`, asks no model, and is in no agent's session."""
    foreign = ("DOTMEM_", "CLAUDE", "GEMINI_", "COPILOT_", "CURSOR_")
    inherited = {name: value for name, value in environment().items() if not name.startswith(foreign)}
    return inherited | {"DOTMEM_HOME": home, "DOTMEM_OBSERVER": "rules", "DOTMEM_EMBEDDING_MODEL": "none"}


def which(name: str) -> str:
    """Return the full path of a program, or nothing if there is none.

    Only PATH's absolute folders are searched. Windows itself, and `shutil.which` there, look in the working folder
    first, where a project that was cloned could have put its own `git.exe`.
    """
    name = os.path.expanduser(name)
    places = [folder.strip('"') for folder in os.get_exec_path()]
    paths = [os.path.join(folder, name) for folder in places if os.path.isabs(folder)]
    endings = [""]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".cmd", ".bat")):
        endings = [".exe", ".cmd", ".bat"]
    for path in [os.path.abspath(name)] if os.path.dirname(name) else paths:
        for ending in endings:
            if os.access(path + ending, os.X_OK) and os.path.isfile(path + ending):
                return path + ending
    return ""


def dotmem_command(*arguments: str) -> list[str]:
    """Return the command line that runs dotmem.

    `-E` and `-P` keep a project's own modules from standing in for ours.
    """
    return [sys.executable, "-E", "-P", "-m", "dotmem", *arguments]


def detach(argv: list[str]) -> None:
    """Run a program that outlives this one, even if the agent cancels the hook."""
    import subprocess
    import threading
    from contextlib import suppress
    from functools import partial

    null = subprocess.DEVNULL
    root = os.path.abspath(os.sep)  # on Windows, a process's working folder can be neither renamed nor deleted
    launch = partial(subprocess.Popen, argv, stdin=null, stdout=null, stderr=null, cwd=root, env=environment())
    if sys.platform == "win32":
        flags = NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:  # An agent may keep its hooks in a job object, which ends all its processes with the agent.
            process = launch(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The job forbids leaving it. What this worker does not finish, the next will.
            process = launch(creationflags=flags)
    else:
        process = launch(start_new_session=True)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + 5)
    threading.Thread(target=process.wait, daemon=True).start()  # or a server would collect a zombie for each worker


def kill_tree(leader: int) -> None:
    """Kill a process and all that it started. On POSIX it must lead a process group."""
    if sys.platform == "win32":
        import subprocess

        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(leader)], capture_output=True, creationflags=NO_WINDOW)
        return
    try:
        os.killpg(leader, 9)
    except (ProcessLookupError, PermissionError):  # all have exited; macOS reports that as the second
        return


def is_running(process: int) -> bool:
    """Return True if this user has a process with that id."""
    if sys.platform == "win32":  # where signal 0 would interrupt it
        import psutil

        return bool(psutil.pid_exists(process))
    try:
        os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True


def limit_time(seconds: float) -> None:
    """Give all the programs that this process will start `seconds` from now between them. Hooks call it."""
    global _deadline
    _deadline = time.monotonic() + seconds


def start(argv: list[str], seconds: float, env: dict[str, str] | None = None) -> Callable[[], bytes | None]:
    """Start a program, and return a function that waits for its output, which is None if it exits with an error.

    That function raises OSError if the program gave no answer: it could not be started, was killed, or ran out of
    time. In the last case it is killed, with every process that it started.
    """
    import subprocess

    deadline = min(time.monotonic() + seconds, _deadline)
    if deadline <= time.monotonic():
        return _failing(TimeoutError(f"no time was left for {argv[0]}"))
    if not (program := which(argv[0])):
        return _failing(FileNotFoundError(f"{argv[0]} is not on PATH"))
    try:
        process = subprocess.Popen(
            [program, *argv[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment() | (env or {}),
            process_group=0,
            creationflags=NO_WINDOW,
        )
    except OSError as error:
        return _failing(error)

    def finish() -> bytes | None:
        try:  # Even past the deadline, a program that has already answered gets a moment to be read.
            output, _ = process.communicate(timeout=max(deadline - time.monotonic(), 0.01))
        except subprocess.TimeoutExpired:
            kill_tree(process.pid)
            process.wait()
            raise TimeoutError(f"{argv[0]} ran out of time") from None
        if process.returncode < 0:
            raise ChildProcessError(f"{argv[0]} was killed")
        return output if process.returncode == 0 else None

    return finish


def output_or_none(finish: Callable[[], bytes | None]) -> bytes | None:
    """Wait for a program from `start`, for a caller to whom no answer and a failure are the same."""
    try:
        return finish()
    except OSError:
        return None


def _failing(error: OSError) -> Callable[[], bytes | None]:
    def finish() -> None:
        raise error

    return finish
